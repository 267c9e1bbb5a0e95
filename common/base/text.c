#include "common/base/text.h"

const char *count_text(uint64_t count)
{
    static _Thread_local char texts[8][32];
    static _Thread_local unsigned calls;
    char *text = texts[calls++ % COUNT_OF(texts)] + sizeof(texts[0]) - 1;
    for (unsigned digits = 0; !digits || count; digits++, count /= 10) {
        if (digits && digits % 3 == 0)
            *--text = ',';
        *--text = '0' + count % 10;
    }
    return text;
}

void print_cause(FILE *file, uint64_t count, const char *what)
{
    if (count)
        fprintf(file, "          %s %s\n", count_text(count), what);
}

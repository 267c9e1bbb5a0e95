#include "common/base/text.h"

#include "common/base/error.h"

#include <stdlib.h>
#include <string.h>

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

struct growing_text {
    char *bytes; /* NULL once there was no room */
    size_t length;
};

static ssize_t append(void *state, const char *bytes, size_t count)
{
    struct growing_text *text = state;
    char *grown = text->bytes ? realloc(text->bytes, text->length + count + 1) : NULL;
    if (grown)
        *(char *)mempcpy(grown + text->length, bytes, count) = '\0';
    else
        free(text->bytes);
    *text = (struct growing_text){grown, text->length + count};
    return (ssize_t)count;
}

/* Not by open_memstream(), which drops what it has no room for, and sets no error. */
char *printed_text(void (*print)(const void *object, FILE *file), const void *object)
{
    /* On the heap, as the file stays open if `print` runs out of memory. */
    struct growing_text *text = allocate(1, sizeof(*text));
    text->bytes = allocate(1, 1);
    FILE *file = or_exit(fopencookie(text, "w", (cookie_io_functions_t){.write = append}));
    print(object, file);
    fclose(file);
    char *bytes = text->bytes;
    free(text);
    return or_exit(bytes);
}

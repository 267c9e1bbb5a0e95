#include "analysis/survey/tally.h"

#include "common/base/error.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

struct tally_row {
    uint64_t count;
    struct tally_row *next;
    const char *name; /* stored just after the row */
};

static int by_name(const void *left, const void *right)
{
    return strcmp(((const struct tally_row *)left)->name, ((const struct tally_row *)right)->name);
}

void tally_add(struct tally *tally, const char *name, uint64_t count)
{
    struct tally_row **found = tfind(&(struct tally_row){.name = name}, &tally->tree, by_name);
    if (found) {
        (*found)->count += count;
        return;
    }
    struct tally_row *row = allocate(1, sizeof(*row) + strlen(name) + 1);
    *row = (struct tally_row){count, .name = memcpy(row + 1, name, strlen(name) + 1)};
    tsearch(row, &tally->tree, by_name);
    *(tally->names++ ? &tally->last->next : &tally->first) = row;
    tally->last = row;
}

void tally_free(struct tally *tally)
{
    tdestroy(tally->tree, free);
}

json_t *tally_json(const struct tally *tally)
{
    json_t *object = json_object();
    for (const struct tally_row *row = tally->first; row; row = row->next)
        json_object_set_new(object, row->name, json_integer(row->count));
    return object;
}

void tally_print(const char *label, const struct tally *tally, const char *except)
{
    enum { SHOWN = 12 };
    size_t listed = 0;
    for (const struct tally_row *row = tally->first; row; row = row->next)
        if (row->count && strcmp(row->name, except) != 0 && listed++ < SHOWN)
            printf("%-*s%s %ju", listed > 1 ? 0 : 13, listed > 1 ? ", " : label, row->name, row->count);
    if (listed)
        printf(listed > SHOWN ? ", and %zu more\n" : "\n", listed - SHOWN);
}

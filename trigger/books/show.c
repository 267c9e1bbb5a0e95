#include "common/base/text.h"
#include "formats/wire/mtp.h"
#include "trigger/books/table.h"

#include <string.h>

enum { L1_SENDERS_SHOWN = 8 };

struct mep_sender_name books_sender_name(unsigned number, const struct mep_sources *sources)
{
    struct mep_sender_name name;
    if (sources)
        return mep_sender_name(sources->sender[number]);
    snprintf(name.text, sizeof(name.text), "%u", number);
    return name;
}

/* Of those that are not 0. */
static json_t *counts_json(const counter *counts, unsigned length, unsigned first_number,
                           const struct mep_sources *sources)
{
    json_t *object = json_object();
    for (unsigned i = 0; i < length; i++)
        if (counts[i])
            json_object_set_new(object, books_sender_name(first_number + i, sources).text,
                                json_integer(counts[i]));
    return object;
}

json_t *books_json(const struct books *books, const struct mep_sources *sources)
{
    json_t *object = json_object(), *parent = NULL;
    const char *group = "";
    for (const struct counter_row *row = counter_table[sources ? LEVEL_L1 : LEVEL_L0]; row->name; row++) {
        uint64_t value = counter_row_value(row, books);
        if (!row->key || (row->omits_zero && !value))
            continue;
        if (row->group && strcmp(row->group, group) != 0)
            json_object_set_new(object, group = row->group, parent = json_object());
        json_object_set_new(row->group ? parent : object, row->key,
                            row->senders
                                ? counts_json(counter_row_start(row, books), row->senders, 0, sources)
                                : json_integer(value));
    }
    if (!sources)
        json_object_update_new(
            object, json_pack("{so sb sb}", "events_by_bit",
                              counts_json(books->lines, MENU_LINES, PRIMITIVE_MENU_SHIFT, NULL),

                              "balanced", books_balance(books), "lost_anything", books_show_loss(books)));
    return object;
}

static void print_by_sender(FILE *file, const struct counter_row *row, const struct books *books,
                            const struct mep_sources *sources)
{
    unsigned count = 0, most = sources ? L1_SENDERS_SHOWN : BOARDS_MAX;
    for (unsigned i = 0; i < row->senders; i++)
        if (counter_row_start(row, books)[i] && count++ < most) {
            char text[64];
            snprintf(text, sizeof(text), "%s %s", row->what, books_sender_name(i, sources).text);
            print_cause(file, counter_row_start(row, books)[i], text);
        }
    print_cause(file, MAX(count, most) - most,
                "more boards were lacking: see --json, and whether --sources names the right ones");
}

void books_print_causes(FILE *file, const struct books *books, const struct mep_sources *sources)
{
    for (const struct counter_row *row = counter_table[sources ? LEVEL_L1 : LEVEL_L0]; row->name; row++)
        if (row->senders)
            print_by_sender(file, row, books, sources);
        else if (row->what)
            print_cause(file, counter_row_value(row, books), row->what);
}

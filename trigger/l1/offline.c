#include "formats/accepted/reader.h"
#include "trigger/l1/level1.h"

#include <stdlib.h>

/* Settings change only between bursts. */
static int change_settings(struct level1 *level1, const struct mep_reader *reader, level1_follow_fn *follow,
                           const void *context)
{
    static struct settings stored, next;
    int status = follow(context, reader, &stored);
    if (status)
        return status;
    next = *level1->trigger.config.settings;
    next.menu = stored.menu;
    next.physics = stored.physics;
    next.l0tp = stored.l0tp;
    farm_end_stored_burst(level1->farm);
    return farm_offer_settings(level1->farm, &next, &(uint32_t){0});
}

static void follow_burst(struct level1 *level1, const struct mep_reader *reader)
{
    farm_end_stored_burst(level1->farm);
    level1->trigger.runs->next = reader->burst.id;
    level1->files.stored_before = true;
    level1->files.account = reader->burst;
    level1->files.inherited = reader->head.lost;
    level1->files.inherited.count[LOSS_BURSTS_CUT] += !reader->head.closed;
}

static void inherit_losses(struct level1 *level1, const struct mep_reader *reader)
{
    struct books *books = farm_own_books(level1->farm);
    char shortfall[MEP_SHORTFALL_BYTES];
    mep_reader_shortfall(reader, shortfall);
    if (shortfall[0])
        fprintf(stderr, "warptrig: %s: %s\n", reader->path, shortfall);
    level1->files.inherited = mep_reader_losses(reader);
    for (enum stored_loss loss = 0; loss < STORED_LOSS_COUNT; loss++)
        counter_add(loss <= LOSS_ABSENT ? &books->events_lost_earlier : &books->faults_earlier,
                    level1->files.inherited.count[loss]);
}

int level1_read_file(struct level1 *level1, const char *path, level1_follow_fn *follow, const void *context)
{
    struct mep_reader *reader;
    int item = mep_reader_open(&reader, path, NULL);
    if (item)
        return item;
    reader->choice = level1->trigger.config.settings->input.only_burst;
    while ((item = mep_reader_next(reader)) > 0)
        if (item == MEP_ITEM_PACKET)
            farm_offer_mep(level1->farm, reader->packet, reader->length);
        else if (item == MEP_ITEM_EVENT)
            farm_offer_event(level1->farm, &reader->event);
        else if (item == MEP_ITEM_BURST)
            follow_burst(level1, reader);
        else if (item == MEP_ITEM_SETTINGS && (item = change_settings(level1, reader, follow, context)))
            break;
    if (!item)
        inherit_losses(level1, reader);
    mep_reader_close(reader);
    return item;
}

int level1_check_any_event(struct level1 *level1, const char *path)
{
    struct books books;
    const struct settings *settings = level1->trigger.config.settings;
    farm_books(level1->farm, &books);
    if (books.events_in)
        return 0;
    return FAIL(ENODATA, "%s holds no MEP of the sources '%s' ('warptrig inspect' shows what it does hold)",
                path, settings->farm.sources);
}

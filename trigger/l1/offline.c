#include "formats/accepted/reader.h"
#include "trigger/l1/level1.h"

#include <stdlib.h>

int level1_read_file(struct level1 *level1, const char *path)
{
    struct mep_reader *reader;
    int item = mep_reader_open(&reader, path, NULL);
    if (item)
        return item;
    while ((item = mep_reader_next(reader)) > 0)
        if (item == MEP_ITEM_PACKET)
            farm_offer_mep(level1->farm, reader->packet, reader->length);
        else if (item == MEP_ITEM_EVENT)
            farm_offer_event(level1->farm, &reader->event);
    char shortfall[MEP_SHORTFALL_BYTES];
    mep_reader_shortfall(reader, shortfall);
    if (!item && shortfall[0])
        fprintf(stderr, "warptrig: %s: %s\n", path, shortfall);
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
    if (books.packets[PACKET_BAD_CHECKSUM])
        return FAIL(ENODATA,
                    "%s: its checksums are wrong; if it was taken on the sender, add --fix-checksums", path);
    return FAIL(ENODATA, "%s holds no MEP of the sources '%s'%s ('warptrig inspect' shows what it does hold)",
                path, settings->farm.sources,
                books.packets[PACKET_FOREIGN] ? " that goes to --ip and --mep-port" : "");
}

#include "formats/accepted/reader.h"
#include "rt-config/thread.h"
#include "trigger/l1/level1.h"

#include <stdlib.h>

int level1_offer_tape(struct level1 *level1, struct tape *tape, struct feed *feed)
{
    int status = 0;
    for (size_t offset = 0; status >= 0;) {
        const struct tape_packet *packet = tape_peek(tape, offset);
        if (!packet) {
            status = feed_top_up(feed);
            continue;
        }
        if (!packet->length)
            return 0;
        farm_offer_frame(level1->farm, packet->bytes, packet->length, packet->time_ns);
        offset = tape_pass(tape, offset, packet);
    }
    return status;
}

static int offer_capture(struct level1 *level1, const struct feed_config *reading)
{
    struct feed *feed = allocate(1, sizeof(*feed));
    int status = feed_open(feed, reading);
    if (!status)
        status = level1_offer_tape(level1, &feed->tape, feed);
    feed_close(feed);
    free(feed);
    return status;
}

static int offer_file(struct level1 *level1, const char *path)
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

static int check_any_event(struct level1 *level1, const char *path)
{
    struct mep_books books;
    const struct settings *settings = level1->config.settings;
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

int level1_offline(struct level1_config config, const struct feed_config *reading, bool as_json)
{
    static struct level1 level1;
    bool is_file = mep_is_file(reading->path);
    if (is_file && (reading->filter || reading->rewrite.fix_checksums))
        return FAIL(EUSAGE, "--filter and --fix-checksums are for captures");
    config.speed = is_file ? 0 : config.speed;
    config.threads = usable_cores();
    json_t *summary;
    int status = level1_start(&level1, &config);
    if (!status)
        status = is_file ? offer_file(&level1, reading->path) : offer_capture(&level1, reading);
    if (!status)
        status = check_any_event(&level1, reading->path);
    status = level1_stop(&level1, status, &summary);
    level1_report(summary, as_json);
    return status;
}

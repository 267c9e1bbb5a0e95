/* A row a hit: event,channel and optionally time_ns. */
#include "common/base/clock.h"
#include "formats/csv/csv.h"
#include "formats/events/event_file.h"

#include <inttypes.h>
#include <math.h>

enum { EVENT, CHANNEL, TIME_NS };

static const struct csv_column columns[] = {{"event", false}, {"channel", false}, {"time_ns", true}, {0}};

struct hits_reader {
    struct csv csv;
    bool open, timed; /* of the event that is being gathered */
    uint64_t number;
    const char *earlier_path; /* of the file that ended with that event, until this one has given a row */
    struct loose_event event;
};

static void finish_event(struct event_file *file, struct event_batch *batch)
{
    struct hits_reader *reader = file->state;
    if (!reader->open)
        return;
    if (file->numbers)
        file->numbers[batch->count] = reader->number;
    loose_finish(file, &reader->event, EVENT_WHOLE, batch);
    reader->event.origin_fine = 0;
    reader->open = false;
}

static int take_hit(struct event_file *file)
{
    struct hits_reader *reader = file->state;
    struct csv *csv = &reader->csv;
    bool timed = csv->cell[TIME_NS][0];
    uint64_t channel;
    double time_ns = 0;
    if (csv_whole(csv, CHANNEL, CHANNELS_MAX - 1, &channel) ||
        (timed && csv_number(csv, TIME_NS, 1e14, &time_ns)))
        return -EINVAL;

    int64_t time_fine = llrint(time_ns / FINE_NS);
    if (!reader->event.count) {
        reader->event.origin_fine = time_fine;
        reader->timed = timed;
    }
    if (timed != reader->timed && file->hit_times)
        return CSV_FAIL(csv, "only some hits of event %" PRIu64 " have a time_ns", reader->number);
    loose_add(file, &reader->event, channel, time_fine - reader->event.origin_fine);
    return 0;
}

static int take_row(struct event_file *file, struct event_batch *batch)
{
    struct hits_reader *reader = file->state;
    uint64_t number = reader->number;
    if (reader->earlier_path && !csv_whole(&reader->csv, EVENT, INT64_MAX, &number) &&
        number <= reader->number)
        return CSV_FAIL(&reader->csv,
                        "event %" PRIu64 " does not continue %s, which ends with event %" PRIu64
                        "; name the files in the order of their events, or read each alone",
                        number, reader->earlier_path, reader->number);
    reader->earlier_path = NULL;
    if (csv_rising(&reader->csv, EVENT, &number))
        return -EINVAL;
    if (number > reader->number)
        finish_event(file, batch);
    reader->number = number;
    reader->open = true;
    return reader->csv.cell[CHANNEL][0] ? take_hit(file) : 0;
}

/* As csv_next(), through all the files. */
static int next_row(struct event_file *file)
{
    struct hits_reader *reader = file->state;
    int status = reader->csv.file ? 0 : csv_start(&reader->csv, file->file, file->path, columns);
    while (!status && !(status = csv_next(&reader->csv))) {
        if (reader->open && !reader->earlier_path)
            reader->earlier_path = file->path;
        if ((status = event_file_next(file, &hits_csv_format)) <= 0)
            break;
        status = csv_start(&reader->csv, file->file, file->path, columns);
    }
    return status;
}

static int read_hits(struct event_file *file, struct event_batch *batch)
{
    int status = 0;
    while (!status && batch_has_room(batch)) {
        status = next_row(file);
        if (!status) {
            finish_event(file, batch);
            break;
        }
        if (status > 0)
            status = take_row(file, batch);
    }
    return status;
}

const struct event_format hits_csv_format = {".csv", true, sizeof(struct hits_reader), read_hits, NULL};

#include "common/base/error.h"
#include "common/input/input.h"
#include "formats/events/event_file.h"
#include "formats/events/m2egp.h"

#include <inttypes.h>
#include <string.h>

struct m2egp_reader {
    uint64_t events, offset; /* of the next event in the file */
    size_t at, filled;
    uint8_t buffer[256 * 1024];
};

/* Keeps what is unread. Returns how many bytes it added. */
static size_t refill(struct m2egp_reader *reader, FILE *file)
{
    size_t kept = reader->filled - reader->at;
    memmove(reader->buffer, reader->buffer + reader->at, kept);
    size_t added = fread(reader->buffer + kept, 1, sizeof(reader->buffer) - kept, file);
    reader->at = 0;
    reader->filled = kept + added;
    return added;
}

static int read_m2egp(struct event_file *file, struct event_batch *batch)
{
    struct m2egp_reader *reader = file->state;
    while (batch_has_room(batch)) {
        struct hit *hits = batch_next_hits(batch);
        int64_t time_fine;
        unsigned count;
        int bytes =
            m2egp_decode(reader->buffer + reader->at, reader->filled - reader->at, &time_fine, hits, &count);
        if (bytes > 0) {
            batch_add(batch, time_fine, count, EVENT_WHOLE);
            reader->at += bytes;
            reader->offset += bytes;
            reader->events++;
            continue;
        }
        if (!bytes && refill(reader, file->file))
            continue;
        if (!bytes && ferror(file->file))
            return input_error(file->path);
        if (reader->filled)
            return FAIL(EINVAL, "%s: event %" PRIu64 " at byte %" PRIu64 ": %s", file->path, reader->events,
                        reader->offset, bytes ? error_message() : "the file ends inside it");
        int status = event_file_next(file, &m2egp_format);
        if (status <= 0)
            return status;
        reader->events = reader->offset = 0;
    }
    return 0;
}

const struct event_format m2egp_format = {".m2egp", false, sizeof(struct m2egp_reader), read_m2egp, NULL};

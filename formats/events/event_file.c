#include "formats/events/event_file.h"

#include "common/input/input.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    LOOSE_FAR_FINE = INT32_MAX / 2, /* times further from the origin are stored as this */
    RING_HITS_LEAST = 4,            /* of which any finder makes a ring */
    RING_SPREAD_FINE = 32,          /* 3.1 ns: the hits of one ring lie this near to each other */
};

void event_file_remark(FILE *file, const char *path, const char *what, uint64_t count)
{
    if (count)
        fprintf(file, "warptrig: %s: %s: %" PRIu64 "\n", path, what, count);
}

bool event_file_print_remarks(FILE *file, const char *path, const struct event_file_remarks *remarks)
{
    char unknown[128];
    snprintf(unknown, sizeof(unknown),
             "hits left out because the geometry lacks their channel (such as %u; check --geometry)",
             remarks->first_unknown_channel);
    event_file_remark(file, path, unknown, remarks->unknown_hits);
    event_file_remark(file, path, "hits left out as too far from their trigger's time",
                      remarks->untimely_hits);
    event_file_remark(file, path, "packets of other detectors passed over", remarks->foreign_packets);
    event_file_remark(file, path, "fragments of special triggers passed over", remarks->special_fragments);
    event_file_remark(file, path, "fragments in which a board reports an error", remarks->error_fragments);
    event_file_remark(file, path, "fragments passed over as repeated or too late",
                      remarks->dropped_fragments);
    event_file_remark(file, path, "packets passed over as numbered out of place", remarks->stray_packets);
    if (remarks->shortfall[0])
        fprintf(file, "warptrig: %s: %s\n", path, remarks->shortfall);
    return remarks->shortfall[0] || remarks->stray_packets;
}

int event_file_next(struct event_file *file, const struct event_format *format)
{
    if (file->opened == file->paths.count)
        return 0;
    if (file->file) {
        file->earlier_bytes += MAX(ftello(file->file), 0);
        fclose(file->file);
    }
    const char *path = file->paths.item[file->opened++];
    file->path = input_name(path);
    int status = (format->is_text ? input_open_text : input_open)(&file->file, path);
    return status ? status : 1;
}

bool event_file_admit(struct event_file *file, unsigned channel)
{
    if (geometry_state(file->geometry, channel) != TUBE_ABSENT)
        return geometry_state(file->geometry, channel) == TUBE_LIVE;
    if (!file->remarks.unknown_hits++)
        file->remarks.first_unknown_channel = channel;
    return false;
}

void event_file_sift(struct event_file *file, struct event_batch *batch, size_t first_event)
{
    const struct geometry *geometry = file->geometry;
    uint32_t from = batch->first_hit[first_event], end = batch->first_hit[batch->count];
    uint32_t to = from, known = from;
    while (known < end && geometry_state(geometry, batch->hits[known].channel) == TUBE_LIVE)
        known++;
    if (known == end)
        return;

    for (size_t event = first_event; event < batch->count; event++) {
        for (; from < batch->first_hit[event + 1]; from++)
            if (event_file_admit(file, batch->hits[from].channel))
                batch->hits[to++] = batch->hits[from];
        batch->first_hit[event + 1] = to;
    }
}

void loose_add(struct event_file *file, struct loose_event *event, unsigned channel, int64_t time_fine)
{
    if (!event_file_admit(file, channel))
        return;
    if (event->count < EVENT_HITS_MAX)
        event->hit[event->count] =
            (struct loose_hit){channel, MAX(MIN(time_fine, LOOSE_FAR_FINE), -LOOSE_FAR_FINE)};
    event->count = MIN(event->count, EVENT_HITS_MAX) + 1;
}

static bool is_in_span(struct loose_hit hit, int32_t start_fine)
{
    return (uint32_t)(hit.time_fine - start_fine) <= UINT8_MAX;
}

static unsigned hits_outside(const struct loose_event *event, int32_t start_fine)
{
    unsigned outside = 0;
    for (unsigned i = 0; i < event->count; i++)
        outside += !is_in_span(event->hit[i], start_fine);
    return outside;
}

/* The hits outside the span, and those inside that may share a ring with one of them. */
static unsigned hits_at_risk(const struct loose_event *event, int32_t start_fine)
{
    unsigned at_risk = 0;
    for (const struct loose_hit *hit = event->hit, *end = hit + event->count; hit < end; hit++) {
        const struct loose_hit *other = event->hit;
        while (other < end &&
               (is_in_span(*other, start_fine) || abs(other->time_fine - hit->time_fine) > RING_SPREAD_FINE))
            other++;
        at_risk += other < end;
    }
    return at_risk;
}

/* Keeps the fullest span that costs no ring, if there is one. Returns how many hits it left out. */
static unsigned drop_strays(struct loose_event *event)
{
    unsigned fewest = RING_HITS_LEAST, kept = 0;
    int32_t best_fine = 0;
    for (unsigned i = 0; i < event->count; i++) {
        int32_t start_fine = event->hit[i].time_fine;
        unsigned outside = hits_outside(event, start_fine);
        bool times_are_true = abs(start_fine) < LOOSE_FAR_FINE - UINT8_MAX;
        if (outside < fewest && times_are_true && hits_at_risk(event, start_fine) < RING_HITS_LEAST) {
            fewest = outside;
            best_fine = start_fine;
        }
    }
    if (fewest == RING_HITS_LEAST)
        return 0;
    for (unsigned i = 0; i < event->count; i++)
        if (is_in_span(event->hit[i], best_fine))
            event->hit[kept++] = event->hit[i];
    event->count = kept;
    return fewest;
}

static int32_t earliest_of(const struct loose_event *event)
{
    int32_t earliest_fine = event->count ? event->hit[0].time_fine : 0;
    for (unsigned i = 0; i < MIN(event->count, EVENT_HITS_MAX); i++)
        earliest_fine = MIN(earliest_fine, event->hit[i].time_fine);
    return earliest_fine;
}

void loose_finish(struct event_file *file, struct loose_event *event, enum event_flaw flaw,
                  struct event_batch *batch)
{
    if (file->hit_times && event->count <= EVENT_HITS_MAX && hits_outside(event, earliest_of(event)))
        file->remarks.untimely_hits += drop_strays(event);
    unsigned stored = MIN(event->count, EVENT_HITS_MAX);
    int32_t earliest_fine = earliest_of(event);

    bool too_large = stored < event->count;
    struct hit *hits = batch_next_hits(batch);
    for (unsigned i = 0; i < stored; i++) {
        int32_t time_fine = file->hit_times ? event->hit[i].time_fine - earliest_fine : 0;
        too_large |= time_fine > UINT8_MAX;
        hits[i] = (struct hit){.channel = event->hit[i].channel, .time_fine = time_fine};
    }
    batch_add(batch, event->origin_fine + earliest_fine, stored, !flaw && too_large ? EVENT_TOO_LARGE : flaw);
    event->count = 0;
}

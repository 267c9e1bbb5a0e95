#include "formats/events/event_file.h"

#include "common/input/input.h"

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
            (struct loose_hit){channel, MAX(MIN(time_fine, INT32_MAX / 2), INT32_MIN / 2)};
    event->count = MIN(event->count, EVENT_HITS_MAX) + 1;
}

void loose_finish(const struct event_file *file, struct loose_event *event, enum event_flaw flaw,
                  struct event_batch *batch)
{
    unsigned stored = MIN(event->count, EVENT_HITS_MAX);
    int32_t earliest_fine = stored ? event->hit[0].time_fine : 0;
    for (unsigned i = 0; i < stored; i++)
        earliest_fine = MIN(earliest_fine, event->hit[i].time_fine);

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

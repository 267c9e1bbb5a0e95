#include "trigger/l0/raw/framer_state.h"

#include "common/base/error.h"

#include <stdlib.h>
#include <string.h>

enum {
    HELD_SLICES = 1 << 17, /* of all sources */
    RESTART_FRAMES = 1024, /* a slice this far behind is of the next spill */
    WILD_FRAMES = 256,     /* one this far ahead of a later arrival was wild */
    STRAGGLER_FRAMES = 64,
};

static void add_track(struct framer *framer, unsigned index)
{
    const struct raw_tables *tables = &framer->config.builder->tables;
    struct tdc_source source = tables->source[index].channels;
    struct source_track track = {.index = index, tables->source[index].board, INT32_MAX, INT32_MIN};
    for (unsigned channel = source.first_channel; channel < source.first_channel + source.channel_count;
         channel++)
        if (tables->channel[channel].state == TUBE_LIVE) {
            track.early_fine = MIN(track.early_fine, tables->channel[channel].t0_fine);
            track.late_fine = MAX(track.late_fine, tables->channel[channel].t0_fine);
        }
    framer->track_of_source[source.id] = UINT16_MAX;
    if (track.early_fine > track.late_fine)
        return;
    track.from_fine = track.early_fine - tables->lead_fine;
    track.to_fine = FRAME_FINE + tables->trail_fine + tables->width_max_fine + track.late_fine;
    /* Or all would use the same sets of the cache at once. */
    track.timeline.first = track.timeline.live = track.timeline.end = 5 * index;
    track.timeline.held_max =
        queue_capacity_within(MIN(MAX(HELD_SLICES / tables->source_count, 512), 16384)) - 1;
    track.timeline.held = allocate(track.timeline.held_max + 1, sizeof(struct held_slice));
    framer->track[framer->track_count++] = track;
    framer->track_of_source[source.id] = framer->track_count;
}

void framer_open(struct framer *framer, const struct framer_config *config)
{
    const struct settings *settings = config->settings;
    framer->config = *config;
    framer->skips_empty = settings->input.skips_empty ||
                          (settings_input(settings) == INPUT_TRB3 && settings->input.trb3_triggered);
    framer->is_of_plugin = settings_input(settings) == INPUT_PLUGIN;
    framer->timeout_ns = settings->trigger.deadline_us * 1000 / 2 / config->speed;
    for (unsigned index = 0; index < config->builder->tables.source_count; index++)
        add_track(framer, index);
}

void framer_close(struct framer *framer)
{
    for (unsigned i = 0; i < framer->track_count; i++)
        free(framer->track[i].timeline.held);
}

static void doubt(struct framer *framer, const struct source_track *track, int64_t time_fine)
{
    int64_t frame = frame_of(time_fine - track->late_fine - framer->config.builder->tables.trail_fine);
    framer->doubted_frame = framer->has_doubt ? MIN(framer->doubted_frame, frame) : frame;
    framer->has_doubt = true;
}

struct slice_times {
    uint64_t start_ticks, span_ticks;
    int64_t start_fine, end_fine;
};

static struct slice_times times_of(struct framer *framer, const struct slice *slice)
{
    const struct front_clock *clock = &framer->config.clock;
    if (framer->state == FRAMER_WAITING && !framer->since_ns && framer->config.settings->input.continuous)
        framer->near_ticks = slice->start_ticks;
    int64_t ticks = clock_unwrap(clock, slice->start_ticks, framer->near_ticks),
            start_fine = clock_time_fine(clock, ticks);
    if (clock->bits < 64 && start_fine < -(int64_t)RESTART_FRAMES * FRAME_FINE)
        start_fine = clock_time_fine(clock, ticks += INT64_C(1) << clock->bits);
    return (struct slice_times){slice->start_ticks, slice->span_ticks, start_fine,
                                clock_time_fine(clock, ticks + slice->span_ticks)};
}

static void hold(struct held_slice *restrict held, const struct sliced *sliced, const struct slice *slice,
                 struct slice_times times, unsigned queue)
{
    held->start_fine = times.start_fine;
    held->end_fine = times.end_fine;
    held->arrival_ns = sliced->arrival_ns;
    held->place = sliced->place + slice->offset;
    held->bytes = slice->bytes;
    held->words_listed = 0;
    held->start_ticks = slice->start_ticks;
    held->sequence = slice->sequence;
    held->queue = queue;
    held->part = slice->part;
    held->has_more = slice->has_more;
    held->ends_burst = slice->ends_burst;
    held->is_swapped = slice->is_swapped;
    held->is_flagged = slice->is_flagged;
    held->is_contradicted = held->was_used = false;
}

/* Packets tell no spill number, so one is inferred from time that goes back. Most sources must agree before
 * it is followed. */
static bool is_of_next_spill(const struct framer *framer, const struct source_track *track,
                             const struct held_slice *slice)
{
    int64_t behind_fine = need_from_fine(framer, track) - slice->end_fine;
    bool opens = slice->start_fine <= SLICE_PHASE_FINE,
         has_paused = slice->arrival_ns - track->heard_ns > framer->timeout_ns;
    const struct held_slice *last = timeline_last(&track->timeline);
    if (framer->state == FRAMER_WAITING)
        return false;
    if (framer->state == FRAMER_BETWEEN)
        return opens || track->is_restarting || has_paused || behind_fine > STRAGGLER_FRAMES * FRAME_FINE;
    if (last && last->ends_burst && opens &&
        !timeline_at(&track->timeline, track->timeline.first)->ends_burst)
        return true;
    return behind_fine >= 0 &&
           (behind_fine > RESTART_FRAMES * FRAME_FINE || track->is_restarting || has_paused);
}

static void drop_wild(struct framer *framer, struct timeline *timeline, const struct held_slice *slice)
{
    while (timeline->end > timeline->live &&
           timeline_last(timeline)->start_fine - slice->end_fine > WILD_FRAMES * FRAME_FINE &&
           slice->arrival_ns - timeline_last(timeline)->arrival_ns >=
               framer->timeout_ns * (timeline_last(timeline)->start_fine >= NEXT_SPILL_FINE / 2)) {
        timeline->end--;
        counter_add(&framer->config.books->slices_wild, 1);
    }
}

static enum packet_fate compare(struct framer *framer, const struct source_track *track,
                                struct held_slice *held, const struct held_slice *slice)
{
    if (held->start_fine == slice->start_fine && held->bytes == slice->bytes &&
        !memcmp(words_of(framer, held), words_of(framer, slice), held->bytes))
        return PACKET_DUPLICATE;
    held->is_contradicted = true;
    if (framer->frame < framer->plain_until_frame)
        framer_look_again(framer);
    if (held->was_used)
        doubt(framer, track, held->start_fine);
    return PACKET_CONFLICT;
}

static void note_newest(struct framer *framer, int64_t end_fine, int64_t arrival_ns)
{
    if (end_fine > framer->newest_fine) {
        framer->newest_fine = end_fine;
        framer->newest_ns = arrival_ns;
    }
}

/* A short cut through add_slice(), for a source that goes on as it should. */
static bool add_in_step(struct framer *framer, struct source_track *track, const struct held_slice *slice)
{
    if (framer->state != FRAMER_RUNNING || slice->ends_burst || track->is_restarting ||
        track->was_taken_as_empty || !timeline_append(&track->timeline))
        return false;
    track->heard_ns = slice->arrival_ns;
    note_newest(framer, slice->end_fine - track->late_fine, slice->arrival_ns);
    framer->slices_unsurveyed++;
    return true;
}

__attribute__((noinline)) static enum packet_fate add_slice(struct framer *framer, struct source_track *track,
                                                            struct held_slice *slice)
{
    struct timeline *timeline = &track->timeline;
    if ((track->is_restarting = is_of_next_spill(framer, track, slice))) {
        slice->start_fine += NEXT_SPILL_FINE;
        slice->end_fine += NEXT_SPILL_FINE;
    }
    track->heard_ns = slice->arrival_ns;
    track->has_end |= slice->ends_burst;
    framer->tracks_plain = MIN(framer->tracks_plain, track - framer->track);
    struct held_slice *other = timeline_overlap(timeline, slice);
    if (other)
        return compare(framer, track, other, slice);

    /* Frames that were given out as empty were not, if a slice of theirs comes late or one has been lost. */
    const struct held_slice *last = timeline_last(timeline);
    bool is_past = framer->state != FRAMER_WAITING && !track->is_restarting &&
                   (framer->state == FRAMER_BETWEEN || slice->end_fine <= need_from_fine(framer, track));
    if (track->was_taken_as_empty && !track->is_restarting) {
        if (last && slice->sequence != (uint16_t)(last->sequence + !slice->part))
            doubt(framer, track, last->end_fine);
        else if (slice->bytes && slice->start_fine < framer->frame * FRAME_FINE + track->late_fine)
            doubt(framer, track, slice->start_fine);
    }
    track->was_taken_as_empty = false;
    if (is_past && !(framer->skips_empty && (!last || last->end_fine <= slice->start_fine)))
        return PACKET_LATE;
    drop_wild(framer, timeline, slice);
    int64_t end_fine = slice->end_fine, arrival_ns = slice->arrival_ns; /* it may move */
    if (!timeline_insert(timeline, slice))
        return PACKET_OVERFULL;
    if (is_past)
        timeline_pass(timeline, end_fine);

    if (framer->state != FRAMER_RUNNING && !framer->since_ns)
        framer->since_ns = MAX(arrival_ns, 1);
    if (!track->is_restarting)
        note_newest(framer, end_fine - track->late_fine, arrival_ns);
    framer->slices_unsurveyed++;
    return is_past ? PACKET_LATE : PACKET_USED;
}

void framer_add(struct framer *framer, const struct sliced *sliced, unsigned queue)
{
    struct books *books = framer->config.books;
    enum packet_fate fate = PACKET_USED;
    unsigned unknown = 0;
    struct slice_times times = {.span_ticks = UINT64_MAX};
    for (const struct slice *slice = sliced->slice; slice < sliced->slice + sliced->count; slice++) {
        unsigned number = framer->track_of_source[slice->source];
        unknown += !number;
        if (!number || number == UINT16_MAX)
            continue;
        struct source_track *track = &framer->track[number - 1];
        if (slice->start_ticks != times.start_ticks || slice->span_ticks != times.span_ticks)
            times = times_of(framer, slice);
        struct held_slice *held = timeline_spare(&track->timeline);
        hold(held, sliced, slice, times, queue);
        if (add_in_step(framer, track, held))
            continue;
        enum packet_fate own = add_slice(framer, track, held);
        fate = PACKET_FATE_IS_LOSS(fate) || own == PACKET_USED ? fate : own;
    }
    counter_add(&books->slices_unmapped, unknown);
    counter_add(&books->hits_untimed, sliced->hits_untimed);
    counter_add(&books->hits_outside, sliced->hits_outside);
    counter_add(&books->packets_in, sliced->is_packet);
    counter_add(&books->packets[unknown && unknown == sliced->count ? PACKET_UNKNOWN_BOARD : fate],
                sliced->is_packet);
}

/* Lists in a job the slices that its frame is the first to need, and gives each its place in the builder's
 * memory. The framer's own. */
#pragma once

#include "trigger/l0/raw/framer_state.h"

struct listing {
    struct raw_slice *slice;
    int64_t frame_fine;
    unsigned count, frames_after;
    bool is_of_plugin, is_overfull;
};

/* A plugin's slice may span many frames, so only its edges in that stretch are taken. */
static inline void narrow_listed(const uint32_t *words, int64_t from_fine, int64_t to_fine, uint32_t range[2])
{
    const int64_t bounds_fine[] = {from_fine, to_fine};
    for (uint32_t side = 0, count = range[1] / LISTED_WORDS; side < 2; side++) {
        uint32_t low = 0, high = count;
        while (low < high) {
            uint32_t middle = (low + high) / 2;
            if (edge_of_listed(words + middle * LISTED_WORDS).time_fine < bounds_fine[side])
                low = middle + 1;
            else
                high = middle;
        }
        range[side] = low * LISTED_WORDS;
    }
}

static inline void list_slice(const struct framer *framer, const struct source_track *track,
                              struct held_slice *held, struct listing *listing,
                              uint64_t first_place[QUEUES_MAX])
{
    int64_t from_fine = listing->frame_fine + track->from_fine, end_fine = held->end_fine;
    uint32_t first_word = 0, end_word = held->bytes / sizeof(uint32_t),
             span_fine = end_fine - held->start_fine;
    if (listing->is_of_plugin) {
        uint32_t range[2] = {0, end_word};
        end_fine = listing->frame_fine + track->to_fine;
        narrow_listed(words_of(framer, held), from_fine - held->start_fine, end_fine - held->start_fine,
                      range);
        first_word = MAX(range[0], held->words_listed);
        end_word = held->words_listed = range[1];
        span_fine = 0;
    }
    if (listing->is_of_plugin ? end_word <= first_word : !span_fine)
        return;
    unsigned frames_after = frame_of(MAX(end_fine - 1 - from_fine, 0));
    listing->frames_after = MAX(listing->frames_after, frames_after);
    first_place[held->queue] = MIN(first_place[held->queue], held->place);
    if (!(listing->is_overfull |= listing->count == RAW_SLICES_MAX))
        listing->slice[listing->count++] = (struct raw_slice){
            .start_fine = held->start_fine - listing->frame_fine,
            .first_word =
                (held->queue * RAW_PAYLOAD_BYTES + held->place % RAW_PAYLOAD_BYTES) / sizeof(uint32_t) +
                first_word,
            .span_fine = span_fine,
            .word_count = end_word - first_word,
            .start_ticks = held->start_ticks,
            .source = track->index,
            .frames_after = frames_after,
            .is_swapped = held->is_swapped,
        };
}

/* False if the source's slices cannot be relied on. */
static inline bool list_slices(const struct framer *framer, const struct source_track *track,
                               struct listing *listing, uint64_t first_place[QUEUES_MAX])
{
    const struct timeline timeline = track->timeline;
    const int64_t to_fine = listing->frame_fine + track->to_fine;
    bool is_sound = true;
    for (uint64_t i = timeline.live; i < timeline.end && timeline_at(&timeline, i)->start_fine < to_fine;
         i++) {
        struct held_slice *held = timeline_at(&timeline, i);
        if (held->is_contradicted || held->is_flagged) {
            is_sound = false;
            counter_add(&framer->config.books->slices_board_error, held->is_flagged && !held->was_used);
        }
        if (!held->was_used || listing->is_of_plugin)
            list_slice(framer, track, held, listing, first_place);
        held->was_used = true;
    }
    return is_sound;
}

/* In as many rounds as it takes. */
static inline void stage_slices(struct listing *listing)
{
    const size_t first = roundup(listing->count * sizeof(struct raw_slice) / sizeof(uint32_t), QUAD_WORDS);
    struct raw_slice *round = listing->slice, *end = listing->slice + listing->count;
    size_t words = first;
    for (struct raw_slice *slice = round; slice < end; slice++) {
        size_t before = slice->first_word % QUAD_WORDS,
               needed = roundup(before + slice->word_count, QUAD_WORDS);
        if (words + needed > RAW_STAGED_WORDS) {
            round->round_count = slice - round;
            round = slice;
            words = first;
            listing->is_overfull |= first + needed > RAW_STAGED_WORDS;
        }
        slice->staged_at = words + before;
        words += needed;
    }
    round->round_count = end - round;
}

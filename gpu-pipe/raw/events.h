/* From a frame's keys to its events in the frame ring: sorted, paired with their trailing edges, and grouped
 * by the rule of docs/formats.md. Every function is called by the whole block. */
#pragma once

#include "gpu-pipe/raw/scratch.h"

/* A counting sort into bins of 3 ns, and then each key finds its rank in its bin. Ends with a block_sync().
 */
BLOCK_FN void sort_keys(struct raw_scratch *scratch, unsigned count)
{
    enum { BIN_SHIFT = KEY_BITS - 12, SHARE = RAW_BINS / BLOCK_THREADS };
    static_assert(BIN_SHIFT <= 32, "a bin's keys differ only in their low words");
    struct raw_keys *keys = &scratch->keys, *spare = &scratch->sorting.spare;
    uint32_t *bins = scratch->sorting.bins, *own = bins + BLOCK_THREAD * SHARE, sum = 0;
    FOR_THREADS(bin, RAW_BINS)
    bins[bin] = 0;
    block_sync();
    FOR_THREADS(i, count)
    block_add(&bins[key_get(keys, i) >> BIN_SHIFT], 1);
    block_sync();
    for (unsigned i = 0; i < SHARE; i++)
        sum += own[i];
    sum = block_sum_before(sum, scratch->sums);
    for (unsigned i = 0; i < SHARE; i++) {
        const uint32_t size = own[i];
        own[i] = sum;
        sum += size;
    }
    block_sync();
    FOR_THREADS(i, count)
    key_put(spare, block_add(&bins[key_get(keys, i) >> BIN_SHIFT], 1), key_get(keys, i));
    block_sync();
    FOR_THREADS(i, count)
    {
        const uint64_t key = key_get(spare, i);
        const uint32_t bin = key >> BIN_SHIFT, first = bin ? bins[bin - 1] : 0, end = bins[bin];
        uint32_t place = first;
        IN_EIGHTS
        for (uint32_t other = first; other < end; other++)
            place += (spare->low[other] - (uint32_t)key + (uint32_t)((int32_t)(other - i) >> 31)) >> 31;
        key_put(keys, place, key);
    }
    block_sync();
}

/* To its channel's next edge, if that is a trailing one; or else -1. */
BLOCK_FN int32_t width_of(const struct raw_tables *tables, const struct raw_keys *keys, unsigned count,
                          unsigned i)
{
    const int32_t time_fine = edge_time(keys, i);
    for (unsigned later = i + 1;
         later < count && edge_time(keys, later) - time_fine <= tables->width_max_fine; later++)
        if (edge_channel(keys, later) == edge_channel(keys, i))
            return edge_is_trailing(keys, later) ? edge_time(keys, later) - time_fine : -1;
    return -1;
}

/* Leaves the leading edges that are wide enough, with their slewing taken off, unsorted. A hit whose trailing
 * edge is not found stays as it is. Returns their number. */
BLOCK_FN unsigned apply_widths(const struct raw_tables *tables, struct raw_scratch *scratch, unsigned count)
{
    enum { SLEW_MAX_FINE = 100 };
    struct raw_keys *keys = &scratch->keys;
    if (!BLOCK_THREAD)
        scratch->made.edge_count = 0;
    block_sync();
    FOR_THREADS(i, count)
    {
        if (edge_is_trailing(keys, i))
            continue;
        int32_t time_fine = edge_time(keys, i), width_fine = width_of(tables, keys, count, i);
        if (width_fine >= 0 && width_fine < tables->width_min_fine) {
            block_add(&scratch->made.result.counts.hits_narrow,
                      (uint32_t)(time_fine - tables->lead_fine) < FRAME_FINE);
            continue;
        }
        const int32_t slew_fine =
            width_fine < 0 ? 0
                           : ((tables->width_usual_fine - width_fine) * tables->slew_65536ths + 32768) >> 16;
        time_fine = MAX(time_fine - MIN(MAX(slew_fine, -SLEW_MAX_FINE), (int32_t)SLEW_MAX_FINE), 0);
        key_put(&scratch->sorting.spare, block_add(&scratch->made.edge_count, 1),
                key_of(time_fine, edge_channel(keys, i), false));
    }
    block_sync();
    FOR_THREADS(i, scratch->made.edge_count)
    key_put(keys, i, key_get(&scratch->sorting.spare, i));
    block_sync();
    return scratch->made.edge_count;
}

/* What mark_event() leaves at an event's first key. */
enum { MARK_FLAW_SHIFT = 16, MARK_EVENT = 1 << 24 };

/* For the keys from `first` to below `end`. `is_sure` says that every frame which sees them groups them
 * alike. */
BLOCK_FN void mark_event(const struct raw_tables *tables, struct raw_scratch *scratch, unsigned first,
                         unsigned end, bool is_sure)
{
    struct raw_result *result = &scratch->made.result;
    const int32_t time_fine = edge_time(&scratch->keys, first) - tables->lead_fine,
                  last_fine = edge_time(&scratch->keys, end - 1) - tables->lead_fine;
    const unsigned count = end - first;
    if (!is_sure && last_fine >= 0)
        block_or(&result->is_uncovered, true);
    if (time_fine < 0 || time_fine >= FRAME_FINE)
        return;
    if (count < tables->event_hits_min) {
        block_add(&result->counts.hits_dark, count);
        return;
    }
    const bool fits = count <= EVENT_HITS_MAX &&
                      last_fine + BUILDER_GLUE_FINE <= FRAME_FINE + tables->trail_fine &&
                      (!tables->has_hit_times || last_fine - time_fine <= HIT_TIME_MAX_FINE);
    if (!fits && last_fine - time_fine >= tables->window_fine)
        block_or(&result->is_uncovered, true);
    const bool is_whole = !scratch->order.is_incomplete && !result->damaged_boards &&
                          time_fine >= scratch->order.sure_from_fine &&
                          last_fine < scratch->order.sure_to_fine;
    const unsigned flaw = !fits ? EVENT_TOO_LARGE : is_whole ? EVENT_WHOLE : EVENT_INCOMPLETE;
    if (flaw == EVENT_INCOMPLETE && !scratch->order.is_incomplete && !result->damaged_boards)
        block_or(&result->is_uncovered, true); /* so that the frame is dead */
    scratch->listing.marks[first] = MARK_EVENT | flaw << MARK_FLAW_SHIFT | (flaw ? 0 : count);
    block_add(&result->counts.hits, count);
}

/* The first key from `first` on that is not earlier than that. Most events are short, so it looks near at
 * first. */
BLOCK_FN unsigned first_from(const struct raw_keys *keys, unsigned first, unsigned count, int32_t time_fine)
{
    unsigned step = 64;
    for (; first + step <= count && edge_time(keys, first + step - 1) < time_fine; step *= 2)
        first += step;
    while (step /= 2)
        first += first + step <= count && edge_time(keys, first + step - 1) < time_fine ? step : 0;
    return first;
}

/* An event is sure to begin after a pause as long as the window. The thread that finds one walks on to the
 * next. */
BLOCK_FN void mark_events(const struct raw_tables *tables, struct raw_scratch *scratch, unsigned count)
{
    const struct raw_keys *keys = &scratch->keys;
    const int32_t pause_fine = MAX(tables->window_fine, BUILDER_GLUE_FINE);
    FOR_THREADS(i, count)
    scratch->listing.marks[i] = 0;
    block_sync();
    FOR_THREADS(i, count)
    {
        if (i && edge_time(keys, i) - edge_time(keys, i - 1) < pause_fine)
            continue;
        const bool is_sure = edge_time(keys, i) >= pause_fine;
        unsigned first = i, end;
        do {
            const int32_t window_end_fine = edge_time(keys, first) + tables->window_fine;
            end = first_from(keys, first + 1, count, window_end_fine);
            while (end < count &&
                   edge_time(keys, end) < MAX(window_end_fine, edge_time(keys, end - 1) + BUILDER_GLUE_FINE))
                end++;
            mark_event(tables, scratch, first, end, is_sure);
        } while ((first = end) < count && edge_time(keys, end) - edge_time(keys, end - 1) < pause_fine);
    }
    block_sync();
}

/* A mark's share of a sum that counts events below bit 16, and cells above. */
BLOCK_FN uint32_t mark_weight(uint32_t mark)
{
    return mark ? 1 + (event_cells(mark & 0xffff) << 16) : 0;
}

BLOCK_FN void list_events(struct raw_scratch *scratch, unsigned count)
{
    const unsigned share = howmany(count, (unsigned)BLOCK_THREADS), first = BLOCK_THREAD * share,
                   end = MIN(first + share, count);
    uint32_t sum = 0;
    for (unsigned i = first; i < end; i++)
        sum += mark_weight(scratch->listing.marks[i]);
    sum = block_sum_before(sum, scratch->sums);
    for (unsigned i = first; i < end; i++) {
        const uint32_t mark = scratch->listing.marks[i];
        if (mark && (sum & 0xffff) < RAW_EVENTS_MAX) {
            struct raw_event *event = &scratch->listing.events[sum & 0xffff];
            event->first = i;
            event->hit_count = mark & 0xffff;
            event->cell = sum >> 16;
            event->flaw = mark >> MARK_FLAW_SHIFT & 7;
        }
        sum += mark_weight(mark);
    }
    if (BLOCK_THREAD == BLOCK_THREADS - 1) {
        scratch->made.result.event_count = sum & 0xffff;
        scratch->made.result.cell_count = sum >> 16;
    }
    block_sync();
}

/* After raw_take_carried(). Ends with a block_sync(). */
BLOCK_FN void raw_find_events(const struct raw_tables *tables, struct raw_scratch *scratch)
{
    const bool is_overfull = scratch->made.edge_count > RAW_EDGES_MAX || scratch->made.result.is_overfull;
    unsigned count = is_overfull ? 0 : scratch->made.edge_count;
    sort_keys(scratch, count);
    if (tables->uses_widths)
        sort_keys(scratch, count = apply_widths(tables, scratch, count));
    mark_events(tables, scratch, count);
    list_events(scratch, count);
    if (!BLOCK_THREAD)
        scratch->made.result.is_overfull = is_overfull || scratch->made.result.event_count > RAW_EVENTS_MAX;
}

/* The first thread calls it, when it is this job's turn. `cells` have been taken of its ring; returns the new
 * number. */
BLOCK_FN uint64_t raw_take_cells(struct raw_scratch *scratch, uint64_t cells)
{
    struct raw_result *result = &scratch->made.result;
    result->first_cell = cells;
    result->is_shed = scratch->order.is_shed || result->is_overfull ||
                      cells + result->cell_count - scratch->order.cells_released > FRAME_RING_CELLS;
    result->cell_count *= !result->is_shed;
    return cells + result->cell_count;
}

/* After that and a block_sync(). Words that a finder polls are written in whole cells, so that no old one
 * keeps a tag that comes round again. Others go in whole cache lines. */
BLOCK_FN void raw_write_words(const struct raw_tables *tables, const struct raw_scratch *scratch,
                              uint32_t *words, bool is_polled)
{
    const struct raw_result *result = &scratch->made.result;
    FOR_WARPS(index, result->is_shed ? 0 : result->event_count)
    {
        const struct raw_event event = scratch->listing.events[index];
        const uint64_t cell = result->first_cell + event.cell;
        const int32_t time_fine = edge_time(&scratch->keys, event.first);
        FOR_WARP_THREADS(i, (event.hit_count | (is_polled ? CELL_WORDS - 1U : LINE_WORDS - 1U)) + 1)
        {
            const unsigned key = event.first + (i - 1 < event.hit_count ? i - 1 : 0);
            const uint32_t after_fine =
                tables->has_hit_times ? edge_time(&scratch->keys, key) - time_fine : 0;
            const uint32_t word = i ? after_fine << HIT_WORD_TIME_SHIFT | edge_channel(&scratch->keys, key)
                                    : WORD_OPENS_EVENT | event.hit_count;
            words[word_place(cell, i)] = word | cell_tag(cell + i / CELL_WORDS);
        }
    }
}

BLOCK_FN void raw_write_notes(const struct raw_tables *tables, const struct raw_scratch *scratch,
                              struct frame_ring *ring)
{
    const struct raw_result *result = &scratch->made.result;
    const unsigned count = result->is_shed ? 0 : result->event_count;
    FOR_THREADS(index, count)
    {
        const struct raw_event event = scratch->listing.events[index];
        const struct event_note note = {
            (uint16_t)(edge_time(&scratch->keys, event.first) - tables->lead_fine), (uint8_t)event.flaw,
            (uint8_t)event_cells(event.hit_count)};
        ring->notes[(result->first_cell + event.cell) % FRAME_RING_CELLS] = note;
    }
}

/* From a job's slices to keys. Each slice is decoded once, by the first frame that needs it: its edges are
 * mapped and corrected, and those of later frames and their margins are carried over to them. */
#pragma once

#include "formats/raw/tel62_words.h"
#include "formats/raw/trb3_words.h"
#include "gpu-pipe/raw/scratch.h"

/* What is carried is a key, or a board whose slice is damaged; and above it the spill, as the last frames of
 * one leave something for frames that never come. */
enum { CARRIED_DAMAGE_SHIFT = 47, CARRIED_SPILL_SHIFT = 48 };

BLOCK_FN struct raw_carry *carry_of(const struct raw_tables *tables, const struct raw_scratch *scratch,
                                    unsigned frames_after)
{
    return &tables->carry[(scratch->job + frames_after) & (tables->carry_count - 1)];
}

BLOCK_FN void take_entry(struct raw_scratch *scratch, uint64_t entry)
{
    if (entry >> CARRIED_DAMAGE_SHIFT & 1) {
        block_or(&scratch->made.result.damaged_boards, (uint32_t)entry);
        return;
    }
    const uint32_t place = block_add(&scratch->made.edge_count, 1);
    if (place < RAW_EDGES_MAX)
        key_put(&scratch->keys, place, entry);
}

BLOCK_FN void give_entry(const struct raw_tables *tables, struct raw_scratch *scratch, unsigned frames_after,
                         uint64_t entry)
{
    if (!frames_after) {
        take_entry(scratch, entry);
        return;
    }
    struct raw_carry *carry = carry_of(tables, scratch, frames_after);
    /* Most go to the next frame. Only this job writes those, so it need not wait for a counter that is far
     * away. */
    const uint32_t place =
        frames_after == 1 ? block_add(&scratch->made.carried_count, 1) : block_add(&carry->count[1], 1);
    if (place < RAW_EDGES_MAX)
        carry->entry[frames_after > 1][place] = (uint64_t)scratch->order.spill << CARRIED_SPILL_SHIFT | entry;
}

/* A slice, as its warp decodes it. */
struct decoding {
    struct raw_slice slice;
    struct raw_source source;
    const uint32_t *words;
    unsigned damage; /* each thread's own */
};

/* Beside the kinds of enum slice_damage. Such an edge belongs to another slice, where it may be missing. */
enum { DAMAGE_HIT_OUTSIDE = 1 << DAMAGE_KINDS };

/* An absent one if the source has no such channel. */
BLOCK_FN unsigned channel_of(const struct raw_tables *tables, struct tdc_source source, uint32_t own_channel)
{
    return own_channel - source.first_own < source.channel_count
               ? source.first_channel + own_channel - source.first_own
               : tables->channel_count;
}

BLOCK_FN void add_edge(const struct raw_tables *tables, struct raw_scratch *scratch,
                       struct decoding *decoding, unsigned channel, struct raw_edge edge)
{
    struct raw_counts *counts = &scratch->made.result.counts;
    if (edge.is_trailing && !tables->uses_widths)
        return;
    if (decoding->slice.span_fine && (uint32_t)edge.time_fine >= decoding->slice.span_fine) {
        if (!edge.is_trailing && !tables->slices_overlap) {
            block_add(&counts->hits_outside, 1);
            decoding->damage |= DAMAGE_HIT_OUTSIDE;
        }
        return;
    }
    const struct raw_channel constants = tables->channel[channel];
    if (constants.state != TUBE_LIVE) {
        block_add(constants.state == TUBE_MASKED ? &counts->hits_masked : &counts->hits_unmapped,
                  !edge.is_trailing);
        return;
    }
    const int32_t time_fine = (int32_t)(decoding->slice.start_fine + (uint32_t)edge.time_fine) -
                              constants.t0_fine + tables->lead_fine;
    if (time_fine < 0)
        return;
    const unsigned frames_after = time_fine / FRAME_FINE;
    const int32_t in_frame_fine = time_fine % FRAME_FINE;
    give_entry(tables, scratch, frames_after, key_of(in_frame_fine, channel, edge.is_trailing));
    if (frames_after && in_frame_fine < tables->lead_fine + tables->trail_fine +
                                            (edge.is_trailing ? tables->width_max_fine : 0))
        give_entry(tables, scratch, frames_after - 1,
                   key_of(in_frame_fine + FRAME_FINE, channel, edge.is_trailing));
}

BLOCK_FN void decode_tel62(const struct raw_tables *tables, struct raw_scratch *scratch,
                           struct decoding *decoding)
{
    struct tel62_cursor cursor = tel62_start(decoding->words, decoding->slice.word_count);
    for (struct raw_edge edge; tel62_goes_on(&cursor);)
        if (tel62_next(&cursor, decoding->slice.start_ticks, &edge))
            add_edge(tables, scratch, decoding, channel_of(tables, decoding->source.channels, edge.channel),
                     edge);
    decoding->damage |= cursor.damage;
}

BLOCK_FN void decode_trb3(const struct raw_tables *tables, struct raw_scratch *scratch,
                          struct decoding *decoding)
{
    struct trb3_cursor cursor = trb3_start(decoding->words, decoding->slice.word_count,
                                           decoding->slice.is_swapped, tables->trb3_ignored_errors);
    struct trb3_hit reference = trb3_find_reference(&cursor), hit;
    const int64_t origin_ps =
        tables->trb3_start_ps - trb3_early_ps(reference.fine, decoding->source.reference_fine);
    while (trb3_goes_on(&cursor))
        if (trb3_next(&cursor, &hit) && hit.channel && (hit.is_rising || tables->uses_widths)) {
            const unsigned channel = channel_of(tables, decoding->source.channels, hit.channel);
            const int32_t after_ps = trb3_after_ps(hit, reference.ticks, tables->channel[channel].fine);
            const struct raw_edge edge = {trb3_fine_of_ps(after_ps - origin_ps), hit.channel, !hit.is_rising};
            add_edge(tables, scratch, decoding, channel, edge);
        }
    decoding->damage |= cursor.damage;
}

BLOCK_FN void decode_listed(const struct raw_tables *tables, struct raw_scratch *scratch,
                            struct decoding *decoding)
{
    FOR_WARP_THREADS(i, (unsigned)decoding->slice.word_count / LISTED_WORDS)
    {
        const struct raw_edge edge = edge_of_listed(decoding->words + i * LISTED_WORDS);
        add_edge(tables, scratch, decoding, channel_of(tables, decoding->source.channels, edge.channel),
                 edge);
    }
}

/* One warp's work. */
BLOCK_FN void decode_slice(const struct raw_tables *tables, struct raw_scratch *scratch,
                           struct raw_slice slice)
{
    struct decoding decoding = {slice, tables->source[slice.source], scratch->staged + slice.staged_at, 0};
    if (tables->input == INPUT_TEL62)
        decode_tel62(tables, scratch, &decoding);
    else if (tables->input == INPUT_TRB3)
        decode_trb3(tables, scratch, &decoding);
    else
        decode_listed(tables, scratch, &decoding);
    const unsigned damage = warp_or(decoding.damage);
    if (!damage)
        return;
    FOR_WARP_THREADS(kind, DAMAGE_KINDS)
    block_add(&scratch->made.result.counts.slices_damaged[kind], damage >> kind & 1);
    FOR_WARP_THREADS(frame, slice.frames_after + 1U)
    give_entry(tables, scratch, frame, UINT64_C(1) << CARRIED_DAMAGE_SHIFT | 1U << decoding.source.board);
}

BLOCK_FN void fetch_slice(struct raw_scratch *scratch, struct raw_slice slice, const uint32_t *payloads)
{
    const unsigned before = slice.first_word % QUAD_WORDS;
    warp_fetch(scratch->staged + slice.staged_at - before, payloads + slice.first_word - before,
               howmany(before + slice.word_count, (unsigned)QUAD_WORDS));
}

/* Takes scratch->order and scratch->job. A round is as many slices as fit at once. Each warp
 * decodes what it has fetched, so none waits for another's. */
BLOCK_FN void raw_decode(const struct raw_tables *tables, struct raw_scratch *scratch,
                         const struct raw_job *job, const uint32_t *payloads)
{
    const unsigned count = scratch->order.slice_count;
    enum { SHARE_QUADS = 32 };
    const unsigned quads = howmany(count * (unsigned)SLICE_WORDS, (unsigned)QUAD_WORDS);
    FOR_WARPS(share, howmany(quads, (unsigned)SHARE_QUADS))
    warp_fetch(scratch->staged + share * SHARE_QUADS * QUAD_WORDS,
               (const uint32_t *)job->slice + share * SHARE_QUADS * QUAD_WORDS,
               MIN(quads - share * SHARE_QUADS, (unsigned)SHARE_QUADS));
    FOR_THREADS(i, sizeof(scratch->made) / sizeof(uint32_t))
    ((uint32_t *)&scratch->made)[i] = 0;
    block_sync();
    for (unsigned first = 0, round; first < count; first += round) {
        round = scratch->slice[first].round_count;
        FOR_WARPS(i, round)
        fetch_slice(scratch, scratch->slice[first + i], payloads);
        FOR_WARPS(i, round)
        decode_slice(tables, scratch, scratch->slice[first + i]);
        block_sync();
    }
    if (!BLOCK_THREAD)
        carry_of(tables, scratch, 1)->count[0] = scratch->made.carried_count;
}

/* Once every earlier job has been decoded too. Ends with a block_sync(). */
BLOCK_FN void raw_take_carried(const struct raw_tables *tables, struct raw_scratch *scratch)
{
    struct raw_carry *carry = carry_of(tables, scratch, 0);
    const uint32_t near = carry->count[0], count = near + carry->count[1];
    FOR_THREADS(i, count > RAW_EDGES_MAX ? 0 : count)
    {
        const uint64_t entry = i < near ? carry->entry[0][i] : carry->entry[1][i - near];
        if (entry >> CARRIED_SPILL_SHIFT == scratch->order.spill)
            take_entry(scratch, entry);
    }
    if (!BLOCK_THREAD)
        scratch->made.result.is_overfull = count > RAW_EDGES_MAX;
    block_sync();
    if (!BLOCK_THREAD)
        carry->count[1] = 0;
}

/* From a frame's slices to keys: each edge decoded, mapped, corrected, and kept if it lies in the frame or
 * its margins. */
#pragma once

#include "formats/raw/trb3_words.h"
#include "gpu-pipe/raw/scratch.h"

BLOCK_FN unsigned slice_board(const struct raw_tables *tables, const struct raw_slice *slice)
{
    return tables->source[slice->source].channels.first_channel / BOARD_CHANNELS;
}

BLOCK_FN void note_damage(const struct raw_tables *tables, struct raw_scratch *scratch,
                          const struct raw_slice *slice, unsigned damage)
{
    if (!damage)
        return;
    block_or(&scratch->made.result.damaged_boards, 1U << slice_board(tables, slice));
    for (unsigned kind = 0; kind < DAMAGE_KINDS && slice->is_new; kind++)
        block_add(&scratch->made.result.counts.slices_damaged[kind], damage >> kind & 1);
}

/* CHANNELS_MAX if the source has no such channel. */
BLOCK_FN unsigned channel_of(struct tdc_source source, uint32_t own_channel)
{
    return own_channel - source.first_own < source.channel_count
               ? source.first_channel + own_channel - source.first_own
               : CHANNELS_MAX;
}

/* An edge outside its slice belongs to another, where it may be missing. */
BLOCK_FN void add_edge(const struct raw_tables *tables, struct raw_scratch *scratch,
                       const struct raw_slice *slice, unsigned channel, struct raw_edge edge)
{
    struct raw_counts *counts = &scratch->made.result.counts;
    if (slice->span_fine && (uint64_t)edge.time_fine >= slice->span_fine) {
        if (!edge.is_trailing && !tables->slices_overlap) {
            block_add(&counts->hits_outside, slice->is_new);
            block_or(&scratch->made.result.damaged_boards, 1U << slice_board(tables, slice));
        }
        return;
    }
    if (edge.is_trailing && !tables->uses_widths)
        return;
    const struct raw_channel constants = tables->channel[channel % CHANNELS_MAX];
    const bool is_mapped = channel < CHANNELS_MAX && constants.state != TUBE_ABSENT;
    const int64_t time_fine = slice->start_fine + edge.time_fine - (is_mapped ? constants.t0_fine : 0);
    if (!is_mapped || constants.state == TUBE_MASKED) {
        if (!edge.is_trailing && (uint64_t)time_fine < FRAME_FINE)
            block_add(is_mapped ? &counts->hits_masked : &counts->hits_unmapped, 1);
        return;
    }
    if (time_fine < -tables->lead_fine ||
        time_fine >= FRAME_FINE + tables->trail_fine + (edge.is_trailing ? tables->width_max_fine : 0))
        return;
    const uint32_t place = block_add(&scratch->made.edge_count, 1);
    if (place < RAW_EDGES_MAX)
        scratch->keys[place] =
            (uint32_t)(time_fine + tables->lead_fine) << EDGE_TIME_SHIFT | channel << 1 | edge.is_trailing;
}

/* A thread finds each fragment's runs, and then a warp takes each run. */
BLOCK_FN void decode_tel62(const struct raw_tables *tables, struct raw_scratch *scratch)
{
    FOR_THREADS(index, scratch->order.slice_count)
    {
        const struct raw_slice *slice = &scratch->slice[index];
        struct tel62_run runs[TEL62_FPGAS];
        unsigned count;
        note_damage(tables, scratch, slice,
                    tel62_find_runs(scratch->staged + slice->staged_at, slice->word_count, runs, &count));
        for (unsigned i = 0; i < count; i++) {
            const uint32_t place =
                runs[i].count ? block_add(&scratch->made.run_count, 1) : (uint32_t)RAW_RUNS_MAX;
            const struct raw_run run = {runs[i], (uint16_t)index};
            if (place < RAW_RUNS_MAX)
                scratch->runs[place] = run;
        }
    }
    block_sync();
    FOR_WARPS(index, MIN(scratch->made.run_count, (uint32_t)RAW_RUNS_MAX))
    {
        const struct raw_run run = scratch->runs[index];
        const struct raw_slice slice = scratch->slice[run.slice];
        const struct tdc_source source = tables->source[slice.source].channels;
        uint32_t headers = BLOCK_THREAD % WARP_THREADS ? 0 : -(uint32_t)run.words.slots;
        FOR_WARP_THREADS(i, run.words.count)
        {
            const uint32_t word = scratch->staged[slice.staged_at + run.words.first + i];
            struct raw_edge edge;
            const unsigned damage = tel62_edge(word, run.words.fpga, slice.start_ticks, &edge);
            if (tel62_is_slot_header(word))
                headers++;
            else if (damage)
                note_damage(tables, scratch, &slice, damage);
            else
                add_edge(tables, scratch, &slice, channel_of(source, edge.channel), edge);
        }
        if (headers)
            block_add(&scratch->made.stray_headers[source.first_channel / BOARD_CHANNELS], headers);
    }
    block_sync();
    FOR_THREADS(board, BOARDS_MAX)
    if (scratch->made.stray_headers[board]) {
        block_or(&scratch->made.result.damaged_boards, 1U << board);
        block_add(&scratch->made.result.counts.slices_damaged[DAMAGE_BAD_WORD / 2], 1);
    }
}

/* A warp takes each TDC, and a thread each word, with the latest epoch word before it. */
BLOCK_FN void decode_trb3(const struct raw_tables *tables, struct raw_scratch *scratch)
{
    FOR_WARPS(index, scratch->order.slice_count)
    {
        const struct raw_slice slice = scratch->slice[index];
        const struct raw_source source = tables->source[slice.source];
        struct trb3_cursor tdc = trb3_start(scratch->staged + slice.staged_at, slice.word_count,
                                            slice.is_swapped, tables->trb3_ignored_errors);
        struct trb3_hit reference = {0, 0, 0, false}, hit;
        trb3_find_reference(&tdc, &reference);
        const int64_t origin_ps =
            tables->trb3_start_ps - trb3_early_ps(reference.fine, source.reference_fine);
        uint32_t epoch_word = 0, damage = tdc.damage;
        for (const uint32_t *first = tdc.next; first < tdc.end; first += WARP_THREADS) {
            struct trb3_cursor own = tdc;
            own.next = MIN(first + BLOCK_THREAD % WARP_THREADS, tdc.end);
            own.end = MIN(own.next + 1, tdc.end);
            const uint32_t word = own.next < own.end ? trb3_word(*own.next, own.is_swapped) : 0;
            own.epoch_word = warp_latest(word >> 29 == TRB3_EPOCH ? word : 0, &epoch_word);
            if (trb3_next(&own, &hit) && hit.channel && (hit.is_rising || tables->uses_widths)) {
                const unsigned channel = channel_of(source.channels, hit.channel);
                const int32_t after_ps =
                    trb3_after_ps(hit, reference.ticks, tables->channel[channel % CHANNELS_MAX].fine);
                const struct raw_edge edge = {trb3_fine_of_ps(after_ps - origin_ps), hit.channel,
                                              !hit.is_rising};
                add_edge(tables, scratch, &slice, channel, edge);
            }
            damage |= own.damage;
        }
        damage = warp_or(damage);
        if (BLOCK_THREAD % WARP_THREADS == 0)
            note_damage(tables, scratch, &slice, damage);
    }
}

BLOCK_FN void decode_listed(const struct raw_tables *tables, struct raw_scratch *scratch)
{
    FOR_WARPS(index, scratch->order.slice_count)
    {
        const struct raw_slice slice = scratch->slice[index];
        FOR_WARP_THREADS(i, (unsigned)slice.word_count / LISTED_WORDS)
        {
            const struct raw_edge edge = edge_of_listed(&scratch->staged[slice.staged_at + i * LISTED_WORDS]);
            add_edge(tables, scratch, &slice, channel_of(tables->source[slice.source].channels, edge.channel),
                     edge);
        }
    }
}

/* Takes scratch->order, and ends with a block_sync(). */
BLOCK_FN void raw_decode(const struct raw_tables *tables, struct raw_scratch *scratch,
                         const struct raw_job *job, const uint32_t *payloads)
{
    FOR_THREADS(quad, howmany(scratch->order.slice_count * (unsigned)SLICE_WORDS, (unsigned)QUAD_WORDS))
    fetch_quad(scratch->staged + quad * QUAD_WORDS, (const uint32_t *)job->slice + quad * QUAD_WORDS);
    FOR_THREADS(i, sizeof(scratch->made) / sizeof(uint32_t))
    ((uint32_t *)&scratch->made)[i] = 0;
    await_quads();
    FOR_WARPS(index, scratch->order.slice_count)
    {
        const struct raw_slice slice = scratch->slice[index];
        const unsigned before = slice.first_word % QUAD_WORDS;
        FOR_WARP_THREADS(quad, howmany(before + slice.word_count, (unsigned)QUAD_WORDS))
        fetch_quad(scratch->staged + slice.staged_at - before + quad * QUAD_WORDS,
                   payloads + slice.first_word - before + quad * QUAD_WORDS);
    }
    await_quads();
    if (tables->input == INPUT_TEL62)
        decode_tel62(tables, scratch);
    else if (tables->input == INPUT_TRB3)
        decode_trb3(tables, scratch);
    else
        decode_listed(tables, scratch);
    block_sync();
}

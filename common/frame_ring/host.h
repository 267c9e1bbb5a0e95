/* The host's writer and reader of a frame ring's events, inline for the poll loops. */
#pragma once

#include "common/frame_ring/frame_ring.h"

#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* An ordinary store first fetches its line, and one that the GPU is polling takes 500 ns to get. */
static inline void write_line(uint32_t *restrict to, const uint32_t *restrict from, uint32_t tag)
{
#if defined(__SSE2__) && !defined(THREAD_SANITIZER)
    for (size_t i = 0; i < CACHE_LINE_BYTES / sizeof(__m128i); i++)
        _mm_stream_si128((__m128i *)to + i, ((const __m128i *)from)[i] | _mm_set1_epi32(tag));
#else
    for (int i = 0; i < LINE_WORDS; i++)
        to[i] = from[i] | tag;
#endif
}

/* Must come between writing events and storing cells_written. */
static inline void frame_ring_finish_writes(void)
{
#ifdef __SSE2__
    _mm_sfence(); /* a release store does not order streaming ones */
#endif
}

/* Writes an event from `cell` on, and returns how many cache lines that took. `words` starts on a cache line
 * and has room for whole cells: a word for the header, which this fills in, and then the hits, all with
 * a tag of 0. The GPU may be reading these very lines, so each word is stored once, finished. */
static inline unsigned frame_ring_write(struct frame_ring *frame_ring, uint64_t cell, uint32_t *words,
                                        unsigned hit_count)
{
    words[0] = WORD_OPENS_EVENT | hit_count;

    /* Most events fill two lines, and a branch on each would be mispredicted. The rest of the cell keeps its
     * old words, which would pass for new after TAG_LAPS laps. So each cell is written whole once in
     * every TAG_LAPS - 1. */
    bool refresh = (cell % FRAME_RING_CELLS + cell / FRAME_RING_CELLS) % (TAG_LAPS - 1) == 0;
    unsigned cells = event_cells(hit_count);
    unsigned count = refresh || cells > 1 ? cells * CELL_WORDS : MAX(hit_count + 1, 2 * LINE_WORDS);
    for (unsigned word = 0; word < count; word += LINE_WORDS)
        write_line(&frame_ring->words[word_place(cell, word)], words + word,
                   cell_tag(cell + word / CELL_WORDS));
    return howmany(count, LINE_WORDS);
}

/* Copies the hits at a cell that is written and not yet released, so no tag needs checking. Returns their
 * number, or -1 if no event starts there. */
static inline int frame_ring_read(const struct frame_ring *frame_ring, uint64_t cell,
                                  struct hit hits[EVENT_HITS_MAX])
{
    uint32_t header = frame_ring->words[word_place(cell, 0)];
    if (!(header & WORD_OPENS_EVENT))
        return -1;
    for (unsigned i = 0; i < header_hit_count(header); i++)
        memcpy(&hits[i], &frame_ring->words[word_place(cell, 1 + i)], sizeof(*hits));
    return header_hit_count(header);
}

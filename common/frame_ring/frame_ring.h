/* The frame ring: shared memory that carries one receive queue's events to the finder and the verdicts back.
 * It holds no pointers, so another process can map it. Compiles as C and as CUDA. This folder owns the
 * layout, which is also the card's: host.h and gpu.cuh write and read events.
 *
 * Events lie in a circle of 32-bit words: a header, then the hits. Each event starts a cell and, if it has
 * more than 63 hits, runs on into the next. Every word has a tag that names the lap, so a GPU
 * block that polls its next cell has the event itself after one trip over PCIe, where a doorbell would cost
 * two. Every cell gets one verdict, with the same tag, and is not written again before that.
 *
 * Cells and frames are counted from 0 without end. The intake writes, the pipe judges, the answerer reads. */
#pragma once

#include "common/base/clock.h"
#include "common/event/event.h"
#include "common/physics/menu.h"

#include <stdalign.h>

enum {
    LINE_WORDS = CACHE_LINE_BYTES / sizeof(uint32_t),
    CELL_WORDS = 64,
    EVENT_CELLS_MAX = EVENT_HITS_MAX / CELL_WORDS + 1,
    FRAME_RING_CELLS = 1 << 14, /* 1.6 ms at 10 MHz */
    FRAME_RING_WORDS = FRAME_RING_CELLS * CELL_WORDS,
    FRAME_RING_FRAMES = 1 << 10,
};

#define TAG_SHIFT 28
#define TAG_LAPS 8U
#define TAG_MASK ((TAG_LAPS - 1) << TAG_SHIFT)
#define WORD_OPENS_EVENT (1U << 31) /* marks a header */
#define HEADER_HITS_MASK 0x3fffU

SHARED_FN uint32_t cell_tag(uint64_t cell)
{
    return (uint32_t)(cell / FRAME_RING_CELLS + 1) % TAG_LAPS << TAG_SHIFT;
}

SHARED_FN bool word_has_tag(uint32_t word, uint32_t tag)
{
    return (word & TAG_MASK) == tag;
}

/* Where word `index` of the event at `cell` lies in the circle. Word 0 is the header. */
SHARED_FN size_t word_place(uint64_t cell, unsigned index)
{
    return (cell * CELL_WORDS + index) % FRAME_RING_WORDS;
}

SHARED_FN unsigned header_hit_count(uint32_t header)
{
    return header & HEADER_HITS_MASK;
}

SHARED_FN unsigned event_cells(unsigned hit_count)
{
    return hit_count / CELL_WORDS + 1;
}

/* Every event is judged by two menus, and the answerer picks one a spill. So the other can be replaced at any
 * time, and the finder need not be told where a spill begins. */
enum { MENU_SLOTS = 2 };

/* A verdict: the lines of the first menu, those of the second, then these, then the tag. */
#define VERDICT_RINGS_SHIFT (MENU_SLOTS * MENU_LINES)
#define VERDICT_RINGS_MASK 0x3ffU        /* all ones for an event beyond the finder's limits */
#define VERDICT_UNMAPPED_HITS (1U << 26) /* some hit's channel is not in the geometry */

static_assert(EVENT_HITS_MAX <= HEADER_HITS_MASK && EVENT_RINGS_MAX < VERDICT_RINGS_MASK, "counts fit");

SHARED_FN uint32_t verdict_of(uint32_t lines, const struct event_rings *rings, bool unmapped_hits)
{
    return lines | (rings->has_more ? VERDICT_RINGS_MASK : rings->count) << VERDICT_RINGS_SHIFT |
           (unmapped_hits ? VERDICT_UNMAPPED_HITS : 0);
}

/* What the answerer needs of an event, kept at its first cell. A flawed event travels without its hits. */
struct event_note {
    alignas(4) uint16_t time_fine;
    uint8_t flaw; /* enum event_flaw */
    uint8_t cells;
};

struct frame_record {
    alignas(CACHE_LINE_BYTES) uint64_t first_cell;
    uint32_t cell_count, event_count;
    uint32_t spill, number; /* as in struct frame */
    uint32_t missing_boards;
    bool ends_burst;
    bool shed;      /* its events were not written */
    bool outvoted;  /* most boards sent nothing for it */
    bool uncovered; /* it has an event too long for one primitive to cover */
    int64_t first_arrival_ns, last_arrival_ns, built_ns;
    uint32_t unsound_boards;
    uint32_t doubts_frames; /* so many frames before it may have been judged on unsound data */
};

/* When a cell was seen and when it was judged: the low half of the finder's own clock, in nanoseconds. */
struct cell_times {
    uint32_t seen_ns, judged_ns;
};

/* What the pipe writes besides verdicts. */
enum frame_ring_extras { FRAME_RING_WITH_RINGS = 1, FRAME_RING_WITH_TIMES = 2 };

struct frame_ring {
    uint32_t words[FRAME_RING_WORDS];
    uint32_t verdicts[FRAME_RING_CELLS];
    /* An event's rings fill the slots of all its cells, and run on past the circle's end. */
    struct ring_slot rings[FRAME_RING_CELLS + EVENT_CELLS_MAX - 1];
    struct cell_times times[FRAME_RING_CELLS];
    struct event_note notes[FRAME_RING_CELLS];
    struct frame_record frames[FRAME_RING_FRAMES];

    alignas(2 * CACHE_LINE_BYTES) uint64_t frames_written; /* by the intake, as the next two */
    alignas(2 * CACHE_LINE_BYTES) uint64_t cells_written;
    alignas(2 * CACHE_LINE_BYTES) uint64_t frames_released; /* by the answerer, as the next two */
    uint64_t cells_released;
    alignas(2 * CACHE_LINE_BYTES) uint32_t choked; /* the intake is to shed frames */
};

static_assert(sizeof(struct ring_slot) * HITS_A_RING_ROOM >= CELL_WORDS * sizeof(struct ring),
              "rings_room()");

SHARED_FN struct event_rings *cell_rings(struct frame_ring *frame_ring, uint64_t cell)
{
    return (struct event_rings *)&frame_ring->rings[cell % FRAME_RING_CELLS];
}

/* Stores and loads of the frame ring's counters and verdicts: each load sees what was written before the
 * store. */
#define FRAME_RING_STORE(field, value) __atomic_store_n(&(field), value, __ATOMIC_RELEASE)
#define FRAME_RING_LOAD(field) __atomic_load_n(&(field), __ATOMIC_ACQUIRE)

C_API_BEGIN

/* Maps a new, empty frame ring from a memfd, on huge pages where there are any. */
int frame_ring_open(struct frame_ring **frame_ring);
void frame_ring_close(struct frame_ring *frame_ring);

/* Copies the hits of the event that starts at a cell, while the writer may be overwriting it with the next
 * lap. Returns their number; 0 if no event starts there, or if it is no longer whole. */
unsigned frame_ring_sample(const struct frame_ring *frame_ring, uint64_t cell,
                           struct hit hits[EVENT_HITS_MAX]);

/* For a writer that stopped in mid-frame, and has left cells past cells_written. The GPU may have judged
 * them, or be waiting for the rest of one, so they must not go to other events: this finishes them as blanks.
 */
void frame_ring_mend(struct frame_ring *frame_ring);

C_API_END

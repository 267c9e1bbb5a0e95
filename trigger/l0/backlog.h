/* The answerer's end of one frame ring: which frames wait for an answer, and which cells for a verdict.
 * A frame that is answered at its deadline keeps its cells until the finder has let them go. */
#pragma once

#include "common/frame_ring/frame_ring.h"

struct backlog {
    struct frame_ring *frame_ring;
    uint64_t frames_answered, cells_answered, cells_released;
    uint64_t cells_judged;  /* every cell before this one has its verdict */
    uint64_t frames_hidden; /* offline: the newest, which were written after the answerer's present time */
    const struct frame_record *prefetched;
    bool choked;
};

static inline const struct frame_record *backlog_record(const struct backlog *backlog, uint64_t frame)
{
    return &backlog->frame_ring->frames[frame % FRAME_RING_FRAMES];
}

static inline uint64_t backlog_frames_written(const struct backlog *backlog)
{
    return FRAME_RING_LOAD(backlog->frame_ring->frames_written) - backlog->frames_hidden;
}

/* The frame so many after the oldest one without an answer, or NULL. */
static inline const struct frame_record *backlog_after_oldest(const struct backlog *backlog, unsigned count)
{
    uint64_t frame = backlog->frames_answered + count;
    return frame < backlog_frames_written(backlog) ? backlog_record(backlog, frame) : NULL;
}

static inline const struct frame_record *backlog_oldest(const struct backlog *backlog)
{
    return backlog_after_oldest(backlog, 0);
}

static inline void backlog_pop(struct backlog *backlog)
{
    const struct frame_record *record = backlog_record(backlog, backlog->frames_answered);
    backlog->cells_answered = record->first_cell + record->cell_count;
    FRAME_RING_STORE(backlog->frame_ring->frames_released, ++backlog->frames_answered);
}

/* False while the cell's verdict is still the last lap's. */
static inline bool backlog_verdict(const struct backlog *backlog, uint64_t cell, uint32_t *verdict)
{
    *verdict = FRAME_RING_LOAD(backlog->frame_ring->verdicts[cell % FRAME_RING_CELLS]);
    return (*verdict & TAG_MASK) == cell_tag(cell);
}

/* Whether every cell before `end` has its verdict. */
static inline bool backlog_judged_until(struct backlog *backlog, uint64_t end)
{
    uint64_t cell = backlog->cells_judged;
    for (uint32_t verdict; cell < end && backlog_verdict(backlog, cell, &verdict);)
        cell++;
    backlog->cells_judged = cell;
    return cell >= end;
}

static inline bool backlog_is_judged(struct backlog *backlog, const struct frame_record *record)
{
    return backlog_judged_until(backlog, record->first_cell + record->cell_count);
}

static inline void prefetch_cells(const void *entries, size_t entry_bytes, uint64_t first, uint64_t end)
{
    const size_t line_cells = CACHE_LINE_BYTES / entry_bytes;
    for (uint64_t cell = first - first % line_cells; cell < end; cell += line_cells)
        __builtin_prefetch((const char *)entries + cell % FRAME_RING_CELLS * entry_bytes);
}

/* While one verdict is awaited, fetches the later ones and the notes, which would each cost a miss in turn.
 * The notes only once, as the intake goes on writing their last line. */
static inline void backlog_prefetch(struct backlog *backlog, const struct frame_record *record)
{
    uint64_t end = record->first_cell + record->cell_count;
    if (backlog->prefetched != record)
        prefetch_cells(backlog->frame_ring->notes, sizeof(struct event_note), record->first_cell, end);
    backlog->prefetched = record;
    prefetch_cells(backlog->frame_ring->verdicts, sizeof(uint32_t), backlog->cells_judged, end);
}

/* Hands the cells that are answered and judged back to the intake. Returns how long the oldest work has been
 * waiting: for ever, if its frame has had to be answered without it. */
static inline int64_t backlog_advance(struct backlog *backlog, int64_t now_ns)
{
    if (!backlog_judged_until(backlog, backlog->cells_answered))
        return INT64_MAX;
    if (backlog->cells_released != backlog->cells_answered)
        FRAME_RING_STORE(backlog->frame_ring->cells_released,
                         backlog->cells_released = backlog->cells_answered);

    uint64_t written = backlog_frames_written(backlog);
    for (uint64_t frame = backlog->frames_answered; frame < written; frame++)
        if (!backlog_is_judged(backlog, backlog_record(backlog, frame)))
            return now_ns - backlog_record(backlog, frame)->built_ns;
    return 0;
}

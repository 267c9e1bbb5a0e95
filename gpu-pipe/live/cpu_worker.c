#include "common/frame_ring/host.h"
#include "gpu-pipe/backend/batches.h"
#include "gpu-pipe/live/live.h"

/* Cells are dealt in runs, so that two workers seldom write the same cache line. */
enum { RUN_CELLS = 4, CELLS_A_POLL = 16 };

static uint32_t judge(const struct cpu_worker *worker, uint64_t cell)
{
    struct frame_ring *frame_ring = worker->frame_ring;
    struct hit hits[EVENT_HITS_MAX];
    int count = frame_ring_read(frame_ring, cell, hits);
    if (count < 0)
        return 0;

    unsigned mapped = 0;
    for (int i = 0; i < count; i++)
        mapped += channel_is_in(worker->channels, hits[i].channel);
    struct event_rings own,
        *rings = worker->extras & FRAME_RING_WITH_RINGS ? cell_rings(frame_ring, cell) : &own;
    finder_run_event(worker->finder, hits, count, rings);
    const struct menu *first_menu = FRAME_RING_LOAD(worker->menus[0]),
                      *second_menu = FRAME_RING_LOAD(worker->menus[1]);
    uint32_t lines = menu_lines_of_rings(first_menu, mapped, rings);
    lines |= (second_menu == first_menu ? lines : menu_lines_of_rings(second_menu, mapped, rings))
             << MENU_LINES;
    return verdict_of(lines, rings, mapped < (unsigned)count);
}

bool cpu_worker_poll(void *state)
{
    struct cpu_worker *worker = state;
    struct frame_ring *frame_ring = worker->frame_ring;
    uint64_t written = FRAME_RING_LOAD(frame_ring->cells_written);
    for (unsigned step = 0; step < CELLS_A_POLL; step++, worker->done++) {
        uint64_t run = worker->done / RUN_CELLS * worker->workers + worker->index;
        uint64_t cell = run * RUN_CELLS + worker->done % RUN_CELLS;
        if (cell >= written)
            return step;

        bool timed = worker->extras & FRAME_RING_WITH_TIMES;
        uint32_t seen_ns = timed ? clock_ns() : 0, verdict = judge(worker, cell);
        if (timed)
            frame_ring->times[cell % FRAME_RING_CELLS] = (struct cell_times){seen_ns, clock_ns()};
        FRAME_RING_STORE(frame_ring->verdicts[cell % FRAME_RING_CELLS], verdict | cell_tag(cell));
    }
    return true;
}

/* Compiled once for each set of vector instructions, with CPU_FIND as the function's name. */
#include "gpu-pipe/backend/cpu.h"
#include "gpu-pipe/finders/find.h"

struct crowd_work {
    struct crowd_scratch scratch;
    struct guess_desk desk;
    struct crowd_counts counts;
};

static_assert(sizeof(struct crowd_work) <= sizeof(struct crowd_space), "CROWD_SPACE_BYTES");

static void find_small(int finder, const struct finder_tables *tables, const struct hit *hits,
                       unsigned hit_count, struct event_rings *rings)
{
    struct event_scratch event;
    memcpy(event.hits, hits, hit_count * sizeof(*hits));

    switch (finder) {
#define RUN(id, name, find, scratch, desk)                                           \
    case id: {                                                                       \
        scratch own;                                                                 \
        desk one_desk;                                                               \
        find((struct team){.warps = 1}, tables, &event, &own, &one_desk, hit_count); \
        break;                                                                       \
    }
        FINDERS(RUN)
#ifndef CUSTOM_KERNEL
        CUSTOM_ROW(RUN)
#endif
    default:
        __builtin_unreachable();
    }

    rings->count = event.rings.count;
    rings->has_more = event.rings.has_more;
    for (unsigned i = 0; i < event.rings.count; i++)
        rings->ring[i] = event.rings.ring[i];
}

/* Not inlined, so that the small events' code keeps its registers. */
__attribute__((noinline)) static void find_crowded(int finder, const struct finder_tables *tables,
                                                   const struct hit *hits, unsigned hit_count,
                                                   struct crowd_work *work, struct event_rings *rings)
{
    const struct team alone = {0, 1};
    memcpy(work->scratch.field.key, hits, hit_count * sizeof(*hits));
    if (finder == FINDER_MULTI)
        crowd_find(alone, tables, &work->scratch, &work->counts, &work->desk, hit_count, rings);
    else
        custom_find_crowded(tables, &work->scratch.field, hit_count, rings);
}

bool CPU_FIND(int finder, const struct finder_tables *tables, const struct hit *hits, unsigned hit_count,
              struct crowd_space *space, struct event_rings *rings)
{
    assert(hit_count <= EVENT_HITS_MAX);
    rings->count = 0;
    rings->has_more = true;
    if (hit_count <= find_hits_max(finder, tables))
        find_small(finder, tables, hits, hit_count, rings);
    if (!rings->has_more || !(finder == FINDER_MULTI || (finder == FINDER_CUSTOM && tables->crowd_kernel)))
        return true;
    if (space)
        find_crowded(finder, tables, hits, hit_count, (struct crowd_work *)space, rings);
    return space;
}

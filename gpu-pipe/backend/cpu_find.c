/* Compiled once for each set of vector instructions, with CPU_FIND as the function's name. */
#include "gpu-pipe/backend/cpu.h"
#include "gpu-pipe/finders/find.h"

void CPU_FIND(int finder, const struct finder_tables *tables, const struct hit *hits, unsigned hit_count,
              struct event_rings *rings)
{
    assert(hit_count <= EVENT_HITS_MAX);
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

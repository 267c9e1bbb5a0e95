/* One simulated spill, and what each stage of the trigger made of it. */
#pragma once

#include "formats/mep/l0tp_trigger.h"
#include "fpga-sim/rich/beam.h"

/* The ways of being kept, each a bit of a set: a mask, any mask, the multiplicity trigger, an accept line,
 * and L2 for any reason. */
enum selection {
    SELECTION_MASK0,
    SELECTION_L0 = SELECTION_MASK0 + L0TP_CONTROL_MASK + 1,
    SELECTION_CLASSIC,
    SELECTION_ACCEPT0,
    SELECTION_L2 = SELECTION_ACCEPT0 + MENU_LINES,
    SELECTIONS,
};

struct decision {
    struct l0tp_trigger trigger;
    int64_t time_fine; /* the trigger's, less the offsets that the settings gave its source */
    uint32_t selections;
};

struct outcome {
    uint32_t selections;    /* of all decisions at the particle's time */
    struct event_rings l0;  /* of the event that it was built into */
    union quantities track; /* L2's only candidate, if it was probed; otherwise zeros */
};

/* Starts zeroed but for the first three fields. */
struct record {
    struct particle *particle; /* in time order; room for the spill's */
    struct outcome *outcome;   /* of each */
    int32_t window_fine;       /* an event or a trigger this near to a particle is that particle's */

    size_t particle_count;
    struct decision *decision;
    size_t decision_count, decision_room;
    uint64_t frames, events; /* `events` as the trigger built them */
};

/* The particles in the window about a time. */
struct particle_span {
    size_t first, end;
};

struct particle_span record_near(const struct record *record, int64_t time_fine, int64_t window_fine);

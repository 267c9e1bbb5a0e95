/* One stretch of simulated beam, and what each stage of the trigger made of it. */
#pragma once

#include "formats/mep/l0tp_trigger.h"
#include "fpga-sim/boards/links.h"
#include "fpga-sim/rich/beam.h"

/* The ways of being kept, each a bit of a set: a line of the L0 menu, a mask, any mask, the multiplicity
 * trigger, an accept line, and L2 for any reason. */
enum selection {
    SELECTION_BIT0,
    SELECTION_MASK0 = SELECTION_BIT0 + MENU_LINES,
    SELECTION_L0 = SELECTION_MASK0 + L0TP_CONTROL_MASK + 1,
    SELECTION_CLASSIC,
    SELECTION_ACCEPT0,
    SELECTION_L2 = SELECTION_ACCEPT0 + MENU_LINES,
    SELECTIONS,
};

static inline uint64_t selection_bit(enum selection selection)
{
    return 1ULL << selection;
}

/* A trigger, or one of our primitives, which has only its time and its lines. */
struct decision {
    struct l0tp_trigger trigger;
    int64_t time_fine; /* the trigger's, less the offsets that the settings gave its source */
    uint64_t selections;
};

struct outcome {
    uint64_t selections;    /* of all decisions at the particle's time */
    struct ring_slot l0;    /* the first rings of the event that it was built into */
    union quantities track; /* L2's only candidate, if it was probed; otherwise zeros */
};

/* Starts zeroed but for the first three fields. */
struct record {
    struct particle *particle; /* in time order; room for the stretch's */
    struct outcome *outcome;   /* of each */
    int32_t window_fine;       /* an event or a trigger this near to a particle is that particle's */

    size_t particle_count;
    struct decision *decision;
    size_t decision_count, decision_room;
    uint64_t frames, events, events_unjudged; /* the events as the trigger built them */
    struct link_tally links;
};

/* The particles in the window about a time. */
struct particle_span {
    size_t first, end;
};

static inline struct particle_span record_near(const struct record *record, int64_t time_fine,
                                               int64_t window_fine)
{
    size_t count = record->particle_count,
           first = particle_from(record->particle, 0, count, time_fine - window_fine);
    return (struct particle_span){first,
                                  particle_from(record->particle, first, count, time_fine + window_fine + 1)};
}

struct l0_stage;

/* The settings must outlive it, and have one queue and the CPU back end. The multiplicity trigger is
 * `signal_mask` with the classic source in place of ours. Fails if a mask names a source that has no model.
 * To be closed either way. */
int l0_stage_open(struct l0_stage **opened, const struct settings *settings, unsigned signal_mask);
void l0_stage_close(struct l0_stage *stage);

/* Fills the record anew, with the particles, rings and decisions of a spill of that number. Nothing of the
 * last one bears on it. */
int l0_stage_run(struct l0_stage *stage, const struct beam_config *beam, uint16_t spill,
                 struct record *record);

enum l2_task {
    L2_JUDGE, /* adds L2's selections to the decisions of L0 */
    L2_PROBE, /* reads out every particle in acceptance, whatever L0 made of it, and fills in its `track` */
};

int l2_stage_run(enum l2_task task, const struct settings *settings, const struct beam_config *beam,
                 struct record *record);

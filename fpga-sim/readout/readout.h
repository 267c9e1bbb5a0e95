/* The answer to an L0 trigger: a fragment from each RICH board and each straw board, with all hits in the
 * board's window, and one from the trigger processor. unpack_event() takes them as they are. */
#pragma once

#include "formats/mep/l0tp_trigger.h"
#include "formats/mep/mep.h"
#include "fpga-sim/rich/beam.h"
#include "fpga-sim/straws/response.h"

enum { READOUT_FRAGMENTS_MAX = BOARDS_MAX + STRAW_BOARDS + 1 };

/* A trigger sees no particle that comes later than this after it. */
#define READOUT_HORIZON_FINE ((int64_t)(STRAW_HORIZON_NS / FINE_NS) + 1)

struct readout;

/* For one burst. `settings` must outlive it. The straws' hits depend on the seed and the trigger's time. */
struct readout *readout_open(const struct settings *settings, const struct geometry *geometry, uint64_t seed);
void readout_close(struct readout *readout);

/* Particles come in time order, as from spill_extras' sink. They are held until they are forgotten. */
void readout_add(struct readout *readout, const struct particle *particle);

/* Promises that no trigger will come before that time. */
void readout_forget(struct readout *readout, int64_t time_fine);

/* How far the nearest particle that is held lies from that time; INT64_MAX if there is none. */
int64_t readout_nearest_fine(const struct readout *readout, int64_t time_fine);

/* Answers the burst's next trigger, once the particles up to its horizon have been added. Events are numbered
 * from 0, special triggers included. Returns how many fragments there are; they last until the next call. */
size_t readout_answer(struct readout *readout, const struct l0tp_trigger *trigger,
                      const struct mep_fragment **fragments);

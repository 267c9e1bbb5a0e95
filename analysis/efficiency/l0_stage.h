/* Simulated spills through L0: the boards, the trigger's own data path on the CPU, and two models of the
 * L0TP, one with the masks of the settings and one with the multiplicity trigger. */
#pragma once

#include "analysis/efficiency/record.h"

struct l0_stage;

/* The settings must outlive it, and have one queue and the CPU back end. The multiplicity trigger is
 * `signal_mask` with the classic source in place of ours. Fails if a mask names a source that has no model.
 * To be closed either way. */
int l0_stage_open(struct l0_stage **opened, const struct settings *settings, unsigned signal_mask);
void l0_stage_close(struct l0_stage *stage);

/* Adds a spill's particles, rings and decisions to an empty record. Downscales count on from the last. */
int l0_stage_run(struct l0_stage *stage, const struct beam_config *beam, struct record *record);

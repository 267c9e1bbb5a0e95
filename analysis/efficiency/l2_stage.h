/* A recorded spill through the boards' readout, L1 and L2, on the CPU. */
#pragma once

#include "analysis/efficiency/record.h"

/* Adds L2's selections to the decisions of L0. */
int l2_stage_judge(const struct settings *settings, const struct beam_config *beam, struct record *record);

/* Reads out every particle in acceptance, whatever L0 made of it, and fills in its outcome's `track`. */
int l2_stage_probe(const struct settings *settings, const struct beam_config *beam, struct record *record);

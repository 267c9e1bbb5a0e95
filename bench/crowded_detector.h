/* Detectors like CBM's, for crowded events where no channel map is at hand. */
#pragma once

#include "fpga-sim/rich/rich.h"

/* Those of examples/dense/dense.ini. */
#define CROWD_TYPICAL ((struct crowd_load){45, 290, false})
void crowded_settings(struct finder_settings *settings);

/* CBM's two planes, without the gaps between its tubes. */
void crowded_geometry(struct geometry *geometry);

/* A square with as many pixels as CBM's, times `scale`. */
void crowded_square(struct geometry *geometry, double scale);

/* Decays of pions and muons on their way through the detectors. */
#pragma once

#include "common/base/random.h"
#include "fpga-sim/kaons/decay.h"

/* Gives each track the kinks that it has before the calorimeter. */
void in_flight_draw(const struct apparatus *apparatus, struct random *random, struct decay *decay);

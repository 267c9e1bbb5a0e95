/* The kaon beam: one decay or halo muon at a time, and what the detectors get of it. docs/kaons.md has the
 * model and its limits. */
#pragma once

#include "common/base/random.h"
#include "common/settings/settings.h"
#include "fpga-sim/kaons/file_channel.h"

struct kaon_model {
    struct kaon_settings settings;
    struct apparatus apparatus;
    const struct file_channel *file; /* for DECAY_FILE */
};

struct kaon_model kaon_model_of(const struct settings *settings);

/* A particle of the channel that the settings force, or of the natural mix. Fills all of `decay`. */
void kaon_draw(const struct kaon_model *model, struct random *random, struct decay *decay);

/* What the model leaves out, as sentences, ending with NULL. */
const char *const *kaon_simplifications(const struct settings *settings);

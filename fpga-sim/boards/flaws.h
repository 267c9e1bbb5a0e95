/* What an imperfect detector does to a particle's hits: channels that are early or late, dead or hot. */
#pragma once

#include "fpga-sim/rich/beam.h"
#include "fpga-sim/settings/models.h"

struct flaws {
    const struct board_settings *settings;
    struct random random;
    bool any;
    int32_t earliest_fine; /* of all channels, and never above 0 */
    struct {
        int16_t late_fine;
        bool dead;
    } * channel; /* for free() */
};

/* `simulated` hits have yet to get the geometry's t0_ns. Fails if the settings name what it lacks.
 */
int flaws_open(struct flaws *flaws, const struct model_settings *settings, const struct geometry *geometry,
               bool simulated, bool is_raw);
void flaws_apply(struct flaws *flaws, struct particle *particle);

/* How late channel_offsets_ns makes that channel. */
double flaws_channel_offset_ns(const struct model_settings *settings, unsigned channel);

/* Moves the tubes to where spot_offsets_mm says that they really are. */
void flaws_displace(struct geometry *geometry, const struct board_settings *settings);

/* The [kaons] section of the settings: the simulated beam. */
#pragma once

#include "common/base/value.h"

/* The rings' parametric mix, or decays of kaons. */
enum beam_kind { BEAM_RINGS, BEAM_KAONS };

/* As a setting, DECAY_NONE forces none: the beam is the natural mix. */
#define DECAY_NAMES "mix|pinunu|munu|pipi0|pipipi|pipi0pi0|pi0enu|pi0munu|halo"
enum decay_channel {
    DECAY_NONE,
    DECAY_PI_NU_NU,
    DECAY_MU_NU,
    DECAY_PI_PI0,
    DECAY_PI_PI_PI,
    DECAY_PI_PI0_PI0,
    DECAY_PI0_E_NU,
    DECAY_PI0_MU_NU,
    DECAY_HALO, /* no decay: a muon that comes with the beam */
    DECAY_CHANNELS,
};

struct kaon_settings {
    enum beam_kind beam;
    enum decay_channel decay;
    double forced_share, halo_share;
    double beam_spread, beam_divergence_mrad;
};

extern const struct value_spec kaon_settings_table[];

static inline bool beam_has_kaons(const struct kaon_settings *settings)
{
    return settings->beam == BEAM_KAONS || settings->decay;
}

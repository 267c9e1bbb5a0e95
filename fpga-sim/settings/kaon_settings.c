#include "fpga-sim/settings/kaon_settings.h"

#define AT(field) offsetof(struct kaon_settings, field)

const struct value_spec kaon_settings_table[] = {
    {"beam", VALUE_CHOICE, AT(beam), "rings|kaons", "rings",
     "what is simulated: a mix of rings, or kaon decays", 0, 0},
    {"decay", VALUE_CHOICE, AT(decay), DECAY_NAMES, "mix", "forces this channel, and with it the kaon beam",
     0, 0},
    {"forced_share", VALUE_NUMBER, AT(forced_share), "SHARE", "1", "of the particles; the others are the mix",
     0, 1},
    {"halo_share", VALUE_NUMBER, AT(halo_share), "SHARE", "0.3", "of the mix that is halo muons", 0, 1},
    {"beam_spread", VALUE_NUMBER, AT(beam_spread), "SHARE", "0.01", "rms of the kaons' momentum", 0, 0.1},
    {"beam_divergence_mrad", VALUE_NUMBER, AT(beam_divergence_mrad), "MRAD", "0.1",
     "rms of their slope, in x and in y", 0, 10},
    {0},
};

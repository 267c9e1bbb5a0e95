/* A study's counts as figures with statistical errors. One that the events do not support is NaN. */
#pragma once

#include "analysis/efficiency/study.h"

struct figure {
    double value, error;
};

/* The error is half of Wilson's 68% interval, so it is not 0 when all or none pass. */
struct figure figure_share(uint64_t part, uint64_t whole);

static inline struct figure figure_kept(const struct sample *sample, enum selection selection)
{
    return figure_share(sample->kept[selection], sample->count);
}

/* The rate that `count` stands for, over the time simulated in the natural mix. */
struct figure figure_rate_hz(const struct study *study, uint64_t count);

/* How often the selection fired in the natural mix, whatever the cause. */
uint64_t figure_fired(const struct study *study, enum selection selection);

/* The signal mask's rate over the multiplicity trigger's. */
struct figure figure_rate_ratio(const struct study *study);

/* The share of L0's triggers that fits the readout's budget: 1 unless that is exceeded. */
double figure_live_share(const struct study *study);

/* Of the signal that the selection keeps when isolated, the share that it loses at the full rate. NaN where
 * it keeps too little to tell, or gains more by chance coincidences than it loses. */
struct figure figure_random_veto(const struct study *study, enum selection selection);

/* The median, and half of the interval that holds the central 68.3%: a Gaussian's mean and sigma. */
struct figure figure_peak_gev2(const struct mass2_spectrum *spectrum);
struct figure figure_width_gev2(const struct mass2_spectrum *spectrum);

/* Muons with a track, divided by those of them that are taken for pions. If none is, it divides by 1. */
struct figure figure_muon_suppression(const struct study *study);

/* "bit5", "mask1", "l0", "accept0"; valid until the next call. */
const char *selection_name(enum selection selection);

/* Its text in the settings, or a description if it has none; NULL for one that is not in use. */
const char *selection_text(const struct study *study, enum selection selection);

bool study_has_accept_lines(const struct study *study);

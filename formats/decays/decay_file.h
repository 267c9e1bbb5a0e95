/* A generator's decays of a K+, as HepMC3 text or as a CSV of four-momenta. docs/efficiency.md has both. */
#pragma once

#include "common/base/error.h"

#include <stdio.h>

enum { PDG_KAON_PLUS = 321, LISTED_PARTICLES_MAX = 64 };
#define LISTED_GEV_MAX 1e9

/* In any one frame: the final particles, and the kaon if the file has it. All numbers are finite. */
struct listed_decay {
    unsigned long line; /* where it begins */
    double weight;      /* 1 if the file has none */
    unsigned count;
    struct listed_particle {
        int32_t pdg_id;
        double x_gev, y_gev, z_gev, energy_gev;
    } particle[LISTED_PARTICLES_MAX];
};

struct decay_sink {
    int (*take)(const struct listed_decay *decay, void *state); /* 0, or -errno with a message */
    void *state;
};

/* Tells the format by the first bytes, and gives the sink each decay, until that fails. Every error names the
 * file and, where there is one, the line. */
int decay_file_read(const char *path, struct decay_sink sink);

/* For that: the two formats, and what they call for each decay. */
int hepmc3_read(FILE *file, const char *name, struct decay_sink sink);
int decays_csv_read(FILE *file, const char *name, struct decay_sink sink);

static inline int decay_sink_take(struct decay_sink sink, const char *name, const struct listed_decay *decay)
{
    int status = sink.take(decay, sink.state);
    return status ? FAIL(-status, "%s:%lu: %s", name, decay->line, error_message()) : 0;
}

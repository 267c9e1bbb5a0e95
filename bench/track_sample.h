/* Simulated straw events with their truth, and how well a tracker did on them. docs/tracks.md has the
 * definitions. */
#pragma once

#include "fpga-sim/straws/response.h"
#include "gpu-pipe/backend/batches.h"

/* What fires the trigger. The first two have all their tracks in the acceptance. */
#define TRACK_LOAD_NAMES "single|three|beam"
enum track_load { LOAD_SINGLE, LOAD_THREE, LOAD_BEAM, TRACK_LOADS };

enum { TRUE_TRACKS_MAX = 24 };

/* The particles near enough in time for a track to match: first the `sought` ones, then any others. */
struct track_truth {
    unsigned sought, count;
    struct track track[TRUE_TRACKS_MAX];
};

struct track_sample {
    struct event_batch batch;
    struct track_truth *truth;
};

struct track_recipe {
    enum track_load load;
    double pile_up_hz;
    size_t events;
    uint64_t seed;
};

/* Fails if these settings hardly give such events. To be freed either way. */
int track_sample_simulate(struct track_sample *sample, const struct settings *settings,
                          struct track_recipe recipe);
void track_sample_free(struct track_sample *sample);

/* Starts as {0}. */
struct track_score {
    uint64_t events, flagged;
    uint64_t sought_events, whole_events; /* with a sought particle; and with all of them found */
    uint64_t sought, found;
    uint64_t tracks, ghosts;
    double momentum_error2, slope_error2, time_error2_ns2; /* summed over those found */
};

void track_score_event(struct track_score *score, const struct track_truth *truth,
                       const struct event_tracks *tracks);

/* True if the flaws, the counts and every bit of the tracks are the same. */
bool tracks_are_equal(const struct event_tracks *a, const struct event_tracks *b);

/* `tracks` are those of the distinct events, repeated to `events`. Fails unless each equals what the CPU
 * finds in that event alone. */
int tracks_check(const struct tracker *tracker, const struct event_batch *distinct,
                 const struct event_tracks *tracks, size_t events);

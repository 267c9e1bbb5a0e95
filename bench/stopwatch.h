/* Times a finder on simulated events, from its own memory to its own memory, and checks what it gave. */
#pragma once

#include "analysis/rings/score.h"
#include "fpga-sim/rich/rich.h"
#include "gpu-pipe/backend/batches.h"

enum { ENGINES_MAX = 3 };

struct engine {
    enum backend backend;
    unsigned threads;
};

/* One core, all cores and the GPU, as far as there are any and `asked` allows. The fastest is last. */
struct engines {
    size_t count;
    struct engine engine[ENGINES_MAX];
};

int engines_choose(struct engines *engines, enum backend asked);

/* Distinct events with their truth. A larger batch repeats them. */
struct sample {
    struct event_batch batch;
    struct ring *true_rings; /* end to end, as the hits */
    size_t *first_ring;
};

/* Keeps only events of at least `hits_min` hits, and fails if the detector hardly gives any. To be freed
 * either way. */
int sample_simulate(struct sample *sample, struct rich_model *model, struct rich_load load, unsigned hits_min,
                    size_t events);
void sample_simulate_crowds(struct sample *sample, struct rich_model *model, struct crowd_load load,
                            size_t events);
void sample_free(struct sample *sample);

/* Fills a block of repeated_bytes() with a batch of `events`, by repeating the distinct ones. */
size_t repeated_bytes(const struct event_batch *distinct, size_t events);
struct event_batch repeated_in(void *block, const struct event_batch *distinct, size_t events);

struct trial {
    size_t events, batch_events; /* the finder gets so many events, in batches of so many */
    double repeat_ns;            /* it is repeated until this much time has gone, and the fastest counts */
    struct score *score;         /* if not NULL, gets the rings against the truth */
};

/* Fails if the finder leaves a result unwritten, or disagrees with finder_run_event(). */
int stopwatch_run(struct finder *finder, const struct sample *sample, struct trial trial,
                  double *ns_per_event);

#include "bench/chain/pace.h"

#include "formats/wire/board.h"
#include "fpga-sim/rich/rich.h"
#include "fpga-sim/settings/models.h"
#include "gpu-pipe/backend/batches.h"
#include "rt-config/thread.h"

#include <time.h>

enum { SAMPLE_EVENTS = 500, OTHER_THREADS = 3 /* listen, tx and housekeeping */ };

/* The share of the finder's cores to use. The rest is for heavier events, and for other programs. */
static const double load = 0.15;

/* On a shared core the scheduler stalls a thread for tens of milliseconds, and on one of its own for one or
 * two. These speeds stretch the deadline past that. */
static const double speed_on_shared_cores = 0.002, speed_on_own_cores = 0.05;

/* Events a second for one queue. Its core can take twice that, but then catches up slowly after a stall. */
static const double queue_hz = 5e6, raw_queue_hz = 2.5e6;

/* Crowds come from many boards, whose packets load the cores at almost any rate. More queues would leave each
 * too few of the GPU's blocks for a frame's events. */
static const double crowd_queue_hz = 25e3;
enum { CROWD_QUEUES_MAX = 4 };

void pace_add_queues(struct settings *settings, double rate_hz)
{
    struct network_settings *network = &settings->network;
    double each_hz = settings_input(settings) == INPUT_BOARDS ? queue_hz : raw_queue_hz;
    int queues_max = QUEUES_MAX;
    if (models_of(settings)->kaons.beam == BEAM_CROWD) {
        each_hz = crowd_queue_hz;
        queues_max = CROWD_QUEUES_MAX;
    }
    /* Each queue takes a core at either end. */
    for (int queues = 1 << network->queues_log2; rate_hz > queues * each_hz && queues < queues_max &&
                                                 4 * queues + OTHER_THREADS <= (int)usable_cores();
         queues *= 2)
        network->queues_log2++;
}

static double seconds_an_event(const struct finder *finder, struct rich_model *model,
                               const struct settings *settings)
{
    struct hit hits[EVENT_HITS_MAX];
    struct event_rings rings;
    const struct kaon_settings *beam = &models_of(settings)->kaons;
    const struct crowd_load crowd = {beam->crowd_rings, settings->finder.stray_hits, false};
    int64_t start_ns = clock_thread_ns();
    for (int i = 0; i < SAMPLE_EVENTS; i++)
        finder_run_event(finder, hits,
                         beam->beam == BEAM_CROWD ? rich_crowd(model, crowd, hits, &rings)
                                                  : rich_event(model, RICH_TYPICAL, hits, NULL),
                         &rings);
    return (double)(clock_thread_ns() - start_ns) / NS_PER_S / SAMPLE_EVENTS;
}

int pace_pick(double *speed, double rate_hz, const struct settings *settings, const struct geometry *geometry,
              int further_threads)
{
    struct finder *finder;
    int status = finder_open(&finder, &settings->finder, geometry, 1);
    if (status)
        return status;
    struct rich_model *model = rich_open(geometry, &settings->finder, 1);
    double event_s = seconds_an_event(finder, model, settings);
    rich_close(model);
    finder_close(finder);

    int spare_cores =
        (int)usable_cores() - OTHER_THREADS - further_threads - (2 << settings->network.queues_log2);
    double workers =
        MIN(MAX(spare_cores, 1), settings->trigger.workers ? (int)settings->trigger.workers : INT_MAX);
    double most = MIN(load * workers / (event_s * rate_hz),
                      spare_cores > 0 ? speed_on_own_cores : speed_on_shared_cores);

    /* Round down to one significant digit, which reads better. */
    double unit = pow(10, floor(log10(most)));
    *speed = floor(most / unit + 1e-9) * unit;
    return 0;
}

/* The flags that say what the boards see, and the spill that they describe.  */
#pragma once

#include "common/base/error.h"
#include "common/settings/settings.h"
#include "fpga-sim/boards/spill.h"

struct traffic_options {
    char from[VALUE_TEXT_BYTES];
    double rate_hz, stray_hits;
    uint64_t events, seed;
    bool is_crowded; /* no flag: traffic_settle() sets it */
};

/* Rows for a command whose options begin with a struct traffic_options. */
#define TRAFFIC_AT(field) offsetof(struct traffic_options, field)
// clang-format off
#define TRAFFIC_FLAGS(events_help)                                                                          \
    {"from", VALUE_PATH, TRAFFIC_AT(from), "INPUT", NULL,                                                   \
     "events to send, repeated as needed: any input of 'rings' (default: simulated)", 0, 0},                \
    {"events", VALUE_COUNT, TRAFFIC_AT(events), "N", NULL, events_help, 1, 1e11},                           \
    {"rate", VALUE_RATE, TRAFFIC_AT(rate_hz), "RATE", NULL,                                                 \
     "events a second (default: 10MHz, or 100kHz with beam = crowd)", 1e3, 150e6},                          \
    {"seed", VALUE_COUNT, TRAFFIC_AT(seed), "N", "1", "the same seed gives the same traffic", 0, 1e15},     \
    {"stray_hits", VALUE_NUMBER, TRAFFIC_AT(stray_hits), "N", "1", "mean in a simulated event", 0, 100}
// clang-format on

/* Such a command's `settle`: gives its options the defaults that depend on the beam. */
void traffic_settle(void *options, const struct settings *settings);

/* The settings that such a command offers as flags. */
#define TRAFFIC_SETTING_FLAGS "beam", "decay"

/* Generates one spill of `events`; 0 means as many as options->from holds. */
int traffic_generate_with(const struct traffic_options *options, uint64_t events,
                          const struct settings *settings, const struct geometry *geometry,
                          const struct spill_sinks *sinks, struct spill_extras *extras,
                          struct spill_tally *tally);

static inline int traffic_generate(const struct traffic_options *options, uint64_t events,
                                   const struct settings *settings, const struct geometry *geometry,
                                   const struct spill_sinks *sinks, struct spill_tally *tally)
{
    return traffic_generate_with(options, events, settings, geometry, sinks, &(struct spill_extras){0},
                                 tally);
}

/* Whether another spill can be generated: not from a pipe, which is read once. */
bool traffic_can_go_on(const struct traffic_options *options);

/* options->events, or else the default of the commands that make files. */
#define TRAFFIC_FILE_EVENTS_HELP "in a spill (default: 100000, 1000 crowds, or all of --from)"
static inline uint64_t traffic_file_events(const struct traffic_options *options)
{
    return options->events || options->from[0] ? options->events : options->is_crowded ? 1000 : 100000;
}

/* A spill that is sent live is held in memory, so a long one is made of equal laps. */
static inline uint64_t boards_lap_events_max(const struct traffic_options *traffic)
{
    enum { LAP_EVENTS_MAX = 1000000, LAP_CROWDS_MAX = 10000, LAP_FRAMES_MAX = 1 << 20 };
    return MIN(traffic->is_crowded ? LAP_CROWDS_MAX : LAP_EVENTS_MAX,
               traffic->rate_hz * LAP_FRAMES_MAX * FRAME_NS / NS_PER_S);
}

static inline uint64_t boards_live_laps(const struct traffic_options *traffic)
{
    return MAX(howmany(traffic_file_events(traffic), boards_lap_events_max(traffic)), 1);
}

/* How many may simulate. A live sender may share its host with a trigger, whose cores it must leave alone. */
unsigned traffic_threads(bool is_live);

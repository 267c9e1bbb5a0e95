/* The boards' MEPs for a burst: its particles are simulated from their seed, and each L0 trigger is answered.
 */
#pragma once

#include "fpga-sim/traffic/traffic.h"
#include "fpga-sim/traffic/triggers.h"

/* Gets each MEP, with the time in the burst of the trigger that it left after; other than 0 ends the work. */
typedef int timed_mep_sink(void *context, const uint8_t *packet, size_t length, int64_t time_ns);

/* Starts zeroed but for the first group. */
struct answers {
    const struct settings *settings;
    const struct geometry *geometry;
    const struct traffic_options *traffic;
    unsigned mep_events;
    bool as_live; /* a long burst is made of equal laps, as `sim boards --port` sends it */
    timed_mep_sink *sink;
    void *context;
    unsigned threads; /* that simulate particles; 0 is 1 */

    uint64_t bursts, frames, triggers, special_triggers; /* so far */
};

/* Sends the burst that triggers_begin_burst() has begun. Fails if most of its triggers have no particle near,
 * as when they were made from another seed. Ctrl-C ends it in good order. */
int answers_send_burst(struct answers *answers, struct triggers *triggers);

/* One burst, in which events trigger at that rate. */
int answers_send_at_rate(struct answers *answers, double trigger_rate_hz);

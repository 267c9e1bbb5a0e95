/* One spill of board traffic, with the truth about it: which particles a receiver will build as one event. */
#pragma once

#include "fpga-sim/boards/links.h"

/* sent = events on the wire + empty + merged. A merged particle counts in the frame of the event that it
 * joins. Faults are not counted here, nor particles that board offsets cut in two. */
struct spill_tally {
    uint64_t sent, empty, merged;
};

struct spill_sinks {
    packet_sink *packet;
    /* Each may be NULL. Events are numbered as they will be built; a frame is tallied before its packets
     * come. */
    void (*rings)(void *context, uint64_t event, const struct rich_truth *truth);
    void (*frame)(void *context, const struct spill_tally *so_far);
    void *context;
};

/* For those who model more than one spill's board stream. The sinks get spill_sinks' context. */
struct spill_extras {
    uint16_t number;
    garbled_sink *garbled;   /* may be NULL, as in struct links_config */
    packet_sink *mtp;        /* the other sources' primitives; NULL makes none */
    struct link_tally links; /* is added to */
    uint64_t frames;         /* goes up by one before each frame's packets come */

    /* Gets every particle in time order, even one without a hit, before its frame is sent; may be NULL. */
    void (*particle)(void *context, const struct particle *particle);
    unsigned threads; /* for traffic_generate_with(), as in struct beam_config */
};

/* Applies the settings' [boards] and [faults]. */
int spill_generate(const struct beam_config *beam, const struct settings *settings,
                   const struct spill_sinks *sinks, struct spill_extras *extras, struct spill_tally *tally);

/* The boards' links: their line rate, their buffers, and the faults that are injected on them. */
#pragma once

#include "fpga-sim/boards/boards.h"
#include "fpga-sim/settings/models.h"

/* A packet meets one fault at most. A damaged frame lacks a packet; docs/models.md has the rest. */
#define LINK_COUNTERS(X)     \
    X(packets_made)          \
    X(packets_overflowed)    \
    X(packets_link_down)     \
    X(packets_lost)          \
    X(packets_lost_in_burst) \
    X(packets_flipped)       \
    X(packets_duplicated)    \
    X(packets_reordered)     \
    X(frames_damaged)

struct link_tally {
#define LINK_FIELD(name) uint64_t name;
    LINK_COUNTERS(LINK_FIELD)
};

/* As packet_sink, for a payload of which that bit is to be flipped once it has its checksum. */
typedef int garbled_sink(void *context, const uint8_t *payload, size_t length, unsigned bit);

struct links_config {
    const struct model_settings *settings;
    uint64_t frames; /* of the spill */
    uint16_t spill;
    packet_sink *sink;
    garbled_sink *garbled; /* NULL drops those packets, as a NIC would */
    void *context;
    struct link_tally *tally; /* is added to */
};

struct links;

struct links *links_open(const struct links_config *config);
void links_close(struct links *links);

/* A packet_sink, for a packet of the current frame. */
int links_send(void *context, const uint8_t *payload, size_t length);

/* The same for a packet of any format. */
int links_send_from(struct links *links, unsigned board, const uint8_t *payload, size_t length);

/* Ends the current frame: sends the packets that were held until now, or after the spill's last, all. */
int links_end_frame(struct links *links);

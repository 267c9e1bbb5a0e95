/* One MEP, as a sender (a board, or the L0TP) sends it to NA62's PC farm after an L0 trigger. Its payloads
 * are in tel62.h, srb.h and l0tp_record.h. Nothing here allocates. A failure is -EINVAL, with the cause, but
 * not the place, as the message. */
#pragma once

#include "common/base/base.h"

enum {
    MEP_HEADER_BYTES = 8,
    MEP_FRAGMENT_HEADER_BYTES = 8,
    MEP_BYTES_MAX = UINT16_MAX,
    MEP_FRAGMENTS_MAX = UINT8_MAX,
    MEP_EVENT_MASK = 0xffffff,
};

enum { MEP_SOURCE_STRAW = 0x14, MEP_SOURCE_RICH = 0x1c, MEP_SOURCE_L0TP = 0x40 };

/* One sender's part of one event. For the RICH and the straws, the sub-ID is the board's number. */
struct mep_fragment {
    uint32_t event, timestamp;
    const uint8_t *payload; /* in the packet */
    uint16_t length;
    uint8_t source, sub_id;
    bool ends_burst;
};

struct mep {
    uint8_t source, sub_id;
    unsigned fragment_count;
    struct mep_fragment fragment[MEP_FRAGMENTS_MAX];
};

/* As the packet's header states them. */
size_t mep_length(const uint8_t header[MEP_HEADER_BYTES]);
uint32_t mep_first_event(const uint8_t header[MEP_HEADER_BYTES]);

/* Checks a packet as the farm does, and lists its fragments. */
int mep_decode(const uint8_t *packet, size_t length, struct mep *mep);

/* Adds a fragment to a packet of `length` bytes, or with 0 begins one, and returns the new length. The
 * fragment must fit, be of the same sender as those before it, and have the next number. */
size_t mep_append(uint8_t *packet, size_t length, const struct mep_fragment *fragment);

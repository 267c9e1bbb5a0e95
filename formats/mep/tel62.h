/* The payload of a TEL62 board's fragment, format 1, as the RICH sends it. */
#pragma once

#include "formats/mep/edges.h"

/* The clock periods that the RICH reads, counted from the trigger's. */
enum { TEL62_FIRST_SLOT = -2, TEL62_SLOTS = 5 };

struct board_event {
    bool special; /* start or end of burst and the like: no physics, and no edges */
    bool errors;  /* the board reported one */
    unsigned edge_count;
    struct edge edge[MEP_BYTES_MAX / sizeof(uint32_t)]; /* the leading ones */
};

/* Takes any bytes. A failure is -EINVAL, with the cause as the message. */
int tel62_decode(const struct mep_fragment *fragment, struct board_event *event);

/* Writes at most 4 * (5 + 4 * TEL62_SLOTS + edge_count) bytes, and returns their number. */
size_t tel62_encode(uint8_t *payload, const struct board_readout *readout);

/* The payload of a straw readout board's fragment. */
#pragma once

#include "common/settings/straw_settings.h"
#include "common/straws/straws.h"
#include "formats/mep/edges.h"

enum { SRB_SLOT_EDGES = 255 }; /* all that one clock period can count */

/* The leading edges of an event's boards, by readout channel. Their times are the starts of their steps, less
 * the T0, after the trigger's timestamp. */
struct srb_hits {
    bool special, errors; /* of the last board, as in struct board_event */
    unsigned count;       /* past STRAW_HITS_MAX, no more are added */
    struct straw_hit hit[STRAW_HITS_MAX + STRAW_PERIODS * SRB_SLOT_EDGES];
};

/* The timestamp of the trigger that a fragment of any source answers. Takes any bytes. */
uint32_t srb_trigger_timestamp(const struct mep_fragment *fragment, const struct straw_timing *timing);

/* Adds the hits of a board below STRAW_BOARDS. Takes any bytes. A failure is -EINVAL, with the cause as the
 * message. */
int srb_decode(const struct mep_fragment *fragment, const struct straw_timing *timing, struct srb_hits *hits);

/* Writes at most 26 + 2 * edge_count bytes, and returns their number. Edges that a slot cannot count are left
 * out, and its last one is marked as an error. `readout` has the trigger's timestamp, and edges as the board
 * stamps them, T0 included. */
size_t srb_encode(uint8_t *payload, const struct board_readout *readout, const struct straw_timing *timing);

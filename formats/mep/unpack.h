/* From one event's MEP fragments to the software levels' input. */
#pragma once

#include "common/geometry/geometry.h"
#include "formats/mep/level_batch.h"
#include "formats/mep/srb.h"
#include "formats/mep/tel62.h"

enum { UNPACK_RICH_EDGES = 4096 }; /* in all slots: more make an event too large */

/* Starts zeroed, and is then set up. One for each thread; it is too large for a stack. */
struct unpacker {
    const struct geometry *geometry; /* whose masked channels are left out; may be NULL */
    struct straw_timing straw_timing;
    const struct straw_map *straw_map; /* NULL for the built-in one */
    uint64_t error_fragments;          /* in which the board reports an error */
    uint64_t unmapped_straw_hits;      /* on channels that straw_map leaves unconnected */

    struct board_event board;
    struct srb_hits straws;
    struct edge rich[UNPACK_RICH_EDGES];
};

/* What they point to must outlive the unpacker. */
void unpacker_set_up(struct unpacker *unpacker, const struct geometry *geometry,
                     const struct straw_settings *straws);

/* Adds the event to a batch that has room. Takes any bytes, and allocates nothing.
 * The fragments, one at least, come in any order; those of other sources than the RICH, the straws and the
 * L0TP are passed over. `complete` says that no sender's is missing. Without the L0TP's, the trigger is taken
 * for a physics one with no mask, at the time of the most RICH hits in its clock period.
 * Returns 0; or -EINVAL, with the cause as the message, if a fragment is damaged. The event is then added as
 * incomplete. */
int unpack_event(struct unpacker *unpacker, const struct mep_fragment *fragments, size_t fragment_count,
                 bool complete, struct level_batch *batch);

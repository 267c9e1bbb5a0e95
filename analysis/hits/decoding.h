/* A capture's edges as its front end decodes them, in the order in which they were sent, with no geometry. */
#pragma once

#include "common/input/paths.h"
#include "common/settings/settings.h"
#include "formats/raw/edge.h"
#include "formats/wire/fate.h"

struct decoded_edge {
    double time_ns; /* on its source's clock */
    uint32_t source, channel;
    bool is_trailing;
    bool is_reference;   /* a TRB3's channel 0 */
    uint16_t fine_count; /* a TRB3's, as it was sent */
};

struct decoded_counts {
    counter packets[PACKET_FATE_COUNT];
    uint64_t slices, hits, reference_hits, trailing_edges;
    uint64_t hits_untimed;                 /* that a plugin left out */
    uint64_t slices_damaged[DAMAGE_KINDS]; /* by the bit of enum slice_damage */
};

/* `take` returns false to stop. Fails if no packet is of that input. */
int capture_decode(struct paths paths, const struct settings *settings,
                   bool (*take)(void *context, const struct decoded_edge *edge), void *context,
                   struct decoded_counts *counts);

/* Gathers each sender's fragments into MEPs. */
#pragma once

#include "formats/wire/udp.h"
#include "fpga-sim/boards/boards.h"
#include "fpga-sim/readout/readout.h"

/* Starts zeroed but for the first four fields. */
struct packer {
    unsigned mep_events; /* a MEP ends before a multiple of this, or when the next fragment does not fit */
    size_t bytes_max;    /* at most UDP_FRAME_BYTES_MAX */
    packet_sink *sink;   /* gets each MEP */
    void *context;

    size_t length[READOUT_FRAGMENTS_MAX];
    uint8_t packet[READOUT_FRAGMENTS_MAX][UDP_FRAME_BYTES_MAX];
};

/* Takes the events of readout_answer() in turn. The end of burst sends all that is held.
 * Fails for a fragment that no MEP can hold, or as the sink does. */
int packer_add(struct packer *packer, const struct mep_fragment *fragments, size_t count);

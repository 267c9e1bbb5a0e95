/* The datagrams of TRB3 boards: an envelope, subevents of blocks, and a trailer. docs/inputs.md has the
 * layout. */
#pragma once

#include "formats/raw/trb3_words.h"

enum {
    TRB3_ENVELOPE_BYTES = 8,
    TRB3_SUBEVENT_HEADER_BYTES = 16,
    TRB3_TRAILER_BYTES = 32,
    TRB3_ENVELOPE_DECODING = 0x00030062,
    TRB3_SUBEVENT_DECODING = 0x00020001,
    TRB3_TYPE_SHIFT = 4, /* of the trigger's type, in that */
    TRB3_TYPE_END = 0xf, /* ours: it ends the burst */
    TRB3_TRIGGER_BITS = 24,
    TRB3_TICK_PART_BITS = 9, /* a triggered slice's time counts parts of a tick */
    TRB3_TICK_PARTS = 1 << TRB3_TICK_PART_BITS,
    TRB3_STATUS_ADDRESS = 0x5555,
    DIRICH_FIRST_ADDRESS = 0x7000,
    DIRICH_CHANNELS = 32,
};

/* Whether an envelope, an event or a subevent is big-endian, by its second word as it is stored. */
static inline bool trb3_is_swapped(uint32_t decoding)
{
    return decoding >> 24 != 0;
}

/* Puts the envelope before subevents of so many bytes, padding included, and the trailer after them. Returns
 * the datagram's length. */
size_t trb3_enclose(uint8_t *payload, size_t subevents_bytes);

#include "formats/raw/trb3.h"

#include "formats/mep/words.h"
#include "formats/raw/front_end.h"

#include <byteswap.h>
#include <math.h>

enum { HUB_DEPTH_MAX = 4, BROKEN_BIT = 31 };

struct subevent {
    const uint8_t *payload;
    uint16_t address;
    struct slice common; /* what all its slices share */
    struct slices *slices;
};

static uint32_t word_of(const struct subevent *subevent, size_t at)
{
    return trb3_word(word_at(subevent->payload + at), subevent->common.is_swapped);
}

static size_t block_bytes(const struct subevent *subevent, size_t at)
{
    return sizeof(uint32_t) * (1 + (word_of(subevent, at) >> 16));
}

static bool is_filled_by_blocks(const struct subevent *subevent, size_t at, size_t end)
{
    while (at < end)
        at += block_bytes(subevent, at);
    return at == end;
}

/* The trigger system's block has the board's own address, and a hub's is filled by further blocks. Any other
 * is taken for a TDC's. False if there are too many. */
// NOLINTNEXTLINE(misc-no-recursion): to HUB_DEPTH_MAX
static bool add_blocks(struct subevent *subevent, size_t at, size_t end, int depth)
{
    for (size_t next; at < end; at = next) {
        size_t body = at + sizeof(uint32_t);
        next = at + block_bytes(subevent, at);
        uint16_t address = word_of(subevent, at);
        if (address == TRB3_STATUS_ADDRESS || address == subevent->address)
            continue;
        if (body < next && !trb3_is_header(word_of(subevent, body)) && depth < HUB_DEPTH_MAX &&
            is_filled_by_blocks(subevent, body, next)) {
            if (!add_blocks(subevent, body, next, depth + 1))
                return false;
            continue;
        }
        if (subevent->slices->count == DATAGRAM_SLICES_MAX)
            return false;
        struct slice *slice = &subevent->slices->slice[subevent->slices->count++];
        *slice = subevent->common;
        slice->source = address;
        slice->offset = body;
        slice->bytes = next - body;
    }
    return true;
}

/* Every slice from `first` on takes the time of the first reference hit among them. */
static bool time_by_reference(const struct subevent *subevent, unsigned first,
                              const struct input_settings *settings)
{
    enum { LEADING_WORDS = 8 };
    struct slices *slices = subevent->slices;
    struct trb3_hit reference = {0};
    bool found = first == slices->count;
    for (const struct slice *slice = slices->slice + first; !found && slice < slices->slice + slices->count;
         slice++) {
        uint32_t words[LEADING_WORDS];
        memcpy(words, subevent->payload + slice->offset, MIN(slice->bytes, sizeof(words)));
        struct trb3_cursor cursor =
            trb3_start(words, MIN(slice->bytes / sizeof(*words), LEADING_WORDS), slice->is_swapped, 0);
        reference = trb3_find_reference(&cursor);
        found = trb3_goes_on(&cursor);
    }
    for (struct slice *slice = slices->slice + first; found && slice < slices->slice + slices->count;
         slice++) {
        slice->start_ticks =
            reference.ticks * TRB3_TICK_PARTS -
            trb3_early_ps(reference.fine, (struct fine_range){0}) * TRB3_TICK_PARTS / TRB3_TICK_PS;
        slice->span_ticks = ceil(settings->trb3_window_ns * 1000 * TRB3_TICK_PARTS / TRB3_TICK_PS);
    }
    return found;
}

enum packet_fate trb3_slice(const struct settings *settings, const struct udp_datagram *datagram,
                            struct slices *slices)
{
    const uint8_t *payload = datagram->payload;
    if (datagram->length < TRB3_ENVELOPE_BYTES + TRB3_SUBEVENT_HEADER_BYTES + TRB3_TRAILER_BYTES)
        return PACKET_BAD_LENGTH;
    size_t end = datagram->length - TRB3_TRAILER_BYTES;
    if (roundup((size_t)trb3_word(word_at(payload), trb3_is_swapped(word_at(payload + 4))), 8) != end)
        return PACKET_BAD_LENGTH;
    if (memcmp(payload, payload + end, MIN(end, TRB3_TRAILER_BYTES)) != 0)
        return PACKET_BAD_HEADER;

    for (size_t at = TRB3_ENVELOPE_BYTES, bytes; at < end; at += roundup(bytes, 8)) {
        struct subevent subevent = {payload, .common.is_swapped = trb3_is_swapped(word_at(payload + at + 4)),
                                    .slices = slices};
        bytes = word_of(&subevent, at);
        if (bytes < TRB3_SUBEVENT_HEADER_BYTES || bytes > end - at || bytes % sizeof(uint32_t) ||
            !is_filled_by_blocks(&subevent, at + TRB3_SUBEVENT_HEADER_BYTES, at + bytes))
            return PACKET_BAD_HEADER;
        subevent.address = word_of(&subevent, at + 8);
        subevent.common.is_flagged = word_of(&subevent, at + 8) >> BROKEN_BIT;
        subevent.common.ends_burst = bits(word_of(&subevent, at + 4), TRB3_TYPE_SHIFT, 4) == TRB3_TYPE_END;
        subevent.common.sequence = subevent.common.start_ticks = word_of(&subevent, at + 12) >> 8;
        subevent.common.span_ticks = 1;
        unsigned first = slices->count;
        if (!add_blocks(&subevent, at + TRB3_SUBEVENT_HEADER_BYTES, at + bytes, 0))
            return PACKET_OVERSIZE;
        if (settings->input.trb3_triggered && !time_by_reference(&subevent, first, &settings->input))
            return PACKET_BAD_HEADER;
    }
    return PACKET_USED;
}

size_t trb3_enclose(uint8_t *payload, size_t subevents_bytes)
{
    size_t end = TRB3_ENVELOPE_BYTES + subevents_bytes;
    word_put(word_put(payload, bswap_32(end)), bswap_32(TRB3_ENVELOPE_DECODING));
    memset(payload + end, 0, TRB3_TRAILER_BYTES);
    memcpy(payload + end, payload, MIN(end, TRB3_TRAILER_BYTES));
    return end + TRB3_TRAILER_BYTES;
}

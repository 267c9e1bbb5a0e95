#include "pcap-replay/restamp.h"

#include "formats/mep/mep.h"
#include "formats/mep/words.h"
#include "formats/raw/tel62_words.h"
#include "formats/raw/trb3.h"
#include "pcap-replay/rewrite.h"

#include <math.h>
#include <netinet/udp.h>

static void set_word(uint8_t *payload, size_t at, uint32_t word)
{
    checksum_adjust(payload - sizeof(struct udphdr) + offsetof(struct udphdr, check), true, payload + at,
                    &word, sizeof(word));
    word_put(payload + at, word);
}

static uint32_t add_in_bits(uint32_t word, int first, int count, uint32_t amount)
{
    uint32_t mask = ((1U << count) - 1) << first;
    return (word & ~mask) | ((word + (amount << first)) & mask);
}

static bool ends_now(const struct restamp *restamp, bool ended, int64_t end_fine)
{
    bool reaches_end = (uint32_t)((end_fine - SLICE_PHASE_FINE) / FRAME_FINE) != restamp->frame;
    return restamp->end == RESTAMP_KEEP_END ? ended
                                            : restamp->end == RESTAMP_SET_END && (reaches_end || ended);
}

static void move_tdc_words(uint8_t *payload, size_t at, size_t bytes, uint32_t periods)
{
    uint32_t words[UDP_FRAME_BYTES_MAX / sizeof(uint32_t)];
    memcpy(words, payload + at, bytes = MIN(bytes, sizeof(words)));
    for (struct tel62_cursor cursor = tel62_start(words, bytes / sizeof(*words)); tel62_goes_on(&cursor);) {
        size_t i = cursor.at;
        bool opens_slot = i == cursor.header_due && cursor.slots_left && i < cursor.count;
        if (tel62_next(&cursor, 0, &(struct raw_edge){0}) || opens_slot)
            set_word(payload, at + i * sizeof(*words),
                     opens_slot ? add_in_bits(words[i], 0, 16, periods)
                                : add_in_bits(words[i], 0, TEL62_TIME_BITS, periods * 256));
    }
}

static void restamp_tel62(const struct restamp *restamp, uint8_t *payload, size_t length)
{
    const struct input_settings *input = &restamp->settings->input;
    uint32_t periods = restamp->frames * 256, events = restamp->frames * 256 / input->tel62_slots;
    set_word(payload, 0, add_in_bits(word_at(payload), 0, 24, events));
    for (size_t at = MEP_HEADER_BYTES, bytes; at < length; at += bytes) {
        uint32_t head = word_at(payload + at), timestamp = word_at(payload + at + 4);
        bytes = bits(head, 0, 16);
        bool ends =
            ends_now(restamp, head >> 31,
                     (timestamp + (int64_t)input->tel62_first_slot + (int64_t)input->tel62_slots) * 256);
        set_word(payload, at, (add_in_bits(head, 16, 8, events) & INT32_MAX) | (uint32_t)ends << 31);
        set_word(payload, at + 4, timestamp + periods);
        if (restamp->frames % RESTAMP_ROUND_FRAMES)
            move_tdc_words(payload, at + MEP_FRAGMENT_HEADER_BYTES, bytes - MEP_FRAGMENT_HEADER_BYTES,
                           periods);
    }
}

static void restamp_trb3(const struct restamp *restamp, uint8_t *payload, size_t length)
{
    double window_fine = restamp->settings->input.trb3_window_ns / FINE_NS;
    size_t end = length - TRB3_TRAILER_BYTES;
    for (size_t at = TRB3_ENVELOPE_BYTES; at < end;) {
        bool is_swapped = trb3_is_swapped(word_at(payload + at + 4));
        uint32_t decoding = trb3_word(word_at(payload + at + 4), is_swapped),
                 trigger = trb3_word(word_at(payload + at + 12), is_swapped);
        bool ended = bits(decoding, TRB3_TYPE_SHIFT, 4) == TRB3_TYPE_END;
        bool ends = ends_now(restamp, ended, llround(((trigger >> 8) + 1) * window_fine) + SLICE_PHASE_FINE);
        if (ends != ended)
            set_word(
                payload, at + 4,
                trb3_word((decoding & ~0xf0U) | (ends ? TRB3_TYPE_END : 1) << TRB3_TYPE_SHIFT, is_swapped));
        set_word(payload, at + 12,
                 trb3_word(trigger + ((uint32_t)llround(restamp->frames * (FRAME_FINE / window_fine)) << 8),
                           is_swapped));
        at += roundup((size_t)trb3_word(word_at(payload + at), is_swapped), 8);
    }
    for (size_t at = 0; at < MIN(end, TRB3_TRAILER_BYTES); at += sizeof(uint32_t))
        set_word(payload, end + at, word_at(payload + at));
}

void restamp_raw(const struct restamp *restamp, uint8_t *payload, size_t length)
{
    (restamp->settings->input.input == INPUT_TEL62 ? restamp_tel62 : restamp_trb3)(restamp, payload, length);
}

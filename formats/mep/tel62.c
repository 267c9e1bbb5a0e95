#include "formats/mep/tel62.h"

#include "common/base/error.h"
#include "formats/mep/tel62_layout.h"
#include "formats/mep/words.h"

struct words {
    const uint8_t *next;
    size_t left;
};

static bool take_word(struct words *words, uint32_t *word)
{
    if (!words->left)
        return false;
    *word = word_at(words->next);
    *words = (struct words){words->next + sizeof(*word), words->left - 1};
    return true;
}

/* A slot and an error block both start with a word whose top half counts their words, itself included. */
static bool take_block(struct words *words, uint32_t *header, struct words *body)
{
    if (!take_word(words, header) || bits(*header, 16, 16) - 1 > words->left)
        return false;
    *body = (struct words){words->next, bits(*header, 16, 16) - 1};
    *words = (struct words){words->next + body->left * sizeof(*header), words->left - body->left};
    return true;
}

static int decode_slot(struct words *words, unsigned fpga, uint32_t timestamp, struct board_event *event)
{
    uint32_t header, word;
    struct words body;
    if (!take_block(words, &header, &body))
        return FAIL(EINVAL, "a slot of FPGA %u does not fit its fragment", fpga);
    /* The slot states 16 bits of its timestamp; a TDC counts from the last multiple of 2048 periods. */
    int32_t slot_periods = (int16_t)(header - timestamp);
    int32_t origin_fine = (slot_periods - (int32_t)bits(header, 0, 11)) * 256;
    while (take_word(&body, &word)) {
        unsigned type = bits(word, 28, 4);
        if (type < TDC_LEADING || type > TDC_ERROR || (type == TDC_LEADING && fpga >= TDC_FPGAS))
            return FAIL(EINVAL, "0x%08x is no TDC word of FPGA %u", word, fpga);
        event->errors |= type == TDC_ERROR;
        if (type == TDC_LEADING)
            event->edge[event->edge_count++] =
                (struct edge){.channel = fpga * FPGA_CHANNELS + bits(word, 19, 7),
                              .time_fine = origin_fine + (int32_t)bits(word, 0, 19)};
    }
    return 0;
}

static int decode_fpga(struct words *words, uint32_t timestamp, struct board_event *event)
{
    uint32_t header;
    if (!take_word(words, &header))
        return FAIL(EINVAL, "the fragment ends before an FPGA that its header lists");
    unsigned fpga = bits(header, 16, 8);
    for (unsigned slot = 0; slot < bits(header, 0, 8); slot++)
        if (decode_slot(words, fpga, timestamp, event))
            return -EINVAL;
    if (!bits(header, 24, 1))
        return 0;
    event->errors = true;
    return take_block(words, &header, &(struct words){0})
               ? 0
               : FAIL(EINVAL, "the error block of FPGA %u does not fit its fragment", fpga);
}

int tel62_decode(const struct mep_fragment *fragment, struct board_event *event)
{
    struct words words = {fragment->payload, fragment->length / sizeof(uint32_t)};
    uint32_t header;
    if (fragment->length % sizeof(uint32_t) || !take_word(&words, &header))
        return FAIL(EINVAL, "a payload of %d bytes is no TEL62's", fragment->length);
    event->special = bits(header, 15, 1);
    event->errors = false;
    event->edge_count = 0;
    if (event->special)
        return 0;
    if (bits(header, 24, 8) != TEL62_FORMAT)
        return FAIL(EINVAL, "TEL62 format %u; only format %d is read", bits(header, 24, 8), TEL62_FORMAT);
    for (int i = __builtin_popcount(bits(header, 0, TEL62_FPGAS)); i > 0; i--)
        if (decode_fpga(&words, fragment->timestamp, event))
            return -EINVAL;
    return words.left ? FAIL(EINVAL, "%zu words follow the last FPGA", words.left) : 0;
}

static uint8_t *encode_fpga(uint8_t *start, unsigned fpga, const struct board_readout *readout)
{
    uint8_t *end = start + sizeof(uint32_t), *slot = NULL;
    uint32_t slot_count = 0;
    for (const struct edge *edge = readout->edges; edge < readout->edges + readout->edge_count; edge++) {
        if (edge->channel / FPGA_CHANNELS != fpga)
            continue;
        uint32_t time_fine = readout->timestamp * PERIOD_FINE + edge->time_fine;
        uint32_t period = bits(time_fine, 8, 16);
        if (!slot || bits(word_at(slot), 0, 16) != period) {
            end = word_put(slot = end, period);
            slot_count++;
        }
        end = word_put(end, (uint32_t)(edge->trailing ? TDC_TRAILING : TDC_LEADING) << 28 |
                                edge->channel % FPGA_CHANNELS << 19 | bits(time_fine, 0, 19));
        word_put(slot, (end - slot) / sizeof(uint32_t) << 16 | period);
    }
    word_put(start, fpga << 16 | 0xff00 | slot_count);
    return end;
}

size_t tel62_encode(uint8_t *payload, const struct board_readout *readout)
{
    uint32_t fpgas = l0tp_is_special(readout->word) ? 0 : TDC_FPGAS;
    uint8_t *end = word_put(payload, TEL62_FORMAT << 24 | readout->board << 16 |
                                         board_trigger_type(readout->word) << 8 | ((1U << fpgas) - 1));
    for (unsigned fpga = 0; fpga < fpgas; fpga++)
        end = encode_fpga(end, fpga, readout);
    return end - payload;
}

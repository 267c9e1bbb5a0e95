#include "formats/wire/mtp.h"

#include <string.h>

static size_t write_header(uint8_t *payload, const struct mtp_header *header, uint32_t length)
{
    const uint32_t words[] = {
        (header->frame & MTP_FRAME_MASK) | (uint32_t)header->source << 24,
        length | header->count << 16 | (uint32_t)header->sub_id << 24,
    };
    memcpy(payload, words, sizeof(words));
    return length;
}

static size_t write_word(uint8_t *payload, size_t length, uint32_t word)
{
    memcpy(payload + length, &word, sizeof(word));
    return length + sizeof(word);
}

/* Each of these two gives the payload's length. */
static size_t write_words(uint8_t *payload, const struct mtp_header *header, const uint32_t *words)
{
    size_t length = write_word(payload, MTP_HEADER_BYTES, header->frame & MTP_FRAME_MASK);
    memcpy(payload + length, words, 4 * header->count);
    return length + 4 * header->count;
}

static size_t write_shifted_words(uint8_t *payload, const struct mtp_header *header, const uint32_t *words,
                                  int64_t shift_fine)
{
    size_t length = MTP_HEADER_BYTES;
    uint32_t stamped = UINT32_MAX;
    for (unsigned i = 0; i < header->count; i++) {
        assert(!i || (uint16_t)words[i - 1] <= (uint16_t)words[i]);
        uint64_t time_fine = (uint64_t)header->frame * FRAME_FINE + (uint16_t)words[i] + shift_fine;
        uint32_t frame = time_fine / FRAME_FINE & MTP_FRAME_MASK;
        if (frame != stamped)
            length = write_word(payload, length, stamped = frame);
        length = write_word(payload, length, words[i] - (uint16_t)words[i] + (uint16_t)time_fine);
    }
    return length;
}

size_t mtp_encode(uint8_t payload[MTP_BYTES_MAX], const struct mtp_header *header, const uint32_t *words,
                  int64_t shift_fine)
{
    size_t length = !header->count ? MTP_HEADER_BYTES
                    : shift_fine   ? write_shifted_words(payload, header, words, shift_fine)
                                   : write_words(payload, header, words);
    return write_header(payload, header, length);
}

bool mtp_decode(const uint8_t *payload, size_t length, struct mtp_header *header,
                struct primitive primitives[MTP_PRIMITIVES_MAX])
{
    uint32_t lead[2];
    if (length < sizeof(lead) || length % 4)
        return false;
    memcpy(lead, payload, sizeof(lead));
    *header = (struct mtp_header){.frame = lead[0] & MTP_FRAME_MASK,
                                  .source = lead[0] >> 24,
                                  .count = lead[1] >> 16,
                                  .sub_id = lead[1] >> 24};
    if ((lead[1] & 0xffff) != length)
        return false;

    unsigned count = 0;
    uint32_t frame = header->frame;
    for (size_t offset = sizeof(lead); offset < length; offset += 4) {
        uint32_t word;
        memcpy(&word, payload + offset, sizeof(word));
        if (word <= MTP_FRAME_MASK)
            frame = word;
        else if (count == header->count)
            return false;
        else
            primitives[count++] = (struct primitive){.frame = frame, .time_fine = word, .id = word >> 16};
    }
    return count == header->count;
}

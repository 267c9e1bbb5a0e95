#include "formats/mep/mep.h"

#include "common/base/error.h"
#include "formats/mep/words.h"

size_t mep_length(const uint8_t header[MEP_HEADER_BYTES])
{
    return bits(word_at(header + 4), 0, 16);
}

uint32_t mep_first_event(const uint8_t header[MEP_HEADER_BYTES])
{
    return word_at(header) & MEP_EVENT_MASK;
}

int mep_decode(const uint8_t *packet, size_t length, struct mep *mep)
{
    if (length < MEP_HEADER_BYTES || mep_length(packet) != length)
        return FAIL(EINVAL, "not a MEP: its header states a wrong length");
    mep->source = packet[3];
    mep->fragment_count = packet[6];
    mep->sub_id = packet[7];

    size_t at = MEP_HEADER_BYTES;
    for (unsigned i = 0; i < mep->fragment_count; i++) {
        size_t bytes = length - at < MEP_FRAGMENT_HEADER_BYTES ? 0 : bits(word_at(packet + at), 0, 16);
        if (bytes < MEP_FRAGMENT_HEADER_BYTES || bytes > length - at)
            return FAIL(EINVAL, "fragment %u does not fit its MEP", i);
        uint32_t event = (mep_first_event(packet) + i) & MEP_EVENT_MASK;
        if (packet[at + 2] != (uint8_t)event)
            return FAIL(EINVAL, "fragment %u is not numbered as event %u", i, event);
        mep->fragment[i] = (struct mep_fragment){
            .event = event,
            .timestamp = word_at(packet + at + 4),
            .payload = packet + at + MEP_FRAGMENT_HEADER_BYTES,
            .length = bytes - MEP_FRAGMENT_HEADER_BYTES,
            .source = packet[3],
            .sub_id = packet[7],
            .ends_burst = packet[at + 3] >> 7,
        };
        at += bytes;
    }
    return at == length ? 0 : FAIL(EINVAL, "the fragments leave %zu bytes of their MEP unused", length - at);
}

size_t mep_append(uint8_t *packet, size_t length, const struct mep_fragment *fragment)
{
    size_t bytes = MEP_FRAGMENT_HEADER_BYTES + fragment->length, at = MAX(length, MEP_HEADER_BYTES);
    uint32_t count = length ? packet[6] + 1 : 1;
    assert(at + bytes <= MEP_BYTES_MAX && count <= MEP_FRAGMENTS_MAX);
    if (!length)
        word_put(packet, (uint32_t)fragment->source << 24 | (fragment->event & MEP_EVENT_MASK));
    word_put(packet + 4, (uint32_t)fragment->sub_id << 24 | count << 16 | (at + bytes));
    word_put(packet + at, (uint32_t)fragment->ends_burst << 31 | bits(fragment->event, 0, 8) << 16 | bytes);
    memcpy(word_put(packet + at + 4, fragment->timestamp), fragment->payload, fragment->length);
    return at + bytes;
}

/* TEL62 boards whose periodic triggers tile time: each fragment of a MEP is a slice. */
#include "formats/mep/mep.h"
#include "formats/raw/front_end.h"

enum { SPECIAL_TRIGGER = 0x80, TRIGGER_TYPE_AT = 1 };

enum packet_fate tel62_slice(const struct settings *settings, const struct udp_datagram *datagram,
                             struct slices *slices)
{
    struct mep mep;
    if (datagram->length < MEP_HEADER_BYTES || mep_length(datagram->payload) != datagram->length)
        return PACKET_BAD_LENGTH;
    if (mep_decode(datagram->payload, datagram->length, &mep))
        return PACKET_BAD_HEADER;
    if (mep.source != settings->network.source_id)
        return PACKET_UNKNOWN_BOARD;
    int32_t first_slot = (int32_t)settings->input.tel62_first_slot;
    for (const struct mep_fragment *fragment = mep.fragment; fragment < mep.fragment + mep.fragment_count;
         fragment++) {
        if (!fragment->length || fragment->length % sizeof(uint32_t))
            return PACKET_BAD_LENGTH;
        /* A special trigger reads no time, but has a number, and may end the burst. */
        bool is_special = fragment->payload[TRIGGER_TYPE_AT] & SPECIAL_TRIGGER;
        if (is_special && !fragment->ends_burst)
            continue;
        slices->slice[slices->count++] = (struct slice){
            .start_ticks = (uint32_t)(fragment->timestamp + first_slot),
            .span_ticks = is_special ? 0 : settings->input.tel62_slots,
            .offset = fragment->payload - datagram->payload,
            .bytes = is_special ? 0 : fragment->length,
            .source = mep.sub_id,
            .sequence = fragment->event,
            .ends_burst = fragment->ends_burst,
        };
    }
    return PACKET_USED;
}

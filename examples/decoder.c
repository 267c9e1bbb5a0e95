/* Another packet format. These boards send a big-endian datagram to UDP port 7000 for every 20 us:
 *
 *     byte 0     board
 *     byte 1     1 in the spill's last datagram
 *     bytes 2-3  unused
 *     bytes 4-7  number of this slice of 20 us, from 0
 *     then 32 bits a hit: the channel in the top 12, and the time within the slice, in 25 ps, in the rest
 *
 *     cc -O2 -shared -fPIC $(pkg-config --cflags warptrig) decoder.c -o decoder.so
 *     warptrig rings theirs.pcap --plugin decoder.so */
#include <warptrig_plugin.h>

enum { UDP_PORT = 7000, HEADER_BYTES = 8, HIT_BYTES = 4, SLICE_PS = 20000000, TICK_PS = 25, TIME_BITS = 20 };

static uint32_t word_at(const uint8_t *bytes)
{
    return (uint32_t)bytes[0] << 24 | bytes[1] << 16 | bytes[2] << 8 | bytes[3];
}

enum warptrig_decoded warptrig_decode(const struct warptrig_datagram *datagram, struct warptrig_slice *slice)
{
    const uint8_t *payload = datagram->payload;
    size_t length = datagram->length;
    if (datagram->udp_port != UDP_PORT)
        return WARPTRIG_NOT_MINE;
    if (length < HEADER_BYTES || length % HIT_BYTES ||
        length > HEADER_BYTES + WARPTRIG_SLICE_HITS_MAX * HIT_BYTES)
        return WARPTRIG_MALFORMED;

    slice->source = payload[0];
    slice->ends_spill = payload[1];
    slice->start_ps = (int64_t)word_at(payload + 4) * SLICE_PS;
    slice->end_ps = slice->start_ps + SLICE_PS;
    for (size_t at = HEADER_BYTES; at < length; at += HIT_BYTES) {
        uint32_t word = word_at(payload + at);
        slice->hit[slice->hit_count++] = (struct warptrig_slice_hit){
            .time_ps = slice->start_ps + word % (1U << TIME_BITS) * TICK_PS,
            .channel = word >> TIME_BITS,
        };
    }
    return WARPTRIG_DECODED;
}

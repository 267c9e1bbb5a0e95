/* A decoder with state: SRS cards with VMM3 chips. A datagram has a 16-byte header, then records of 6 bytes:
 * hits, and time markers from which each chip's hits count. It covers no set time, and the chips' hits are
 * mixed. So a slice ends where the latest datagram's hits begin, and those wait for the next.
 *
 *     cc -O2 -shared -fPIC $(pkg-config --cflags warptrig) vmm3.c -o vmm3.so
 *     warptrig hits srs.pcapng --plugin vmm3.so */
#include <string.h>
#include <warptrig_plugin.h>

enum {
    UDP_PORT = 6006,
    HEADER_BYTES = 16,
    RECORD_BYTES = 6,
    RECORDS_MAX = 1500,
    CHIPS = 32,
    TICK_PS = 25000,
    RAMP_PS = 60000
};

struct card {
    uint16_t number, sequence;
    int64_t marker_ticks[CHIPS]; /* 0 until the chip's first */
    int64_t end_ps;              /* of the last slice */
    uint32_t waiting_count;
    struct warptrig_slice_hit waiting[WARPTRIG_SLICE_HITS_MAX];
};

const size_t warptrig_state_bytes = sizeof(struct card);

static uint32_t ungray(uint32_t code)
{
    for (int shift = 8; shift; shift /= 2)
        code ^= code >> shift;
    return code;
}

/* Returns the time of the earliest hit. */
static int64_t read_records(struct card *card, const uint8_t *record, size_t count,
                            struct warptrig_slice *slice)
{
    int64_t earliest_ps = INT64_MAX;
    for (; count--; record += RECORD_BYTES) {
        uint32_t a = (uint32_t)record[0] << 24 | record[1] << 16 | record[2] << 8 | record[3],
                 b = record[4] << 8 | record[5];
        uint32_t chip = (b >> 15 ? a >> 22 : b >> 10) % CHIPS;
        if (!(b >> 15)) {
            card->marker_ticks[chip] = (int64_t)a << 10 | b % 1024;
        } else if (!card->marker_ticks[chip]) {
            slice->hits_untimed++;
        } else {
            int overflows = a >> 27 == 31 ? -1 : (int)(a >> 27);
            int64_t time_ps = (card->marker_ticks[chip] + 4096LL * overflows + ungray(a % 4096)) * TICK_PS -
                              b % 256 * RAMP_PS / 255;
            card->waiting[card->waiting_count++] =
                (struct warptrig_slice_hit){time_ps, 64 * chip + (b >> 8) % 64, 0};
            earliest_ps = time_ps < earliest_ps ? time_ps : earliest_ps;
        }
    }
    return earliest_ps;
}

/* Moves the hits before `end_ps` into the slice. */
static void cut_slice(struct card *card, int64_t end_ps, struct warptrig_slice *slice)
{
    uint32_t kept = 0;
    int64_t first_ps = end_ps, last_ps = card->end_ps;
    for (const struct warptrig_slice_hit *hit = card->waiting; hit < card->waiting + card->waiting_count;
         hit++) {
        first_ps = hit->time_ps < first_ps ? hit->time_ps : first_ps;
        last_ps = hit->time_ps < end_ps && hit->time_ps >= last_ps ? hit->time_ps + 1 : last_ps;
        *(hit->time_ps < end_ps ? &slice->hit[slice->hit_count++] : &card->waiting[kept++]) = *hit;
    }
    card->waiting_count = kept;
    if (!slice->hit_count)
        return;
    slice->source = card->number;
    slice->sequence = card->sequence++;
    slice->start_ps = card->end_ps ? card->end_ps : first_ps;
    slice->end_ps = card->end_ps = last_ps;
}

enum warptrig_decoded warptrig_decode(const struct warptrig_datagram *datagram, struct warptrig_slice *slice)
{
    struct card *card = datagram->state;
    int64_t end_ps = INT64_MAX;
    if (datagram->payload) {
        size_t records = (datagram->length - HEADER_BYTES) / RECORD_BYTES;
        if (datagram->udp_port != UDP_PORT || datagram->length < HEADER_BYTES ||
            memcmp(datagram->payload + 4, "VM3", 3) != 0)
            return WARPTRIG_NOT_MINE;
        if (HEADER_BYTES + records * RECORD_BYTES != datagram->length || records > RECORDS_MAX)
            return WARPTRIG_MALFORMED;
        card->number = datagram->payload[7] >> 4;
        end_ps = read_records(card, datagram->payload + HEADER_BYTES, records, slice);
    }
    cut_slice(card, card->waiting_count + RECORDS_MAX > WARPTRIG_SLICE_HITS_MAX ? INT64_MAX : end_ps, slice);
    return WARPTRIG_DECODED;
}

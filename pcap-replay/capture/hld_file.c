/* HADES' .hld: events, each a header and the TRB3 boards' subevents. Every subevent is given as the datagram
 * that it came in, a millisecond for each trigger number. */
#include "common/base/error.h"
#include "formats/raw/trb3.h"
#include "formats/wire/udp.h"
#include "pcap-replay/capture/file_state.h"

#include <pcap/dlt.h>

enum { EVENT_HEADER_BYTES = 32, EVENT_DECODING = 0x00030001, SUBEVENT_BYTES_MAX = 65000, UDP_PORT = 50000 };

int hld_file_begin(struct capture_file *file)
{
    if (file_need(file, EVENT_HEADER_BYTES) <= 0)
        return 0;
    file->big_endian = trb3_is_swapped(file_32(file, 4));
    if (file_32(file, 4) != EVENT_DECODING || file_32(file, 0) < EVENT_HEADER_BYTES)
        return 0;
    file->interface = allocate(file->interface_count = 1, sizeof(*file->interface));
    file->interface->link.type = DLT_EN10MB;
    file->hld.frame = allocate(1, UINT16_MAX);
    return 1;
}

/* Passes over event headers, until a subevent is next. Returns as capture_file_next(). */
static int find_subevent(struct capture_file *file)
{
    while (!file->hld.event_bytes_left) {
        int status = file_need(file, EVENT_HEADER_BYTES);
        if (status <= 0)
            return status;
        size_t bytes = roundup((size_t)file_32(file, 0), 8);
        if (file_32(file, 4) != EVENT_DECODING || bytes < EVENT_HEADER_BYTES || bytes > FILE_RECORD_BYTES_MAX)
            return file_refuse(file, "it is damaged: no event of an .hld file begins here");
        if ((status = file_need(file, bytes)) < 0)
            return status;
        file->at += EVENT_HEADER_BYTES;
        file->hld.event_bytes_left = bytes - EVENT_HEADER_BYTES;
    }
    return 1;
}

int hld_file_next(struct capture_file *file, struct capture_record *record)
{
    struct hld_state *hld = &file->hld;
    int status = find_subevent(file);
    if (status <= 0)
        return status;
    uint32_t header[TRB3_SUBEVENT_HEADER_BYTES / sizeof(uint32_t)] = {0};
    memcpy(header, file_bytes(file), MIN(sizeof(header), hld->event_bytes_left));
    size_t bytes = roundup((size_t)trb3_word(header[0], trb3_is_swapped(header[1])), 8);
    if (bytes < sizeof(header) || bytes > MIN(hld->event_bytes_left, SUBEVENT_BYTES_MAX))
        return file_refuse(file, "it is damaged: a subevent does not fit its event, or a datagram");
    uint8_t *payload = hld->frame + UDP_FRAME_HEADER_BYTES;
    memcpy(payload + TRB3_ENVELOPE_BYTES, file_bytes(file), bytes);
    file->at += bytes;
    hld->event_bytes_left -= bytes;

    uint32_t trigger = trb3_word(header[3], trb3_is_swapped(header[1])) >> 8;
    hld->triggers +=
        file->packets ? (int32_t)((trigger - (uint32_t)hld->triggers) << 8) >> 8 : (int64_t)trigger;
    const struct udp_endpoint end = {.port = UDP_PORT};
    uint32_t length = udp_wrap(hld->frame, &end, &end, trb3_enclose(payload, bytes));
    *record = (struct capture_record){hld->frame, length,
                                      length,     (MAX(hld->triggers, 0) + 1) * HLD_TRIGGER_NS,
                                      true,       .link = file->interface->link};
    return 1;
}

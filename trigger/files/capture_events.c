#include "trigger/files/capture_events.h"

#include "common/base/error.h"
#include "common/geometry/board_t0.h"
#include "formats/mep/mep.h"
#include "pcap-replay/capture/capture.h"
#include "trigger/l0/events/assembler.h"
#include "trigger/l0/events/builder.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { PCAP_RECORD_BYTES = 16 };

struct capture_events {
    struct event_file *file;
    const struct settings *settings;
    struct capture_reader *reader;
    struct assembler *assembler;
    counter fates[PACKET_FATE_COUNT];
    uint64_t meps; /* MEPs seen before any frame, for the error message */
    bool flushed;

    struct builder builder;
    bool building;
    uint32_t spill, frame; /* the latest */
    uint64_t frames, frames_incomplete, frames_missing;
};

int capture_events_open(struct capture_events **events, struct event_file *file,
                        const struct settings *settings)
{
    struct capture_events *opened = *events = allocate(1, sizeof(*opened));
    opened->file = file;
    opened->settings = settings;
    int status = board_t0_check(file->geometry, settings->detector.merge_window_ns);
    if (status || (status = capture_open_all(&opened->reader, file->paths)))
        return status;
    struct assembler_config config = assembler_config_of(settings, file->geometry);
    opened->assembler = assembler_open(&config, opened->fates);
    return 0;
}

void capture_events_close(struct capture_events *events)
{
    if (events && events->assembler) {
        assembler_close(events->assembler);
        capture_close(events->reader);
    }
    free(events);
}

static void start_frame(struct capture_events *events, const struct frame *frame)
{
    if (events->frames++ && frame->spill == events->spill)
        events->frames_missing += frame->number - events->frame - 1;
    events->frames_incomplete += frame_missing_boards(frame) != 0;
    events->spill = frame->spill;
    events->frame = frame->number;
    builder_start(&events->builder, frame, events->settings->detector.merge_window_ns);
    events->building = true;
}

static int fail_without_frames(const struct capture_events *events)
{
    uint64_t cut = capture_counts(events->reader)->fate[CAPTURE_CUT];
    if (cut > capture_counts(events->reader)->udp_datagrams / 2)
        return FAIL(EINVAL,
                    "%s: no packet is usable; %" PRIu64
                    " were cut by the snap length. Capture again with tcpdump -s 0",
                    events->file->path, cut);
    if (events->meps > capture_counts(events->reader)->udp_datagrams / 2)
        return FAIL(
            EINVAL,
            "%s is a capture of MEPs, not of the board stream. 'warptrig trigger --level l1' takes it, "
            "and with '--set accept7=all: -o all.mep' writes its events to a file that is read here",
            events->file->path);
    enum packet_fate worst = PACKET_FOREIGN;
    for (enum packet_fate fate = 0; fate < PACKET_FATE_COUNT; fate++)
        if (PACKET_FATE_IS_LOSS(fate) &&
            (worst == PACKET_FOREIGN ? 0 : events->fates[worst]) < events->fates[fate])
            worst = fate;
    if (worst != PACKET_FOREIGN)
        return FAIL(EINVAL, "%s: no packet is usable; %" PRIu64 " were dropped as %s", events->file->path,
                    (uint64_t)events->fates[worst], packet_fate_name(worst));
    return FAIL(EINVAL,
                "%s: none of its %" PRIu64 " packets is of the board stream, to UDP port %" PRIu64
                " (see 'warptrig inspect')",
                events->file->path, capture_counts(events->reader)->packets,
                events->settings->network.udp_port);
}

static void add_datagram(struct capture_events *events, const struct udp_datagram *datagram)
{
    struct mep mep;
    if (!assembler_add(events->assembler, datagram, 0) && !events->frames)
        events->meps += !mep_decode(datagram->payload, datagram->length, &mep) && mep.fragment_count;
}

/* 1: the builder has a new frame. 0: there is no more. */
static int next_frame(struct capture_events *events)
{
    const struct frame *frame;
    while (!(frame = assembler_take(events->assembler, 0))) {
        if (events->flushed)
            return events->frames ? 0 : fail_without_frames(events);
        struct udp_datagram datagram;
        int64_t time_ns;
        int status = capture_next_datagram(events->reader, &datagram, &time_ns);
        if (status < 0)
            return status;
        if (status)
            add_datagram(events, &datagram);
        else
            assembler_flush(events->assembler);
        events->flushed = !status;
    }
    start_frame(events, frame);
    return 1;
}

int capture_events_read(struct capture_events *events, struct event_batch *batch)
{
    while (batch_has_room(batch)) {
        struct built_event event;
        if (events->building && builder_next(&events->builder, &event)) {
            unsigned count = event.flaw ? 0 : event.hit_count;
            memcpy(batch_next_hits(batch), event.hits, count * sizeof(struct hit));
            batch_add(batch, (int64_t)events->frame * FRAME_FINE + event.time_fine, count, event.flaw);
            continue;
        }
        events->building = false;
        int status = next_frame(events);
        if (status <= 0)
            return status;
    }
    return 0;
}

double capture_events_bytes(const struct capture_events *events)
{
    const struct capture_counts *counts = capture_counts(events->reader);
    return counts->wire_bytes + counts->packets * PCAP_RECORD_BYTES;
}

void capture_events_remark(const struct capture_events *events,
                           void (*remark)(const char *path, const char *what, uint64_t count))
{
    const char *path = events->file->path;
    char what[128];
    for (enum capture_fate fate = CAPTURE_USED + 1; fate < CAPTURE_FATES; fate++) {
        snprintf(what, sizeof(what), "packets %s", capture_fate_names[fate].phrase);
        remark(path, what, capture_counts(events->reader)->fate[fate]);
    }
    for (enum packet_fate fate = PACKET_USED + 1; fate < PACKET_FATE_COUNT; fate++) {
        snprintf(what, sizeof(what), "packets dropped as %s", packet_fate_name(fate));
        remark(path, what, events->fates[fate]);
    }
    remark(path, "frames incomplete, whose events are unjudged", events->frames_incomplete);
    remark(path, "frames missing altogether", events->frames_missing);
}

#include "trigger/files/capture_events.h"

#include "common/base/error.h"
#include "common/geometry/board_t0.h"
#include "formats/mep/mep.h"
#include "pcap-replay/capture/notes.h"
#include "trigger/files/capture_frames.h"
#include "trigger/files/raw_events.h"
#include "trigger/l0/events/builder.h"
#include "trigger/unusable.h"

#include <stdlib.h>
#include <string.h>

enum { PCAP_RECORD_BYTES = 16 };

struct capture_events {
    struct event_file *file;
    const struct settings *settings;
    struct capture_reader *reader;
    struct raw_events *raw; /* for raw hits; all the rest is for the board stream */
    struct capture_frames frames;
    uint64_t meps; /* MEPs seen before any frame, for the error message */

    struct builder builder;
    const struct frame *frame; /* that the builder has; NULL if none */
    enum event_flaw frame_flaw;
};

int capture_events_open(struct capture_events **events, struct event_file *file,
                        const struct settings *settings)
{
    struct capture_events *opened = *events = allocate(1, sizeof(*opened));
    opened->file = file;
    opened->settings = settings;
    if (settings_input(settings) != INPUT_BOARDS) {
        int status = capture_open_all(&opened->reader, file->paths);
        return status ? status : raw_events_open(&opened->raw, file, opened->reader, settings);
    }
    int status = board_stream_check(file->geometry, settings->detector.merge_window_ns);
    if (status || (status = capture_open_all(&opened->reader, file->paths)))
        return status;
    capture_frames_open(&opened->frames, file->paths, settings, file->geometry);
    return 0;
}

void capture_events_close(struct capture_events *events)
{
    if (events) {
        raw_events_close(events->raw);
        capture_frames_close(&events->frames);
        capture_close(events->reader);
    }
    free(events);
}

static int fail_without_frames(const struct capture_events *events)
{
    const struct capture_counts *counts = capture_counts(events->reader);
    if (events->meps > counts->udp_datagrams / 2)
        return FAIL(
            EINVAL,
            "%s is a capture of MEPs, not of the board stream. 'warptrig trigger --level l1' takes it, "
            "and with '--set accept7=all: -o all.mep' writes its events to a file that is read here",
            events->file->path);
    return unusable_capture(events->file->path, counts, events->frames.fates, events->settings, LEVEL_L0);
}

static int read_packet(struct capture_events *events)
{
    struct capture_packet packet;
    struct udp_datagram datagram;
    struct mep mep;
    int status = capture_next_packet(events->reader, &packet);
    if (!status)
        capture_frames_flush(&events->frames);
    if (status <= 0 || !capture_unwrap(events->reader, &packet, &datagram))
        return MIN(status, 0);
    capture_frames_add(&events->frames, &packet, &datagram);
    if (!events->frames.tally.count)
        events->meps += !mep_decode(datagram.payload, datagram.length, &mep) && mep.fragment_count;
    return 0;
}

/* Leaves events->frame NULL at the end. */
static int next_frame(struct capture_events *events)
{
    while (!(events->frame = capture_frames_next(&events->frames, &events->frame_flaw))) {
        if (events->frames.is_flushed)
            return events->frames.tally.count ? 0 : fail_without_frames(events);
        int status = read_packet(events);
        if (status)
            return status;
    }
    builder_start(&events->builder, events->frame, events->settings->detector.merge_window_ns);
    return 0;
}

int capture_events_read(struct capture_events *events, struct event_batch *batch)
{
    if (events->raw)
        return raw_events_read(events->raw, batch);
    while (batch_has_room(batch)) {
        struct built_event event;
        if (events->frame && builder_next(&events->builder, &event)) {
            enum event_flaw flaw = event.flaw ? event.flaw : events->frame_flaw;
            unsigned count = flaw ? 0 : event.hit_count;
            memcpy(batch_next_hits(batch), event.hits, count * sizeof(struct hit));
            batch_add(batch, (int64_t)events->frame->number * FRAME_FINE + event.time_fine, count, flaw);
            continue;
        }
        int status = next_frame(events);
        if (status || !events->frame)
            return status;
    }
    return 0;
}

double capture_events_bytes(const struct capture_events *events)
{
    const struct capture_counts *counts = capture_counts(events->reader);
    return counts->wire_bytes + counts->packets * PCAP_RECORD_BYTES;
}

bool capture_events_remark(const struct capture_events *events, FILE *remarks)
{
    const char *path = events->file->path;
    char what[128];
    for (enum capture_fate fate = CAPTURE_USED + 1; fate < CAPTURE_FATES; fate++) {
        snprintf(what, sizeof(what), "packets %s", capture_fate_names[fate].phrase);
        event_file_remark(remarks, path, what, capture_counts(events->reader)->fate[fate]);
    }
    if (events->raw)
        return (int)raw_events_remark(events->raw, remarks) |
               (int)recording_tell_gaps(remarks, events->file->paths);
    for (enum packet_fate fate = PACKET_USED + 1; fate < PACKET_FATE_COUNT; fate++) {
        snprintf(what, sizeof(what), "packets dropped as %s", packet_fate_name(fate));
        event_file_remark(remarks, path, what, events->frames.fates[fate]);
    }
    const struct frame_tally *tally = &events->frames.tally;
    event_file_remark(remarks, path, "datagrams put together from IP fragments",
                      capture_counts(events->reader)->reassembled);
    event_file_remark(remarks, path, "frames incomplete, whose events are unjudged", tally->incomplete);
    event_file_remark(remarks, path, "frames with an unsound board, whose events are unjudged",
                      tally->unsound);
    for (uint32_t boards = tally->unsound_boards; boards; boards &= boards - 1)
        fprintf(remarks, "warptrig: %s: board %d is out of time, or short of hits\n", path,
                __builtin_ctz(boards));
    event_file_remark(remarks, path, "frames that were judged, but are suspect", tally->suspect);
    event_file_remark(remarks, path, "frames missing altogether", tally->absent);
    event_file_remark(remarks, path, "frames passed over as numbered out of place", tally->wild);
    event_file_remark(remarks, path, "spills that lack their end", tally->spills_cut);
    return recording_tell_gaps(remarks, events->file->paths) ||
           frame_tally_shows_loss(tally, events->frames.fates);
}

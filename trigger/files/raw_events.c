#include "trigger/files/raw_events.h"

#include "common/base/error.h"
#include "common/frame_ring/host.h"
#include "pcap-replay/capture/reception.h"
#include "trigger/books/table.h"
#include "trigger/l0/backlog.h"
#include "trigger/l0/raw/raw_path.h"
#include "trigger/unusable.h"

#include <stdlib.h>

struct raw_events {
    const struct event_file *file;
    const struct settings *settings;
    struct capture_reader *reader;
    struct reception reception;
    struct raw_builder *builder;
    struct raw_path *path;
    struct backlog backlog;
    bool has_ended;

    const struct frame_record *record; /* that is being read; or NULL */
    uint64_t cell;
    struct frame_record last; /* the one before */
    uint32_t suspect_until;
    struct books books; /* of what only the answerer would count */
};

int raw_events_open(struct raw_events **opened, const struct event_file *file, struct capture_reader *reader,
                    const struct settings *settings)
{
    struct raw_events *events = *opened = allocate(1, sizeof(*events));
    *events =
        (struct raw_events){file, settings, reader, .reception = reception_of(file->paths, settings, false)};
    int status = frame_ring_open(&events->backlog.frame_ring);
    if (status)
        return status;
    events->builder = raw_builder_open(settings, file->geometry, &events->backlog.frame_ring, 1, NULL);
    events->path = raw_path_open(events->builder, settings, file->geometry, 1, false);
    return 0;
}

void raw_events_close(struct raw_events *events)
{
    if (!events)
        return;
    raw_path_close(events->path);
    raw_builder_close(events->builder);
    frame_ring_close(events->backlog.frame_ring);
    free(events);
}

static struct books books_of(const struct raw_events *events)
{
    struct books books = {0};
    books_add(&books, &events->books, 1);
    raw_path_add_books(events->path, &books);
    return books;
}

static int read_packet(struct raw_events *events)
{
    struct capture_packet packet;
    struct udp_datagram datagram;
    int status = capture_next_packet(events->reader, &packet);
    if ((events->has_ended = !status)) {
        slicer_flush(events->path->slicer, 0);
        raw_path_flush(events->path);
    }
    if (status <= 0 || !capture_unwrap(events->reader, &packet, &datagram))
        return MIN(status, 0);
    enum packet_fate fate = reception_fate(&events->reception, &packet, &datagram);
    if (fate == PACKET_USED)
        slicer_datagram(events->path->slicer, &datagram, 0); /* at one instant, as only the order counts */
    else
        counter_add(&events->books.packets[fate], 1);
    return 0;
}

static void count_frame(struct raw_events *events, const struct frame_record *record)
{
    struct books *books = &events->books;
    bool goes_on = books->frames_answered && record->spill == events->last.spill;
    counter_add(&books->bursts_cut, books->frames_answered && !goes_on && !events->last.ends_burst);
    counter_add(&books->frames_missing, goes_on ? record->number - events->last.number - 1 : 0);
    counter_add(&books->frames_answered, 1);
    counter_add(&books->frames_shed, record->shed);
    counter_add(&books->frames_uncovered, record->uncovered);
    counter_add(&books->frames_incomplete, !!record->missing_boards);
    counter_add(&books->frames_unsound, !!record->unsound_boards);
    for (unsigned board = 0; record->missing_boards | record->unsound_boards && board < BOARDS_MAX; board++) {
        counter_add(&books->lacking[board], record->missing_boards >> board & 1);
        counter_add(&books->unsound[board], record->unsound_boards >> board & 1);
    }
    events->suspect_until = goes_on ? events->suspect_until : record->number;
    counter_add(&books->frames_suspect, MIN(record->doubts_frames, record->number - events->suspect_until));
    events->suspect_until = record->doubts_frames ? record->number + 1 : events->suspect_until;
    events->last = *record;
}

/* Leaves events->record NULL at the end. */
static int next_frame(struct raw_events *events)
{
    struct backlog *backlog = &events->backlog;
    if (events->record) {
        backlog_pop(backlog);
        FRAME_RING_STORE(backlog->frame_ring->cells_released, backlog->cells_answered);
    }
    while (!(events->record = backlog_oldest(backlog))) {
        if (raw_path_poll(events->path, 0))
            continue;
        if (events->has_ended) {
            struct books books = books_of(events);
            return books.frames_answered
                       ? 0
                       : unusable_capture(events->file->path, capture_counts(events->reader), books.packets,
                                          events->settings, LEVEL_L0);
        }
        int status = read_packet(events);
        if (status)
            return status;
    }
    count_frame(events, events->record);
    events->cell = events->record->first_cell;
    return 0;
}

int raw_events_read(struct raw_events *events, struct event_batch *batch)
{
    const struct frame_ring *ring = events->backlog.frame_ring;
    while (batch_has_room(batch)) {
        const struct frame_record *record = events->record;
        if (!record || record->shed || events->cell == record->first_cell + record->cell_count) {
            int status = next_frame(events);
            if (status || !events->record)
                return status;
            continue;
        }
        struct event_note note = ring->notes[events->cell % FRAME_RING_CELLS];
        struct hit *hits = batch_next_hits(batch);
        int count = frame_ring_read(ring, events->cell, hits);
        for (int i = 0; i < count; i++)
            hits[i].tag = 0;
        batch_add(batch, (int64_t)record->number * FRAME_FINE + note.time_fine, count,
                  note.flaw                ? note.flaw
                  : record->unsound_boards ? EVENT_UNSOUND
                                           : EVENT_WHOLE);
        events->cell += note.cells;
    }
    return 0;
}

bool raw_events_remark(const struct raw_events *events, FILE *remarks)
{
    struct books books = books_of(events);
    books.bursts_cut += events->has_ended && !events->last.ends_burst && !events->settings->input.continuous;
    books_print_causes(remarks, &books, NULL);
    return books_show_loss(&books);
}

#include "trigger/l0/events/intake.h"

#include "common/frame_ring/host.h"

void intake_open(struct intake *intake, struct frame_ring *frame_ring, const struct assembler_config *config,
                 uint32_t ip, double merge_window_ns)
{
    *intake = (struct intake){
        .frame_ring = frame_ring,
        .ip = ip,
        .merge_window_ns = merge_window_ns,
        .soundness = {config->map, .queues = config->queues},
    };
    intake->assembler = assembler_open(config, intake->counts.packets);
}

void intake_close(struct intake *intake)
{
    assembler_close(intake->assembler);
}

static void write_event(struct intake *intake)
{
    struct built_event *event = &intake->event;
    unsigned hit_count = event->flaw ? 0 : event->hit_count, cells = event_cells(hit_count);
    uint64_t cell = intake->cells;
    intake->cells += cells;
    intake->frame_ring->notes[cell % FRAME_RING_CELLS] =
        (struct event_note){event->time_fine, event->flaw, cells};
    unsigned lines = frame_ring_write(intake->frame_ring, cell, event->words, hit_count);
    intake->events_by_lines[lines]++;
    intake->lines_most = MAX(intake->lines_most, lines);
}

static bool has_room(struct intake *intake, uint64_t cells)
{
    if (intake->cells + cells - intake->cells_released > FRAME_RING_CELLS)
        intake->cells_released = FRAME_RING_LOAD(intake->frame_ring->cells_released);
    return intake->cells + cells - intake->cells_released <= FRAME_RING_CELLS;
}

/* An event needs a cluster, and a further cell for every CELL_WORDS hits. */
static uint64_t cells_at_most(const struct frame *frame)
{
    uint64_t clusters = 0, hits = 0;
    for (int rank = __builtin_popcount(frame->board_mask); rank--;) {
        clusters += frame->board[rank].cluster_count;
        hits += frame->board[rank].hit_count;
    }
    return MIN(clusters, FRAME_FINE / BUILDER_GLUE_FINE + 2) + hits / CELL_WORDS;
}

/* Prefetches the next notes and record for writing. The answerer's core read them a lap ago and still has
 * their lines, and a store that has to fetch its line holds up all the stores behind it. */
static void claim_next_lines(const struct intake *intake)
{
    enum { LINE_NOTES = CACHE_LINE_BYTES / sizeof(struct event_note), LINES_AHEAD = 16 };
    for (unsigned line = 1; line <= LINES_AHEAD; line++)
        __builtin_prefetch(&intake->frame_ring->notes[(intake->cells + line * LINE_NOTES) % FRAME_RING_CELLS],
                           true);
    __builtin_prefetch(&intake->frame_ring->frames[intake->frames % FRAME_RING_FRAMES], true);
}

static void write_frame(struct intake *intake, const struct frame *frame, int64_t now_ns)
{
    struct frame_ring *frame_ring = intake->frame_ring;
    if (intake->frames - intake->frames_released == FRAME_RING_FRAMES)
        intake->frames_released = FRAME_RING_LOAD(frame_ring->frames_released);
    bool has_record = intake->frames - intake->frames_released < FRAME_RING_FRAMES;
    struct frame_record record = {
        .first_cell = intake->cells,
        .spill = frame->spill,
        .number = frame->number,
        .missing_boards = frame_missing_boards(frame),
        .ends_burst = frame_ends_burst(frame),
        .outvoted = !frame_has_quorum(frame),
        .unsound_boards = soundness_unsound_boards(&intake->soundness),
        .doubts_frames = MAX(frame->doubts_frames, soundness_doubts_frames(&intake->soundness, frame)),
        .shed = !has_record || FRAME_RING_LOAD(frame_ring->choked) || !has_room(intake, cells_at_most(frame)),
        .first_arrival_ns = frame->first_arrival_ns,
        .last_arrival_ns = frame->last_arrival_ns,
    };

    uint64_t hits = 0;
    builder_start(&intake->builder, frame, intake->merge_window_ns);
    for (; builder_next(&intake->builder, &intake->event); record.event_count++) {
        hits += intake->event.hit_count;
        if (!record.shed)
            write_event(intake);
    }
    counter_add(&intake->counts.events_in, record.event_count);
    counter_add(&intake->counts.hits_in, hits);
    if (record.shed)
        counter_add(&intake->counts.events_shed, record.event_count);
    if (!has_record)
        return; /* the answerer will find it missing */

    record.uncovered = intake->builder.has_uncovered;
    record.cell_count = intake->cells - record.first_cell;
    record.built_ns = intake->clock_ns ? intake->clock_ns() : now_ns;
    frame_ring->frames[intake->frames++ % FRAME_RING_FRAMES] = record;
    frame_ring_finish_writes();
    FRAME_RING_STORE(frame_ring->cells_written, intake->cells);
    FRAME_RING_STORE(frame_ring->frames_written, intake->frames);
    claim_next_lines(intake);
}

bool intake_poll(struct intake *intake, int64_t now_ns)
{
    bool wrote = false;
    for (const struct frame *frame; (frame = assembler_take(intake->assembler, now_ns)); wrote = true) {
        write_frame(intake, frame, now_ns);
        if (intake->soundness.map) /* afterwards, so that it delays no event */
            soundness_watch(&intake->soundness, frame);
    }
    return wrote;
}

void intake_flush(struct intake *intake, int64_t now_ns)
{
    assembler_flush(intake->assembler);
    intake_poll(intake, now_ns);
}

bool intake_packet(struct intake *intake, const uint8_t *bytes, size_t length, int64_t now_ns,
                   struct udp_datagram *datagram)
{
    counter_add(&intake->counts.packets_in, 1);
    enum packet_fate fate = packet_unwrap(bytes, length, intake->ip, datagram);
    if (fate != PACKET_USED) {
        counter_add(&intake->counts.packets[fate], 1);
        return false;
    }
    return assembler_add(intake->assembler, datagram, now_ns);
}

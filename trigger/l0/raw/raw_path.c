#include "trigger/l0/raw/raw_path.h"

#include "common/base/error.h"
#include "common/frame_ring/host.h"

#include <stdlib.h>

enum { ROUNDS_A_POLL = 8, MESSAGE_BYTES_FETCHED = 1024, FRAMES_A_POLL = 8, SAMPLED_EVENTS = 32 };

void raw_path_clear_times(struct geometry *geometry)
{
    for (unsigned channel = 0; channel < geometry->channel_count; channel++)
        geometry->tube[channel].t0_ns = 0;
}

struct raw_path *raw_path_open(struct raw_builder *builder, const struct settings *settings,
                               const struct geometry *geometry, double speed, bool has_deadlines)
{
    struct raw_path *path = allocate(1, sizeof(*path) + builder->queues * sizeof(struct slicer));
    path->builder = builder;
    path->geometry = geometry;
    for (unsigned queue = 0; queue < builder->queues; queue++)
        slicer_open(&path->slicer[queue], settings, raw_builder_payloads(builder, queue));
    framer_open(&path->framer, &(struct framer_config){settings, builder, path->slicer->front_end.clock,
                                                       &path->books, speed, has_deadlines});
    board_map_make(&path->map, settings, geometry);
    for (unsigned board = 0; board < BOARDS_MAX; board++)
        path->map.board[board].t0_fine = 0;
    path->soundness = (struct soundness){&path->map, .queues = RAW_FRAMES_A_SAMPLE};
    path->sample = allocate(1, frame_bytes(geometry->board_mask));
    path->sample->board_mask = geometry->board_mask;
    return path;
}

void raw_path_close(struct raw_path *path)
{
    if (!path)
        return;
    for (unsigned queue = 0; queue < path->builder->queues; queue++)
        slicer_close(&path->slicer[queue]);
    framer_close(&path->framer);
    free(path->sample);
    free(path);
}

void raw_path_add_books(const struct raw_path *path, struct books *books)
{
    books_add(books, &path->books, 1);
    for (unsigned queue = 0; queue < path->builder->queues; queue++)
        books_add_intake(books, &path->slicer[queue].counts);
}

void raw_path_flush(struct raw_path *path)
{
    path->framer.is_flushed = true;
}

/* Gives the watch on the boards a frame's first events, as the clusters that boards of our own would have
 * sent. */
static void watch_boards(struct raw_path *path, const struct frame_ring *ring,
                         const struct frame_record *record)
{
    struct frame *frame = path->sample;
    frame_reset(frame, frame->board_mask, record->spill, record->number, 0);
    frame->finished_boards = frame->board_mask;
    uint64_t cell = record->first_cell;
    uint32_t hit_count[BOARDS_MAX] = {0};
    for (unsigned line = 0; line < 2 * SAMPLED_EVENTS; line++)
        __builtin_prefetch(&ring->words[word_place(cell + line / 2, line % 2 * LINE_WORDS)]);
    for (unsigned event = 0; event < MIN(record->event_count, SAMPLED_EVENTS); event++) {
        struct event_note note = ring->notes[cell % FRAME_RING_CELLS];
        uint32_t heard = 0, first_fine[BOARDS_MAX];
        for (unsigned i = header_hit_count(ring->words[word_place(cell, 0)]); i; i--) {
            struct hit hit;
            memcpy(&hit, &ring->words[word_place(cell, i)], sizeof(hit));
            unsigned board = geometry_board(path->geometry, hit.channel) % BOARDS_MAX;
            hit_count[board]++;
            first_fine[board] = hit.time_fine;
            heard |= 1U << board;
        }
        for (heard &= frame->board_mask; heard; heard &= heard - 1) {
            struct board_frame *board =
                &frame->board[__builtin_popcount(frame->board_mask & ((heard & -heard) - 1))];
            board->clusters[board->cluster_count++] =
                board_cluster(note.time_fine + first_fine[__builtin_ctz(heard)], 1);
            board->clusters[board->cluster_count] = INT32_MAX;
        }
        cell += note.cells;
    }
    for (uint32_t rest = frame->board_mask, rank = 0; rest; rest &= rest - 1)
        frame->board[rank++].hit_count = hit_count[__builtin_ctz(rest)];
    soundness_watch(&path->soundness, frame);
}

static void count_frame(struct books *books, const struct raw_result *result, bool is_overfull)
{
    const struct raw_counts *counts = &result->counts;
    counter_add(&books->events_in, result->event_count);
    counter_add(&books->hits_in, counts->hits);
    counter_add(&books->hits_outside, counts->hits_outside);
    counter_add(&books->hits_unmapped, counts->hits_unmapped);
    counter_add(&books->hits_masked, counts->hits_masked);
    counter_add(&books->hits_narrow, counts->hits_narrow);
    counter_add(&books->hits_dark, counts->hits_dark);
    counter_add(&books->slices_bad_block, counts->slices_damaged[0]);
    counter_add(&books->slices_bad_word, counts->slices_damaged[1]);
    counter_add(&books->slices_board_error, counts->slices_damaged[2]);
    counter_add(&books->frames_overfull, is_overfull);
}

/* The receivers do not wait for the builder, so a long stall may have cost it its input. */
static bool was_overwritten(const struct raw_path *path, const struct framed *framed)
{
    for (unsigned queue = 0; queue < path->builder->queues; queue++)
        if (framed->first_place[queue] != UINT64_MAX &&
            atomic_load_explicit(&path->slicer[queue].bytes_taken, memory_order_relaxed) -
                    framed->first_place[queue] >
                RAW_PAYLOAD_BYTES / 4 * 3)
            return true;
    return false;
}

static void publish(struct raw_path *path, struct raw_job *job, const struct framed *framed, int64_t now_ns)
{
    struct raw_result *result = &job->result;
    if (was_overwritten(path, framed))
        path->jobs_spoilt = MAX(path->jobs_spoilt, path->jobs_published + framed->frames_after + 1);
    if (path->jobs_published < path->jobs_spoilt) /* what it made of other words is no board's fault */
        *result =
            (struct raw_result){result->first_cell, result->cell_count, result->event_count, .is_shed = true};
    struct frame_ring *ring = path->builder->frame_rings[framed->order.ring];
    uint64_t *frames = &path->frames[framed->order.ring];
    struct frame_record record = framed->record;
    record.first_cell = result->first_cell;
    record.cell_count = result->cell_count;
    record.event_count = result->event_count;
    record.missing_boards |= result->damaged_boards;
    record.uncovered = result->is_uncovered;
    record.shed = result->is_shed;
    record.unsound_boards = soundness_unsound_boards(&path->soundness);
    path->sample->spill = record.spill;
    path->sample->number = record.number;
    record.doubts_frames = MAX(record.doubts_frames, soundness_doubts_frames(&path->soundness, path->sample));
    record.built_ns = path->clock_ns ? path->clock_ns() : now_ns;

    bool has_record = *frames - FRAME_RING_LOAD(ring->frames_released) < FRAME_RING_FRAMES;
    count_frame(&path->books, result, result->is_overfull || framed->is_overfull);
    counter_add(&path->books.events_shed, record.shed || !has_record ? record.event_count : 0);
    FRAME_RING_STORE(ring->cells_written, record.first_cell + record.cell_count);
    if (!has_record)
        return; /* the answerer will find it missing */
    ring->frames[(*frames)++ % FRAME_RING_FRAMES] = record;
    FRAME_RING_STORE(ring->frames_written, *frames);
    if (record.number % RAW_FRAMES_A_SAMPLE == 0 && !record.shed && !record.missing_boards)
        watch_boards(path, ring, &record);
}

bool raw_path_publish(struct raw_path *path, int64_t now_ns)
{
    uint64_t first = path->jobs_published;
    for (uint64_t job = first; job < path->jobs_posted && raw_builder_has_finished(path->builder, job);
         path->jobs_published = ++job)
        publish(path, raw_builder_job(path->builder, job), &path->framed[job % RAW_JOBS], now_ns);
    return path->jobs_published > first;
}

static bool post_next(struct raw_path *path, int64_t now_ns)
{
    struct raw_job *job = raw_builder_job(path->builder, path->jobs_posted);
    struct framed *framed = &path->framed[path->jobs_posted % RAW_JOBS];
    if (path->jobs_posted - path->jobs_published == RAW_JOBS ||
        !framer_next(&path->framer, now_ns, job, framed))
        return false;
    framed->order.ring = framed->record.number & (path->builder->queues - 1);
    const struct frame_ring *ring = path->builder->frame_rings[framed->order.ring];
    framed->order.cells_released = FRAME_RING_LOAD(ring->cells_released);
    framed->order.is_shed = framed->is_overfull || FRAME_RING_LOAD(ring->choked);
    raw_builder_post(path->builder, path->jobs_posted++, framed->order);
    return true;
}

/* Takes a few messages from the queues in turn, so that the sources stay in step. False if some are left. */
static bool take_slices(struct raw_path *path, bool *worked)
{
    for (int round = 0; round < ROUNDS_A_POLL; round++) {
        unsigned waiting = 0;
        for (unsigned queue = 0; queue < path->builder->queues; queue++)
            waiting |= queue_prefetch(&path->slicer[queue].sliced, MESSAGE_BYTES_FETCHED) << queue;
        if (!waiting)
            return true;
        for (*worked = true; waiting; waiting &= waiting - 1) {
            struct queue *messages = &path->slicer[__builtin_ctz(waiting)].sliced;
            framer_add(&path->framer, queue_peek(messages, NULL), __builtin_ctz(waiting));
            queue_pop(messages);
        }
    }
    return false;
}

/* Every packet that came before this time has been sliced. */
static int64_t sliced_until_ns(const struct raw_path *path, int64_t now_ns)
{
    for (unsigned queue = 0; queue < path->builder->queues; queue++) {
        int64_t idle_ns = atomic_load_explicit(&path->slicer[queue].idle_ns, memory_order_acquire);
        now_ns = idle_ns ? MIN(now_ns, idle_ns) : now_ns;
    }
    return now_ns;
}

bool raw_path_poll(struct raw_path *path, int64_t now_ns)
{
    /* While slices wait in a port or a queue, the time of the host's own stall must not give their frames up.
     */
    const int64_t sliced_ns = sliced_until_ns(path, now_ns);
    bool worked = false, is_caught_up = take_slices(path, &worked);
    if (is_caught_up)
        path->caught_up_ns = sliced_ns;
    for (int i = 0; i < FRAMES_A_POLL && (is_caught_up || !path->framer.is_flushed) &&
                    post_next(path, path->caught_up_ns);
         i++)
        worked = true;
    return raw_path_publish(path, now_ns) || worked;
}

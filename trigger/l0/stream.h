/* The stream's state machine: which spill it is, which frame is owed an answer, and by when. Nothing else
 * decides these. It sees only the queues' frame records, so it serves any front end. docs/stream.md has the
 * diagram and the rules. One thread. */
#pragma once

#include "formats/wire/board.h"
#include "trigger/books/books.h"
#include "trigger/l0/backlog.h"
#include "trigger/l0/beam_clock.h"
#include "trigger/l0/spill_log.h"

/* So many frames in a row that come after their answers are not the wake of a short stall. */
enum { STALE_RUN_MAX = 256 };

enum stream_state {
    STREAM_WAITING, /* no spill has begun yet */
    STREAM_RUNNING, /* frames come in time */
    STREAM_SILENT,  /* they do not come, and are answered as missing at their deadlines */
    STREAM_BEHIND,  /* they keep coming after their answers, ever later or ever earlier */
    STREAM_BETWEEN, /* a spill has ended */
};

struct stream_config {
    unsigned queues;
    double frame_ns; /* on the host's clock, as the next */
    int64_t deadline_ns;
    uint32_t spill_frames; /* silence ends a spill from this frame on */
    void (*spill_ended)(void *context, const struct spill_log *log);
    void *context;
    bool is_continuous; /* it begins with the first frame that comes, and is told in spills of spill_frames */
};

struct stream {
    struct stream_config config;
    struct books *books;
    enum stream_state state;
    struct spill_log log; /* its `end_frame` is the one that is owed */
    uint32_t begun_frame; /* the log's first, but for a continuous beam */
    struct beam_clock clock;
    unsigned stale_run; /* frames in a row that came after their answers */
    struct backlog backlog[QUEUES_MAX];
    struct queue_front {
        uint32_t next;         /* what follows on from the last frame that it gave */
        uint32_t unseen;       /* the same, of those that most boards sent */
        uint32_t doubted_from; /* the first frame of the last doubt that it raised */
    } front[QUEUES_MAX];
};

struct stream_turn {
    enum {
        TURN_WAIT,
        TURN_BEGIN,   /* a spill has begun, with `record` as its first sign */
        TURN_RESUME,  /* one that had ended goes on */
        TURN_FRAME,   /* `record` is the owed frame */
        TURN_MISSING, /* the owed frame is to be answered without one */
    } kind;
    struct backlog *backlog;
    const struct frame_record *record;
};

/* What to do next. It gives the same frame again until stream_answered(). */
struct stream_turn stream_next(struct stream *stream, int64_t now_ns);
void stream_answered(struct stream *stream, struct stream_turn turn, int64_t now_ns);

static inline bool stream_in_spill(const struct stream *stream)
{
    return stream->state != STREAM_WAITING && stream->state != STREAM_BETWEEN;
}

/* Whether the owed frame's deadline has passed. */
static inline bool stream_is_overdue(const struct stream *stream, int64_t now_ns)
{
    return beam_clock_late_ns(&stream->clock, 0, now_ns) >= stream->config.deadline_ns;
}

/* Before a frame is answered: true if it begins a continuous beam's next spill. Nothing else changes. */
bool stream_cut(struct stream *stream, int64_t now_ns);

/* Ends the spill, if one is under way. */
void stream_end_spill(struct stream *stream);

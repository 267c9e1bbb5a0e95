/* Puts the sources' slices on one line of time, and says when each frame has all that it needs, or will get
 * no more. docs/inputs.md has the rules. Which frame is owed an answer, and by when, is still for
 * trigger/l0/stream.h to decide. One thread; no allocation after framer_open(). */
#pragma once

#include "gpu-pipe/raw/raw_builder.h"
#include "trigger/books/books.h"
#include "trigger/l0/raw/slicer.h"
#include "trigger/l0/raw/timeline.h"

struct framer_config {
    const struct settings *settings;
    const struct raw_builder *builder;
    struct front_clock clock;
    struct books *books;
    double speed;
    bool has_deadlines; /* without them only later slices give a frame up, and never the clock */
};

struct source_track {
    struct timeline timeline;
    unsigned index, board;         /* the first in the builder's tables */
    int32_t early_fine, late_fine; /* the least and the greatest t0 of its live channels */
    int32_t from_fine, to_fine;    /* a frame needs that much of its time, from the frame's start */
    int64_t heard_ns;
    struct plain_cover plain; /* of the next frame, if it is among tracks_plain */
    bool has_end;             /* of its burst, in this spill or the next */
    bool is_restarting;       /* its last slice seemed to be of the next spill */
    bool was_taken_as_empty;  /* since its last slice */
};

struct framer {
    struct framer_config config;
    bool skips_empty, is_of_plugin, is_flushed;
    int64_t timeout_ns;
    unsigned track_count;
    struct source_track track[SOURCES_MAX];
    uint16_t track_of_source[UINT16_MAX +
                             1]; /* plus 1; 0 for an unknown source, and UINT16_MAX for a masked one */

    enum { FRAMER_WAITING, FRAMER_RUNNING, FRAMER_BETWEEN } state;
    uint16_t spill;
    int64_t frame;      /* the next to be given out */
    int64_t near_ticks; /* by which clocks are unwrapped */
    int64_t since_ns;   /* when the first slice came that waits for a spill to begin; 0 if none does */
    int64_t newest_fine, newest_ns; /* the latest end of a slice, corrected, and when it came */
    unsigned tracks_whole,
        tracks_plain; /* so many from the first are known to cover the frame; and plainly */
    unsigned slices_unsurveyed;
    int64_t next_survey_ns;
    /* Frames before the first need no new slice, and are like the last record. Those before the second need a
     * slice that did not fit its job. */
    int64_t plain_until_frame, overfull_until_frame;
    struct frame_record last_record;
    bool has_doubt;
    int64_t doubted_frame;
};

/* `framer` starts zeroed. */
void framer_open(struct framer *framer, const struct framer_config *config);
void framer_close(struct framer *framer);

/* Counts the packet's fate. */
void framer_add(struct framer *framer, const struct sliced *sliced, unsigned queue);

struct framed {
    struct frame_record record;       /* but for what only the builder knows */
    struct raw_order order;           /* likewise, and the poster */
    uint64_t first_place[QUEUES_MAX]; /* of the payloads that it needs */
    unsigned frames_after;            /* that need them too */
    bool is_overfull;                 /* it needs slices that did not fit their job */
};

/* False if no frame is due. Otherwise it has written the job's slices. */
bool framer_next(struct framer *framer, int64_t now_ns, struct raw_job *job, struct framed *framed);

/* The way from packets of raw hits to the frame rings: a slicer for each queue, then one thread that frames
 * the slices, has the builder make their events, and publishes each frame. Frame f goes to ring f modulo the
 * queues. */
#pragma once

#include "trigger/l0/events/soundness.h"
#include "trigger/l0/raw/framer.h"

struct raw_path {
    struct raw_builder *builder;
    struct books books; /* the framing thread's */
    struct framer framer;
    uint64_t jobs_posted, jobs_published;
    uint64_t jobs_spoilt; /* those before it may have read overwritten words */
    struct framed framed[RAW_JOBS];
    uint64_t frames[QUEUES_MAX]; /* written to each ring */
    int64_t caught_up_ns;        /* when no slice was last waiting */
    int64_t (*clock_ns)(void);   /* set it to learn when each frame was finished */

    const struct geometry *geometry;
    struct board_map map;
    struct soundness soundness;
    struct frame *sample;
    struct slicer slicer[];
};

/* `builder` and `geometry` stay the caller's. See struct framer_config for the rest. */
struct raw_path *raw_path_open(struct raw_builder *builder, const struct settings *settings,
                               const struct geometry *geometry, double speed, bool has_deadlines);
void raw_path_close(struct raw_path *path);

/* The framing thread's loop; false if there was no work. No allocation, lock or system call. */
bool raw_path_poll(struct raw_path *path, int64_t now_ns);

/* Only its last step: publishes the frames that the builder has finished. */
bool raw_path_publish(struct raw_path *path, int64_t now_ns);

/* After every slicer's flush: further polls give out all that is held. */
void raw_path_flush(struct raw_path *path);

static inline bool raw_path_is_building(const struct raw_path *path)
{
    return path->jobs_published < path->jobs_posted;
}

/* Any thread. */
void raw_path_add_books(const struct raw_path *path, struct books *books);

/* The builder takes t0_ns off each hit, so the finders must not: this is their geometry, for raw input. */
void raw_path_clear_times(struct geometry *geometry);

/* The software levels, on batches of events. L1 finds tracks and rings, on the GPU or the CPU. L2 gives each
 * track its ring, and applies the menu. docs/readout.md has the rules. */
#pragma once

#include "common/geometry/geometry.h"
#include "common/settings/settings.h"
#include "formats/mep/level_batch.h"

/* Why an event is kept whatever the menu says. The first that applies is given. */
enum level_pass {
    PASS_NONE,
    PASS_SPECIAL, /* start or end of burst and the like */
    PASS_INCOMPLETE,
    PASS_TOO_LARGE,
    /* The menu is applied to the next two as well. */
    PASS_UNJUDGED, /* at L0 */
    PASS_SAMPLE,   /* of the control mask or a downscaled one, which no accept line names */
    LEVEL_PASSES,
};

struct level_verdict {
    uint8_t pass;           /* enum level_pass */
    uint8_t matched, lines; /* bit n is acceptN: before its downscale, and after */
    uint8_t candidate_count;
    union quantities candidate[EVENT_TRACKS_MAX]; /* one for each track, in their order; or one of no track */
};

static inline bool level_accepts(const struct level_verdict *verdict)
{
    return verdict->pass || verdict->lines;
}

/* A batch, and what levels_run() makes of each of its events. */
struct level_work {
    struct level_batch batch;
    struct ring_slot *rings;
    struct event_tracks *tracks;
    struct level_verdict *verdicts;
};

struct levels;

/* Fails, and says why, as finder_open() and levels_reload() do. `cpu_threads` share the L1
 * of each batch on the CPU back end; L2 is the calling thread's. Threads that work side by side open one
 * each. */
int levels_open(struct levels **opened, const struct settings *settings, const struct geometry *geometry,
                unsigned cpu_threads);
void levels_close(struct levels *levels);

/* Never BACKEND_AUTO. */
enum backend levels_backend(const struct levels *levels);

/* Takes the accept lines, the L0 masks and [physics] from these settings, between two runs. Fails as
 * settings_menu() and tracker_open() do, and then changes nothing. */
int levels_reload(struct levels *levels, const struct settings *settings);

/* Fails for settings that levels_reload() would refuse. */
int levels_check(const struct settings *settings);

/* An empty batch for up to so many events, pinned on the CUDA back end; large events fill it sooner. There
 * may be any number. levels_work_close() must follow, whatever this returns, and before levels_close(). */
int levels_work_open(struct levels *levels, struct level_work *work, size_t capacity);
void levels_work_close(struct levels *levels, struct level_work *work);

/* Fills the rings, tracks and verdicts, and blocks until done. One thread at a time. */
int levels_run(struct levels *levels, struct level_work *work);

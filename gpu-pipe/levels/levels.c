#include "gpu-pipe/levels/levels.h"

#include "common/base/error.h"
#include "gpu-pipe/backend/batches.h"
#include "gpu-pipe/levels/judge.h"
#include "gpu-pipe/levels/match.h"
#include "gpu-pipe/tracks/tables.h"

#include <stdlib.h>
#include <string.h>

/* A batch's room for each event: about twice what one has at 10 MHz. */
enum { RICH_HITS_ROOM = 64, STRAW_HITS_ROOM = 384 };

struct levels {
    struct finder *finder;
    struct tracker *tracker;
    struct matcher matcher;
    struct judge judge;
    struct physics_settings physics; /* of the tracker and the matcher */
    unsigned cpu_threads;
};

int levels_check(const struct settings *settings)
{
    struct judge judge;
    struct tracker_tables tables;
    int status = judge_make(&judge, &settings->menu, &settings->l0tp, settings_apparatus(settings));
    return status ? status
                  : tracker_tables_make(&tables, &settings->straws, &settings->physics,
                                        settings_apparatus(settings));
}

static int set_physics(struct levels *levels, const struct settings *settings)
{
    struct tracker *tracker;
    int status = tracker_open(&tracker, settings, levels->cpu_threads);
    if (status)
        return status;
    tracker_close(levels->tracker);
    levels->tracker = tracker;
    levels->matcher.apparatus = settings_apparatus(settings);
    levels->physics = settings->physics;
    return 0;
}

int levels_reload(struct levels *levels, const struct settings *settings)
{
    struct judge judge;
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-exp42-c,cert-flp37-c): -0 costs only time
    bool is_new = memcmp(&levels->physics, &settings->physics, sizeof(levels->physics)) != 0;
    int status = judge_make(&judge, &settings->menu, &settings->l0tp, settings_apparatus(settings));
    if (!status && is_new)
        status = set_physics(levels, settings);
    if (!status)
        levels->judge = judge;
    return status;
}

int levels_open(struct levels **opened, const struct settings *settings, const struct geometry *geometry,
                unsigned cpu_threads)
{
    struct levels *levels = allocate(1, sizeof(*levels));
    levels->cpu_threads = cpu_threads;
    int status = levels_reload(levels, settings);
    if (status || (status = finder_open(&levels->finder, &settings->finder, geometry, cpu_threads))) {
        levels_close(levels);
        return status;
    }
    matcher_open(&levels->matcher, &settings->finder, settings_apparatus(settings), geometry);
    *opened = levels;
    return 0;
}

void levels_close(struct levels *levels)
{
    if (!levels)
        return;
    matcher_close(&levels->matcher);
    tracker_close(levels->tracker);
    finder_close(levels->finder);
    free(levels);
}

enum backend levels_backend(const struct levels *levels)
{
    return tracker_backend(levels->tracker);
}

/* Each detector's results and hits share a block. */
int levels_work_open(struct levels *levels, struct level_work *work, size_t capacity)
{
    size_t rich_hits = capacity * RICH_HITS_ROOM + EVENT_HITS_MAX;
    size_t straw_hits = capacity * STRAW_HITS_ROOM + STRAW_HITS_MAX;
    size_t ring_bytes = batch_results_bytes(capacity, rich_hits);
    *work = (struct level_work){
        .batch.event = allocate(capacity, sizeof(struct level_event)),
        .rings = backend_alloc(levels_backend(levels), ring_bytes + batch_bytes(capacity, rich_hits)),
        .tracks = backend_alloc(levels_backend(levels),
                                capacity * sizeof(*work->tracks) + batch_bytes(capacity, straw_hits)),
        .verdicts = allocate(capacity, sizeof(*work->verdicts)),
    };
    if (!work->rings || !work->tracks)
        return -ENOMEM;
    work->batch.rich = batch_in((char *)work->rings + ring_bytes, capacity, rich_hits);
    work->batch.straws = batch_in(work->tracks + capacity, capacity, straw_hits);
    return 0;
}

void levels_work_close(struct levels *levels, struct level_work *work)
{
    if (work->rings)
        backend_free(levels_backend(levels), work->rings);
    if (work->tracks)
        backend_free(levels_backend(levels), work->tracks);
    free(work->batch.event);
    free(work->verdicts);
    *work = (struct level_work){0};
}

static void run_l2(const struct levels *levels, struct level_work *work, size_t i)
{
    const struct event_batch *rich = &work->batch.rich;
    const struct level_event *event = &work->batch.event[i];
    struct level_verdict *verdict = &work->verdicts[i];
    enum event_flaw flaw =
        flaw_with_rings(rich->flaw[i] ? rich->flaw[i] : work->tracks[i].flaw, slot_rings(&work->rings[i]));
    verdict->candidate_count =
        flaw || l0tp_is_special(event->trigger.word)
            ? 0
            : match_event(&levels->matcher, rich->hits + rich->first_hit[i], batch_hit_count(rich, i),
                          slot_rings(&work->rings[i]), &work->tracks[i], verdict->candidate);
    judge_event(&levels->judge, event, flaw, verdict);
}

int levels_run(struct levels *levels, struct level_work *work)
{
    int status = finder_run(levels->finder, &work->batch.rich, work->rings);
    if (status || (status = tracker_run(levels->tracker, &work->batch.straws, work->tracks)))
        return status;
    for (size_t i = 0; i < level_batch_count(&work->batch); i++)
        run_l2(levels, work, i);
    return 0;
}

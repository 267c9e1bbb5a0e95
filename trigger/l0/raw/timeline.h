/* One source's slices in time order, on its own clock, and whether they cover a stretch of time. The framer's
 * own. */
#pragma once

#include "formats/raw/front_end.h"

/* Added to the times of slices that seem to be of the next spill. */
#define NEXT_SPILL_FINE (INT64_C(1) << 61)

struct held_slice {
    alignas(CACHE_LINE_BYTES) int64_t start_fine;
    int64_t end_fine, arrival_ns;
    uint64_t place;               /* as in struct sliced, of its own words */
    uint32_t bytes, words_listed; /* the second have gone into a job */
    uint16_t sequence;
    uint8_t part;
    bool has_more, ends_burst, is_swapped, is_flagged;
    bool is_contradicted, was_used;
    uint8_t queue;
    uint16_t start_ticks;
};

/* Slices are counted without end. Those from `first` to below `live` are past, and kept only to know a
 * repeat. */
struct timeline {
    struct held_slice *held;
    uint64_t held_max; /* one less than its room, which is a power of two */
    uint64_t first, live, end;
};

static inline struct held_slice *timeline_at(const struct timeline *timeline, uint64_t index)
{
    return &timeline->held[index & timeline->held_max];
}

/* Where to write a new slice. Most stay there: to copy one that was just written waits for every earlier
 * store. */
static inline struct held_slice *timeline_spare(const struct timeline *timeline)
{
    return timeline_at(timeline, timeline->end);
}

/* NULL if it is empty. */
static inline struct held_slice *timeline_last(const struct timeline *timeline)
{
    return timeline->end > timeline->first ? timeline_at(timeline, timeline->end - 1) : NULL;
}

/* The slice that shares time with this one, other than as another part of the same; or NULL. */
static inline struct held_slice *timeline_overlap(const struct timeline *timeline,
                                                  const struct held_slice *slice)
{
    for (uint64_t i = timeline->end; i-- > timeline->first;) {
        struct held_slice *held = timeline_at(timeline, i);
        bool has_same_span = held->start_fine == slice->start_fine && held->end_fine == slice->end_fine;
        if (has_same_span ? held->part == slice->part
                          : held->start_fine < slice->end_fine && slice->start_fine < held->end_fine)
            return held;
        if (held->end_fine < slice->start_fine ||
            (held->end_fine == slice->start_fine && held->start_fine < held->end_fine))
            break;
    }
    return NULL;
}

static inline bool goes_before(const struct held_slice *a, const struct held_slice *b)
{
    return a->start_fine != b->start_fine ? a->start_fine < b->start_fine : a->part < b->part;
}

/* For one that overlaps none, and is not past. False if there is no room. */
static inline bool timeline_insert(struct timeline *timeline, const struct held_slice *slice)
{
    if (timeline->end - timeline->first == timeline->held_max) {
        if (timeline->first + 1 >= timeline->live)
            return false;
        timeline->first++;
    }
    uint64_t place = timeline->end++;
    if (slice == timeline_at(timeline, place) &&
        !(place > timeline->live && goes_before(slice, timeline_at(timeline, place - 1))))
        return true;
    struct held_slice moving = *slice;
    for (; place > timeline->live && goes_before(&moving, timeline_at(timeline, place - 1)); place--)
        *timeline_at(timeline, place) = *timeline_at(timeline, place - 1);
    *timeline_at(timeline, place) = moving;
    return true;
}

/* The usual case of that, for the spare slice: it is all of its time, and begins where the last ended. */
static inline bool timeline_append(struct timeline *timeline)
{
    const struct held_slice *slice = timeline_spare(timeline),
                            *last = timeline_at(timeline, timeline->end - 1);
    if (timeline->end <= timeline->live || last->end_fine != slice->start_fine || slice->part ||
        last->has_more || last->ends_burst || timeline->end - timeline->live >= timeline->held_max - 1)
        return false;
    timeline->first += timeline->end - timeline->first == timeline->held_max;
    __builtin_prefetch(timeline_at(timeline, ++timeline->end + 16), 1,
                       2); /* all sources together outgrow the cache */
    return true;
}

/* Slices that end by then become past. */
static inline void timeline_pass(struct timeline *timeline, int64_t time_fine)
{
    uint64_t live = timeline->live;
    while (live < timeline->end && timeline_at(timeline, live)->end_fine <= time_fine)
        live++;
    timeline->live = live;
}

struct cover {
    enum {
        COVER_WHOLE,
        COVER_ENDED, /* whole until the source's end of burst */
        COVER_OPEN,  /* whole so far, and nothing later has come */
        COVER_HOLE,
    } kind;
    int64_t from_fine, to_fine; /* of the source's burst, where that begins or ends in the stretch */
    int64_t arrival_ns;         /* of the last slice that it took */
    int64_t reached_fine;       /* that slice's end */
};

/* No source is silent for longer than this, 27 s, without its clock having leapt. */
static const int64_t empty_max_fine = (int64_t)FRAME_FINE << 22;

/* `before` may be NULL. Time is covered up to `reached_fine`. */
static inline bool follows(const struct held_slice *before, const struct held_slice *slice,
                           int64_t reached_fine, bool skips_empty)
{
    if (slice->part)
        return before && before->has_more && before->start_fine == slice->start_fine &&
               before->part + 1 == slice->part;
    if (before && before->has_more && before->end_fine > reached_fine)
        return false;
    if (!before)
        return slice->start_fine <= MAX(reached_fine, SLICE_PHASE_FINE) || skips_empty;
    return slice->start_fine <= reached_fine ||
           (skips_empty && slice->sequence == (uint16_t)(before->sequence + 1) &&
            slice->start_fine - before->end_fine < empty_max_fine);
}

struct plain_cover {
    int64_t reached_fine, arrival_ns;
};

/* The usual case of timeline_cover(): slices without parts follow each other through all that time. */
static inline bool timeline_covers_plainly(const struct timeline *timeline, int64_t from_fine,
                                           int64_t to_fine, struct plain_cover *cover)
{
    int64_t arrival_ns = 0;
    for (uint64_t i = timeline->live; i < timeline->end && from_fine < to_fine; i++) {
        const struct held_slice *slice = timeline_at(timeline, i);
        if (slice->start_fine > from_fine || slice->part || slice->has_more)
            return false;
        from_fine = slice->end_fine;
        arrival_ns = MAX(arrival_ns, slice->arrival_ns);
    }
    *cover = (struct plain_cover){from_fine, arrival_ns};
    return from_fine >= to_fine;
}

/* With `skips_empty`, the time between slices that are numbered in a row is known to be empty. */
static inline struct cover timeline_cover(const struct timeline *timeline, int64_t from_fine, int64_t to_fine,
                                          bool skips_empty)
{
    const struct held_slice *before =
        timeline->live > timeline->first ? timeline_at(timeline, timeline->live - 1) : NULL;
    struct cover cover = {COVER_OPEN, INT64_MIN / 2, INT64_MAX / 2, before ? before->arrival_ns : 0, 0};
    int64_t reached_fine = from_fine;
    for (uint64_t i = timeline->live; i < timeline->end && cover.kind == COVER_OPEN; i++) {
        const struct held_slice *slice = timeline_at(timeline, i);
        if (slice->start_fine >= NEXT_SPILL_FINE / 2 || !follows(before, slice, reached_fine, skips_empty)) {
            cover.kind = COVER_HOLE;
            break;
        }
        if (!before && !skips_empty)
            cover.from_fine = slice->start_fine;
        cover.arrival_ns = MAX(cover.arrival_ns, slice->arrival_ns);
        reached_fine = MAX(reached_fine, slice->has_more ? slice->start_fine : slice->end_fine);
        cover.kind = reached_fine >= to_fine ? COVER_WHOLE : COVER_OPEN;
        before = slice;
    }
    cover.reached_fine = reached_fine;
    if (cover.kind != COVER_WHOLE && before && before->ends_burst && !before->has_more) {
        cover.kind = COVER_ENDED;
        cover.to_fine = before->end_fine;
    }
    return cover;
}

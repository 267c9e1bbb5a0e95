#include "lib/flat_event.h"

#include "common/base/clock.h"
#include "common/base/error.h"

#include <inttypes.h>
#include <math.h>

static_assert((int)WARPTRIG_INCOMPLETE == EVENT_INCOMPLETE && (int)WARPTRIG_TOO_LARGE == EVENT_TOO_LARGE &&
                  (int)WARPTRIG_TIMED_OUT == EVENT_TIMED_OUT && (int)WARPTRIG_UNSOUND == EVENT_UNSOUND,
              "nothing is converted");

/* Beyond it, a double is coarser than the unit of time. */
#define TIME_MAX_NS 5e14

static bool is_time(double time_ns)
{
    return fabs(time_ns) <= TIME_MAX_NS;
}

static int fail_time(size_t number, double time_ns)
{
    return FAIL(EINVAL, "the event at index %zu has a time of %g ns, and times lie within %g ns of 0", number,
                time_ns, TIME_MAX_NS);
}

static int64_t hit_time_fine(const struct warptrig_events *events, int64_t hit)
{
    return events->hit_time_ns ? llrint(events->hit_time_ns[hit] / FINE_NS) : 0;
}

static int64_t origin_fine(const struct warptrig_events *events, size_t number)
{
    return events->time_ns ? llrint(events->time_ns[number] / FINE_NS) : 0;
}

/* Nearly every event: all hits are live, and all their times fit. False for any other. */
WIDEST_VECTORS static bool take_plain(struct flat_event *restrict event, const struct warptrig_finder *finder,
                                      const uint32_t *restrict channel, const double *restrict time_ns,
                                      unsigned count, double start_fine)
{
    uint32_t live = 1, fits = 1;
    for (unsigned i = 0; i < count; i++) {
        event->word[i] = channel[i];
        live &= (channel[i] < CHANNELS_MAX) & channel_is_in(&finder->live, channel[i] % CHANNELS_MAX);
    }
    for (unsigned i = 0; time_ns && i < count; i++) {
        double time_fine = rint(time_ns[i] / FINE_NS) - start_fine;
        bool is_inside = time_fine >= 0 && time_fine <= HIT_TIME_MAX_FINE;
        fits &= is_inside;
        event->word[i] |= (uint32_t)(is_inside ? (int)time_fine : 0) << HIT_WORD_TIME_SHIFT;
    }
    event->count = count;
    return live && fits;
}

/* By the rules of a hit CSV. */
static int take_loose(struct flat_event *event, const struct warptrig_finder *finder,
                      const struct warptrig_events *events, size_t number, int64_t first, int64_t end)
{
    struct event_file file = {.geometry = &finder->geometry, .hit_times = finder->uses_hit_times};
    struct loose_event *loose = &event->loose;
    int64_t first_fine = 0;
    loose->count = 0;
    for (int64_t hit = first; hit < end; hit++) {
        if (events->hit_time_ns && !is_time(events->hit_time_ns[hit]))
            return fail_time(number, events->hit_time_ns[hit]);
        first_fine = loose->count ? first_fine : hit_time_fine(events, hit);
        loose_add(&file, loose, events->channel[hit], hit_time_fine(events, hit) - first_fine);
    }
    loose->origin_fine = event->time_fine + first_fine;

    uint32_t first_hit[2] = {0};
    uint8_t flaw;
    loose_finish(
        &file, loose, EVENT_WHOLE,
        &(struct event_batch){0, 1, EVENT_HITS_MAX, first_hit, event->hit, &event->time_fine, &flaw});
    event->count = first_hit[1];
    event->flaw = flaw;
    event->unknown_hits = file.remarks.unknown_hits;
    event->untimely_hits = file.remarks.untimely_hits;
    return 0;
}

int flat_event_take(struct flat_event *event, const struct warptrig_finder *finder,
                    const struct warptrig_events *events, size_t number)
{
    const int64_t first = events->offsets[number], end = events->offsets[number + 1];
    if (first < 0 || end < first || (uint64_t)end > events->hit_count)
        return FAIL(EINVAL, "the event at index %zu has the hits from %" PRId64 " up to %" PRId64 ", of %zu",
                    number, first, end, events->hit_count);
    if (events->time_ns && !is_time(events->time_ns[number]))
        return fail_time(number, events->time_ns[number]);
    event->time_fine = origin_fine(events, number);
    event->unknown_hits = event->untimely_hits = event->count = 0;
    event->flaw = events->unjudged ? events->unjudged[number] : EVENT_WHOLE;
    if (event->flaw > EVENT_UNSOUND)
        return FAIL(EINVAL, "the event at index %zu is unjudged for the reason %u, and there is none such",
                    number, event->flaw);
    if (event->flaw || first == end)
        return 0;

    /* An event without a time of its own is at that of its earliest hit. */
    const double *time_ns = events->hit_time_ns ? events->hit_time_ns + first : NULL;
    const bool seeks_time = time_ns && !events->time_ns;
    double start_ns = seeks_time ? time_ns[0] : 0;
    for (int64_t i = 1; seeks_time && i < end - first; i++)
        start_ns = MIN(time_ns[i], start_ns);
    const double start_fine = rint(start_ns / FINE_NS);
    if (end - first > EVENT_HITS_MAX || !is_time(start_ns) || (seeks_time && !finder->uses_hit_times) ||
        !take_plain(event, finder, events->channel + first, time_ns, end - first, start_fine))
        return take_loose(event, finder, events, number, first, end);
    event->time_fine += (int64_t)start_fine;
    return 0;
}

/* The hits that were kept are in their order, so each is the next one of its channel and its time. */
void flat_event_trace(struct flat_event *event, const struct warptrig_finder *finder,
                      const struct warptrig_events *events, size_t number)
{
    const int64_t start_fine = event->time_fine - origin_fine(events, number);
    int64_t hit = events->offsets[number];
    for (unsigned kept = 0; kept < event->count; event->index[kept++] = hit++)
        while (hit + 1 < (int64_t)events->hit_count &&
               (events->channel[hit] != event->hit[kept].channel ||
                (finder->uses_hit_times &&
                 hit_time_fine(events, hit) - start_fine != event->hit[kept].time_fine)))
            hit++;
}

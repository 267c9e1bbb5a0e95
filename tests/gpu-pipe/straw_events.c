#include "tests/gpu-pipe/straw_events.h"

#include "bench/stopwatch.h"
#include "common/base/error.h"
#include "fpga-sim/settings/models.h"
#include "gpu-pipe/backend/device.h"

#include <stdlib.h>
#include <string.h>

static struct settings settings;

/* Any bits at all, another hit again, or its neighbour in space and time. */
static void spoil_hit(struct random *random, struct straw_hit *hits, unsigned count)
{
    struct straw_hit *hit = &hits[random_below(random, count)], other = hits[random_below(random, count)];
    struct straw_hit spoilt[] = {{random_bits(random), (int16_t)random_bits(random)},
                                 other,
                                 {other.channel + 1, (int16_t)random_below(random, 1500)}};
    *hit = spoilt[random_below(random, COUNT_OF(spoilt))];
}

struct event_batch varied_events(size_t count, uint64_t seed)
{
    static const double pile_up_hz[] = {0, 0, 1e7, 1e7, 1e7, 2e7, 4e7, 7e7};
    size_t capacity = count * STRAW_HITS_MAX;
    struct event_batch batch = batch_in(reallocate(NULL, 1, batch_bytes(count, capacity)), count, capacity);
    struct random random = {seed};
    settings_default(&settings);
    for (size_t event = 0; event < count; event++) {
        struct track_recipe recipe = {event % TRACK_LOADS, pile_up_hz[event % COUNT_OF(pile_up_hz)], 1,
                                      random_bits(&random)};
        struct track_sample one;
        assert_int_equal(track_sample_simulate(&one, &settings, recipe), 0);
        unsigned hit_count = batch_hit_count(&one.batch, 0);
        struct straw_hit *hits =
            memcpy(straw_batch_hits(&batch, event), one.batch.hits, hit_count * sizeof(*hits));
        for (unsigned left = event % 5 ? 0 : random_below(&random, 2 * hit_count); left; left--)
            spoil_hit(&random, hits, hit_count);
        straw_batch_add(&batch, 0, hit_count, event % 101 == 50 ? EVENT_INCOMPLETE : one.batch.flaw[0]);
        track_sample_free(&one);
    }
    return batch;
}

void check_batch(enum backend backend, unsigned threads, const struct event_batch *distinct, size_t events)
{
    struct tracker *tracker;
    settings_default(&settings);
    settings.finder.backend = backend;
    assert_int_equal(tracker_open(&tracker, &settings, threads), 0);
    assert_int_equal(tracker_backend(tracker), backend);
    size_t result_bytes = (events + 1) * sizeof(struct event_tracks);
    struct event_tracks *tracks =
        backend_alloc(tracker_backend(tracker), result_bytes + repeated_bytes(distinct, events));
    assert_non_null(tracks);
    memset(tracks, 0xff, result_bytes);
    struct event_batch batch = repeated_in(tracks + events + 1, distinct, events);
    if (tracker_run(tracker, &batch, tracks) || tracks_check(tracker, distinct, tracks, events))
        fail_msg("%s", error_message());
    assert_int_equal(tracks[events].count, UINT32_MAX);
    backend_free(tracker_backend(tracker), tracks);
    tracker_close(tracker);
}

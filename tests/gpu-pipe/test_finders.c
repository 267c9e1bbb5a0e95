/* What holds for every row of FINDERS, on every back end. */
#include "fpga-sim/rich/rich.h"
#include "fpga-sim/settings/models.h"
#include "gpu-pipe/backend/batches.h"
#include "gpu-pipe/backend/cpu.h"
#include "gpu-pipe/finders/points/list.h"
#include "tests/support/events.h"
#include "tests/support/gpu.h"

#include <stdlib.h>
#include <string.h>

enum { EVENTS = 270 };

enum kind { TYPICAL, HEAVY, PILED_UP, FEW, COLLINEAR, ONE_CHANNEL, FULL, ANY_BITS, LARGE, KINDS };

static struct hit any_tube(struct random *random)
{
    return (struct hit){.channel = random_below(random, geometry.channel_count)};
}

static unsigned fire_row(struct hit *hits, float y_mm)
{
    unsigned count = 0;
    for (unsigned channel = 0; channel < geometry.channel_count; channel++)
        if (geometry.tube[channel].state != TUBE_ABSENT && geometry.tube[channel].y_mm == y_mm)
            hits[count++] = (struct hit){.channel = channel};
    return count;
}

static unsigned draw_event(enum kind kind, struct rich_model *model, struct random *random, struct hit *hits)
{
    if (kind == TYPICAL)
        return rich_event(model, RICH_TYPICAL, hits, NULL);
    if (kind == COLLINEAR)
        return fire_row(hits, geometry.tube[any_tube(random).channel].y_mm);
    if (kind == HEAVY || kind == PILED_UP) {
        unsigned count = rich_event(model, (struct rich_load){3, 12, 4}, hits, NULL);
        for (unsigned i = 0; kind == PILED_UP && i < count; i++)
            hits[i].time_fine += i / 20 * 14;
        return count;
    }
    if (kind == LARGE) { /* a dozen particles in a row, some of which fire the same tubes */
        unsigned count = 0;
        for (unsigned particle = 0; count <= SMALL_HITS_MAX; particle++)
            for (unsigned end = count + rich_event(model, (struct rich_load){1, 3, 1}, hits + count, NULL);
                 count < end; count++)
                hits[count].time_fine += particle % 14 * 17;
        return count;
    }
    unsigned count = kind == FEW    ? random_below(random, 4)
                     : kind == FULL ? SMALL_HITS_MAX
                                    : random_below(random, 256);
    for (unsigned i = 0; i < count; i++) {
        uint64_t bits = random_bits(random);
        hits[i] = kind == ONE_CHANNEL && i ? hits[0] : any_tube(random);
        if (kind == ANY_BITS)
            hits[i] = (struct hit){i % 2 ? hits[i].channel : (uint16_t)bits, bits >> 16, bits >> 24};
    }
    return count;
}

/* Event i is of kind i % KINDS. Some tubes are masked, and some are late. */
static int set_up(void **state)
{
    use_defaults(state);
    for (unsigned channel = 0; channel < geometry.channel_count; channel += 37) {
        geometry.tube[channel].t0_ns = channel % 3 ? 0.3F : -40;
        if (channel % 2 && geometry.tube[channel].state == TUBE_LIVE)
            geometry.tube[channel].state = TUBE_MASKED;
    }
    geometry_finish(&geometry);

    struct random random = {1};
    struct rich_model *model = rich_open(&geometry, &settings.finder, 1);
    events =
        batch_in(allocate(1, batch_bytes(EVENTS, EVENTS * EVENT_HITS_MAX)), EVENTS, EVENTS * EVENT_HITS_MAX);
    while (batch_has_room(&events))
        batch_add(&events, 0, draw_event(events.count % KINDS, model, &random, batch_next_hits(&events)),
                  EVENT_WHOLE);
    rich_close(model);
    return 0;
}

static struct finder *open_row(int row, enum backend backend, unsigned threads)
{
    struct finder *finder;
    settings.finder.backend = backend;
    assert_int_equal(settings_set(&settings, "finder", finder_name(row)), 0);
    assert_int_equal(finder_open(&finder, &settings.finder, &geometry, threads), 0);
    return finder;
}

static const struct hit *hits_of(size_t event)
{
    return events.hits + events.first_hit[event];
}

/* Each event's rings by itself, on the CPU. Valid until the next call. */
static const struct event_rings *rings_of_row(int row)
{
    static struct event_rings rings[EVENTS];
    struct finder *finder = open_row(row, BACKEND_CPU, 1);
    memset(rings, 0xff, sizeof(rings));
    for (size_t event = 0; event < EVENTS; event++)
        finder_run_event(finder, hits_of(event), batch_hit_count(&events, event), &rings[event]);
    finder_close(finder);
    return rings;
}

static void assert_same_rings(const struct event_rings *got, const struct event_rings *want)
{
    assert_int_equal(got->count, want->count);
    assert_int_equal(got->has_more, want->has_more);
    assert_memory_equal(got->ring, want->ring, want->count * sizeof(struct ring));
}

static void any_event_gives_sane_rings(void **state)
{
    for (int row = 0; row < FINDER_COUNT; row++) {
        const struct event_rings *rings = rings_of_row(row);
        unsigned total = 0;
        for (size_t event = 0; event < EVENTS; total += rings[event++].count) {
            bool hopeless = event % KINDS == FEW || event % KINDS == ONE_CHANNEL;
            if (event % KINDS == LARGE)
                assert_true(row == FINDER_MULTI ? !rings[event].has_more && rings[event].count > 10
                                                : rings[event].has_more);
            assert_in_range(rings[event].count, 0, hopeless ? 0 : EVENT_RINGS_MAX);
            for (const struct ring *ring = rings[event].ring; ring < rings[event].ring + rings[event].count;
                 ring++) {
                assert_near(ring->x_mm, geometry.centre_x_mm, 2 * geometry.reach_mm);
                assert_near(ring->y_mm, geometry.centre_y_mm, 2 * geometry.reach_mm);
                assert_near(ring->radius_mm, 140, 71);
                assert_in_range(ring->hits, 1, batch_hit_count(&events, event));
            }
        }
        assert_true(total > 10);
    }
}

static void cpu_builds_agree(void **state)
{
    struct finder_tables tables;
    static struct crowd_space space;
    finder_tables_make(&tables, &settings.finder, &geometry);
    for (int row = 0; row < FINDER_COUNT; row++) {
        const struct event_rings *want = rings_of_row(row);
        for (const struct cpu_build *build = cpu_builds(); build->name; build++)
            for (size_t event = 0; event < (row == FINDER_MULTI ? EVENTS : 2 * KINDS); event++) {
                struct event_rings got;
                build->find(row, &tables, hits_of(event), batch_hit_count(&events, event), &space, &got);
                assert_same_rings(&got, &want[event]);
            }
    }
    finder_tables_free(&tables);
}

/* The hits in another order and with other tags, among repeats and masked and unknown channels. */
static unsigned disguise(struct hit *hits, size_t event, struct random *random)
{
    unsigned count = batch_hit_count(&events, event), own = count;
    memcpy(hits, hits_of(event), count * sizeof(*hits));
    const struct hit harmless[] = {{.channel = 37}, {.channel = 500}, {.channel = UINT16_MAX}};
    for (unsigned i = 0; i < 2 * COUNT_OF(harmless) && count != SMALL_HITS_MAX; i++)
        hits[count++] = i % 2 && own ? hits[random_below(random, own)] : harmless[i / 2];
    for (unsigned i = 0; i < count; i++) {
        unsigned other = random_below(random, i + 1);
        struct hit hit = {hits[i].channel, hits[i].time_fine, random_bits(random)};
        hits[i] = hits[other];
        hits[other] = hit;
    }
    return count;
}

static void only_the_set_of_live_hits_matters(void **state)
{
    struct random random = {2};
    for (int row = 0; row < FINDER_COUNT; row++) {
        const struct event_rings *want = rings_of_row(row);
        struct finder *finder = open_row(row, BACKEND_CPU, 1);
        for (size_t event = 0; event < EVENTS; event++) {
            struct hit hits[EVENT_HITS_MAX];
            struct event_rings got;
            finder_run_event(finder, hits, disguise(hits, event, &random), &got);
            assert_same_rings(&got, &want[event]);
        }
        finder_close(finder);
    }
}

/* Runs `count` events, which repeat the sample, as one batch. */
static void check_batch(int row, enum backend backend, size_t count)
{
    const struct event_rings *want = rings_of_row(row);
    struct finder *finder = open_row(row, backend, 3);
    size_t hits = howmany(count, EVENTS) * events.first_hit[EVENTS];
    size_t ring_bytes = batch_results_bytes(count, hits);
    struct ring_slot *got = backend_alloc(finder_backend(finder), ring_bytes + batch_bytes(count, hits));
    assert_non_null(got);
    struct event_batch batch = batch_in((char *)got + ring_bytes, count, hits);
    for (size_t event = 0; event < count; event++) {
        unsigned hit_count = batch_hit_count(&events, event % EVENTS);
        memcpy(batch_next_hits(&batch), hits_of(event % EVENTS), hit_count * sizeof(struct hit));
        batch_add(&batch, 0, hit_count, EVENT_WHOLE);
    }
    memset(got, 0xff, count * sizeof(*got));
    assert_int_equal(finder_run(finder, &batch, got), 0);
    for (size_t event = 0; event < count; event++)
        assert_same_rings(slot_rings(&got[event]), &want[event % EVENTS]);
    backend_free(finder_backend(finder), got);
    finder_close(finder);
}

static void threads_share_a_batch(void **state)
{
    check_batch(FINDER_MULTI, BACKEND_CPU, 0);
    check_batch(FINDER_MULTI, BACKEND_CPU, 1001);
}

/* A team takes each event of a small batch, and a lone warp each of a larger one. */
static void cuda_agrees_with_the_cpu(void **state)
{
    need_gpu();
    for (int row = 0; row < FINDER_COUNT; row++) {
        check_batch(row, BACKEND_CUDA, EVENTS);
        check_batch(row, BACKEND_CUDA, 1027);
    }
}

static void cuda_takes_a_batch_of_any_size(void **state)
{
    need_gpu();
    check_batch(FINDER_MULTI, BACKEND_CUDA, 0);
    check_batch(FINDER_MULTI, BACKEND_CUDA, 1);
    check_batch(FINDER_MULTI, BACKEND_CUDA, 200001);
}

static int open_with(const char *key, const char *value)
{
    static struct settings changed;
    struct finder *finder;
    settings_default(&changed);
    assert_int_equal(settings_set(&changed, key, value), 0);
    return finder_open(&finder, &changed.finder, &geometry, 1);
}

static void unsuitable_settings_are_refused(void **state)
{
    assert_refused(open_with("finder", "mutli"), "there is no finder \"mutli\"; choose from: multi fit");
    assert_refused(open_with("radius_min_mm", "200"),
                   "radius_min_mm (200) must be below radius_max_mm (190.6)");
    geometry.tube[0].x_mm = 1e5F;
    geometry_finish(&geometry);
    assert_refused(open_with("backend", "cpu"), "radius_max_mm (190.6) is too small for tubes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_event_gives_sane_rings),        cmocka_unit_test(cpu_builds_agree),
        cmocka_unit_test(only_the_set_of_live_hits_matters), cmocka_unit_test(threads_share_a_batch),
        cmocka_unit_test(cuda_agrees_with_the_cpu),          cmocka_unit_test(cuda_takes_a_batch_of_any_size),
        cmocka_unit_test(unsuitable_settings_are_refused),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}

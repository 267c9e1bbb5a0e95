/* The sampler on a frame ring that the test writes, and the trend on readings that it makes up. */
#include "common/base/error.h"
#include "fpga-sim/rich/rich.h"
#include "fpga-sim/settings/models.h"
#include "gpu-pipe/backend/batches.h"
#include "tests/support/support.h"
#include "trigger/monitor/sampler.h"
#include "trigger/monitor/trend.h"

#include <stdlib.h>
#include <string.h>

static struct settings settings;
static struct geometry geometry;
static struct apparatus apparatus;
static struct frame_ring *frame_ring;
static struct sampler sampler;

static int open_sampler(void **state)
{
    settings_default(&settings);
    geometry_default(&geometry);
    apparatus = settings_apparatus(&settings);
    frame_ring = allocate(1, sizeof(*frame_ring));
    return sampler_open(&sampler, (struct frame_ring *[QUEUES_MAX]){frame_ring}, &settings, &geometry);
}

static int close_sampler(void **state)
{
    sampler_close(&sampler);
    free(frame_ring);
    return 0;
}

/* Returns its first cell. */
static uint64_t answer_event(const struct hit *hits, unsigned count)
{
    uint64_t cell = frame_ring->cells_released;
    for (unsigned i = 0; i <= count; i++)
        frame_ring->words[(cell * CELL_WORDS + i) % FRAME_RING_WORDS] =
            (i ? hits[i - 1].channel | (uint32_t)hits[i - 1].time_fine << HIT_WORD_TIME_SHIFT
               : WORD_OPENS_EVENT | count) |
            cell_tag(cell + i / CELL_WORDS);
    frame_ring->cells_released += event_cells(count);
    return cell;
}

static void visit(void)
{
    static int64_t now_ns;
    sampler_visit(&sampler, &apparatus, ++now_ns);
}

static void each_event_is_taken_once_with_the_finders_rings(void **state)
{
    struct rich_model *model = rich_open(&geometry, &settings.finder, 3);
    uint64_t events = 0, rings = 0;
    for (int i = 0; i < 300; i++) {
        struct hit hits[EVENT_HITS_MAX];
        struct event_rings found;
        unsigned count = rich_event(model, RICH_TYPICAL, hits, NULL);
        finder_run_event(sampler.finder, hits, count, &found);
        answer_event(hits, count);
        events += count > 0;
        rings += found.count;
        if (i % 7 == 0)
            visit();
    }
    rich_close(model);
    visit();
    visit();
    uint64_t counted = sampler.recent.radius_mm.outside;
    for (int bin = 0; bin < SPECTRUM_BINS; bin++)
        counted += sampler.recent.radius_mm.bin[bin];
    assert_true(rings > 200);
    assert_int_equal(counted, rings);
    assert_int_equal(sampler.events, events);
}

static void an_event_may_span_the_frame_rings_end_but_not_two_laps(void **state)
{
    struct hit hits[150];
    for (unsigned i = 0; i < COUNT_OF(hits); i++)
        hits[i] = (struct hit){.channel = i};
    frame_ring->cells_released = FRAME_RING_CELLS - 1;
    answer_event(hits, COUNT_OF(hits));
    visit();
    assert_int_equal(sampler.events, 1);
    assert_int_equal(sampler.shown.hit_count, COUNT_OF(hits));
    assert_int_equal(sampler.shown.hits[149].channel, 149);

    for (unsigned word = 0; word <= COUNT_OF(hits); word++) {
        uint64_t place = answer_event(hits, COUNT_OF(hits)) * CELL_WORDS + word;
        frame_ring->words[place % FRAME_RING_WORDS] += 1U << TAG_SHIFT;
        visit();
    }
    assert_int_equal(sampler.events, 1);
}

static void a_visit_is_bounded_and_the_sample_forgets(void **state)
{
    for (int i = 0; i < 1000; i++)
        answer_event(&(struct hit){.channel = 5}, 1);
    visit();
    assert_int_equal(sampler.recent.hits[5], settings.monitor.monitor_sample_hz / SAMPLER_VISITS_A_SECOND);
    for (int i = 0; i < 2 * SAMPLE_HALF_EVENTS; i++) {
        answer_event(&(struct hit){.channel = 6}, 1);
        visit();
    }
    assert_int_equal(sampler.recent.hits[5], 0);
    assert_in_range(sampler.recent.hits[6], SAMPLE_HALF_EVENTS, 2 * SAMPLE_HALF_EVENTS);
}

static void a_late_board_is_measured_after_the_geometrys_times(void **state)
{
    enum { LATE_FINE = 5, KNOWN_FINE = 9 };
    for (unsigned channel = 0; channel < BOARD_CHANNELS; channel++)
        geometry.tube[3 * BOARD_CHANNELS + channel].t0_ns = KNOWN_FINE * FINE_NS;
    float offsets_ns[BOARDS_MAX];
    timing_offsets(&sampler.timing, offsets_ns);
    assert_true(isnan(offsets_ns[1]));

    struct rich_model *model = rich_open(&geometry, &settings.finder, 3);
    for (int i = 0; i < 3000; i++) {
        struct hit hits[EVENT_HITS_MAX];
        unsigned count = rich_event(model, RICH_TYPICAL, hits, NULL);
        for (struct hit *hit = hits; hit < hits + count; hit++)
            hit->time_fine += (int[]){0, LATE_FINE, 0, KNOWN_FINE}[hit->channel / BOARD_CHANNELS];
        answer_event(hits, count);
        visit();
    }
    rich_close(model);
    timing_offsets(&sampler.timing, offsets_ns);
    for (unsigned board = 0; board < 4; board++)
        assert_near(offsets_ns[board], board == 1 ? LATE_FINE * FINE_NS : 0, 0.08);
    assert_true(isnan(offsets_ns[4]));
}

static struct trend trend;
static struct latency_counts latency;

/* Each of the readings comes after so many more frames, of which some lacked board 1. */
static void read_on(unsigned readings, unsigned frames, unsigned lacking, int64_t latency_ns)
{
    while (readings--) {
        struct reading reading = trend.latest;
        reading.at_ns += NS_PER_S / READINGS_A_SECOND;
        reading.books.frames_answered += frames;
        reading.books.lacking[1] += lacking;
        for (unsigned i = 0; i < frames; i++)
            latency_add(&latency, latency_ns);
        trend_add(&trend, &reading, &latency);
    }
}

static void a_boards_state_and_the_latency_outlast_a_pause_and_then_pass(void **state)
{
    read_on(2, 0, 0, 0);
    assert_int_equal(trend_board_state(&trend, 1), BOARD_STATE_UNKNOWN);
    read_on(1, 100, 100, 2000000);
    read_on(2 * TREND_POINTS, 0, 0, 0);
    assert_int_equal(trend_board_state(&trend, 0), BOARD_STATE_OK);
    assert_int_equal(trend_board_state(&trend, 1), BOARD_STATE_SILENT);
    assert_int_equal(trend_count_from(&trend.recent_latency, 1000000), 100);

    read_on(1, 100, 1, 10000);
    read_on(TREND_POINTS - 2, 100, 0, 10000);
    assert_int_equal(trend_board_state(&trend, 1), BOARD_STATE_GAPS);
    read_on(1, 100, 0, 10000);
    assert_int_equal(trend_board_state(&trend, 1), BOARD_STATE_OK);
    assert_near(trend.recent_latency.max_ns, 10000, 80);
    assert_int_equal(trend_count_from(&trend.latency, 1000000), 100);
    assert_near(trend_interval(&trend, TREND_POINTS, 0).seconds, 60, 0);
}

#define WITH_SAMPLER(test) cmocka_unit_test_setup_teardown(test, open_sampler, close_sampler)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_SAMPLER(each_event_is_taken_once_with_the_finders_rings),
        WITH_SAMPLER(an_event_may_span_the_frame_rings_end_but_not_two_laps),
        WITH_SAMPLER(a_visit_is_bounded_and_the_sample_forgets),
        WITH_SAMPLER(a_late_board_is_measured_after_the_geometrys_times),
        cmocka_unit_test(a_boards_state_and_the_latency_outlast_a_pause_and_then_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

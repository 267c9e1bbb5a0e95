/* An event's rings are all there, or it is unjudged; and only live tubes' hits count. */
#include "common/base/clock.h"
#include "formats/csv/geometry_csv.h"
#include "include/warptrig.h"
#include "tests/support/events.h"
#include "tests/support/gpu.h"

#include <math.h>

/* Fourteen tubes a ring, two rings a flash, and the flashes close enough to make one event of the board
 * stream. */
static size_t ring_hits(unsigned rings, struct warptrig_hit *hits)
{
    size_t count = 0;
    bool taken[BOARDS_CHANNELS_MAX] = {false};
    for (unsigned ring = 0; ring < rings; ring++)
        for (int step = 0; step < 14; step++) {
            double angle = 2 * M_PI * (step + 0.37 * ring) / 14;
            double x_mm = geometry.centre_x_mm + 70 * cos(2.4 * ring) + 185 * cos(angle);
            double y_mm = geometry.centre_y_mm + 70 * sin(2.4 * ring) + 185 * sin(angle);
            unsigned best = 0;
            double least_mm = INFINITY;
            for (unsigned channel = 0; channel < geometry.channel_count; channel++) {
                const struct tube *tube = &geometry.tube[channel];
                double miss_mm = hypot(tube->x_mm - x_mm, tube->y_mm - y_mm);
                if (tube->state == TUBE_LIVE && !taken[channel] && miss_mm < least_mm) {
                    least_mm = miss_mm;
                    best = channel;
                }
            }
            taken[best] = true;
            hits[count++] = (struct warptrig_hit){.channel = best, .time_fine = 9 * (ring / 2)};
        }
    return count;
}

static void write_events(void)
{
    FILE *csv = fopen("hits.csv", "we");
    fputs("event,channel,time_ns\n", csv);
    static const unsigned rings[] = {8, 15, 17, 22};
    for (size_t event = 0; event < COUNT_OF(rings); event++) {
        struct warptrig_hit hits[WARPTRIG_HITS_MAX];
        for (size_t i = 0, count = ring_hits(rings[event], hits); i < count; i++)
            fprintf(csv, "%zu,%u,%.3f\n", event, hits[i].channel, hits[i].time_fine * FINE_NS);
    }
    assert_int_equal(fclose(csv), 0);
}

static const char all_rows[] = "8 0, 15 1, 17 2, 22 3,";

static void assert_rows(const char *path, const char *rows)
{
    assert_string_equal(run_ok("cut -d, -f1,9 %s | uniq -c | xargs", path).out,
                        text("1 event,unjudged %s\n", rows));
}

static void check_commands(const char *backend)
{
    write_events();
    run_ok("warptrig rings hits.csv --backend %s -o rings.csv", backend);
    assert_rows("rings.csv", all_rows);
    run_ok("warptrig gen --from hits.csv --rate 100kHz -o spill.pcap");
    json_t *summary =
        json_done("trigger spill.pcap --backend %s --set merge_window_ns=10 --rings live.csv", backend);
    assert_int_equal(json_at(summary, "books.events_too_large"), 0);
    assert_rows("live.csv", all_rows);

    /* Only multi takes an event that is not small. */
    assert_int_equal(run("warptrig rings hits.csv --finder fit --backend %s -o rings.csv", backend).status,
                     3);
    assert_string_equal(run_ok("grep too_large rings.csv | cut -d, -f1").out, "3\n");
    summary = json_done("trigger spill.pcap --finder fit --backend %s --set merge_window_ns=10", backend);
    assert_int_equal(json_at(summary, "books.events_too_large"), 1);
}

static void all_rings_are_given_or_the_event_is_unjudged(void **state)
{
    check_commands("cpu");
}

static void the_gpu_agrees(void **state)
{
    need_gpu();
    check_commands("cuda");
}

static void keep_bits(void *bits, const struct warptrig_result *result)
{
    ((uint32_t *)bits)[result->tag] = result->bits | result->ring_count << 16 | result->rings->has_more << 31;
}

static void the_library_counts_live_hits_and_cuts_no_rings(void **state)
{
    enum { HOT = 487, ABSENT = 500 };
    geometry.tube[HOT].state = TUBE_MASKED;
    FILE *file = fopen("masked.csv", "we");
    geometry_write(&geometry, 7, file);
    assert_int_equal(fclose(file), 0);
    struct warptrig_config *config = warptrig_config_new();
    struct warptrig_finder *finder;
    struct warptrig_stream *stream;
    uint32_t bits[4];
    assert_int_equal(warptrig_config_set(config, "geometry", "masked.csv"), 0);
    assert_int_equal(warptrig_config_set(config, "bit11", "few: hits ..14"), 0);
    assert_int_equal(warptrig_finder_open(&finder, config), 0);
    assert_int_equal(warptrig_stream_open(&stream, finder, 1, keep_bits, bits), 0);

    struct warptrig_hit hits[WARPTRIG_HITS_MAX + 100];
    assert_int_equal(warptrig_stream_push(stream, 0, hits, ring_hits(17, hits)), 0);
    size_t count = ring_hits(1, hits);
    for (size_t i = count; i < COUNT_OF(hits); i++)
        hits[i] = (struct warptrig_hit){.channel = i % 2 ? HOT : ABSENT};
    assert_int_equal(warptrig_stream_push(stream, 1, hits, count), 0);
    assert_int_equal(warptrig_stream_push(stream, 2, hits, 100), 0);
    assert_int_equal(warptrig_stream_push(stream, 3, hits, COUNT_OF(hits)), 0);
    assert_int_equal(warptrig_stream_close(stream), 0);
    assert_int_equal(bits[0] >> 16, 1 << 15 | 17);
    assert_int_equal(bits[0] & (WARPTRIG_UNJUDGED | 0xf), 1 << 3);
    assert_true(bits[1] & 1 << 11);
    assert_int_equal(bits[2], bits[1]);
    assert_int_equal(bits[3], bits[1]);
    warptrig_finder_close(finder);
    warptrig_config_free(config);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_rings_are_given_or_the_event_is_unjudged),
        cmocka_unit_test(the_gpu_agrees),
        cmocka_unit_test(the_library_counts_live_hits_and_cuts_no_rings),
    };
    return cmocka_run_group_tests(tests, use_defaults, NULL);
}

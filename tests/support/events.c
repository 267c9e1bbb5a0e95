#include "tests/support/events.h"

#include "formats/events/m2egp.h"
#include "fpga-sim/rich/rich.h"
#include "fpga-sim/settings/models.h"

enum { EVENTS_MAX = 40000, HITS_MAX = 1000000, EVENTS_A_READ = 7 };

struct geometry geometry;
struct settings settings;
struct event_batch events;
uint64_t event_numbers[EVENTS_MAX + EVENTS_A_READ];

int use_defaults(void **state)
{
    geometry_default(&geometry);
    settings_default(&settings);
    return 0;
}

int read_events(const char *path)
{
    static void *block;
    if (!block)
        block = allocate(1, batch_bytes(COUNT_OF(event_numbers), HITS_MAX));
    events = batch_in(block, COUNT_OF(event_numbers), HITS_MAX);
    struct event_source *source = NULL;
    int status = source_open(&source, path, &settings, &geometry);
    for (size_t before = SIZE_MAX; !status && events.count != before;) {
        before = events.count;
        assert_true(before <= EVENTS_MAX);
        events.capacity = before + EVENTS_A_READ;
        status = source_read_numbered(source, &events, event_numbers);
    }
    source_close(source);
    return status;
}

void write_simulated(const char *name, unsigned count)
{
    FILE *file = fopen(text("%s.m2egp", name), "we"), *truth_file = fopen(text("%s.truth.csv", name), "we");
    assert_true(file && truth_file);
    fputs("event,x_mm,y_mm,radius_mm,hits\n", truth_file);
    struct rich_model *model = rich_open(&geometry, &settings.finder, 1);
    for (unsigned event = 0; event < count; event++) {
        struct hit hits[EVENT_HITS_MAX];
        struct rich_truth truth;
        uint8_t bytes[M2EGP_EVENT_BYTES_MAX];
        int length = m2egp_encode(bytes, 1024LL * event, hits, rich_event(model, RICH_TYPICAL, hits, &truth));
        assert_true(length > 0);
        fwrite(bytes, 1, length, file);
        if (!truth.count)
            fprintf(truth_file, "%u,,,,\n", event);
        for (const struct ring *ring = truth.ring; ring < truth.ring + truth.count; ring++)
            fprintf(truth_file, "%u,%f,%f,%f,%u\n", event, ring->x_mm, ring->y_mm, ring->radius_mm,
                    ring->hits);
    }
    rich_close(model);
    assert_int_equal(fclose(file) | fclose(truth_file), 0);
}

struct score score_simulated(struct finder *finder, struct rich_load load, size_t count)
{
    struct rich_model *model = rich_open(&geometry, &settings.finder, 1);
    struct sample sample;
    struct score score = {.matching = {20, 12, 7}};
    double ns_per_event;
    assert_int_equal(sample_simulate(&sample, model, load, 0, count), 0);
    assert_int_equal(stopwatch_run(finder, &sample, (struct trial){count, count, 0, &score}, &ns_per_event),
                     0);
    sample_free(&sample);
    finder_close(finder);
    rich_close(model);
    return score;
}

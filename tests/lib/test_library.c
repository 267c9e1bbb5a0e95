/* The public API, on the GPU where there is one. */
#include "include/warptrig.h"
#include "tests/support/events.h"

#include <pthread.h>
#include <string.h>

enum { EVENTS = 20000 }; /* more than a stream's batch on either back end */

static struct warptrig_finder *finder;
static struct ring_slot wanted[EVENTS];

static int set_up(void **state)
{
    use_defaults(state);
    write_simulated("events", EVENTS);
    assert_int_equal(read_events("events.m2egp"), 0);
    struct finder *engine;
    assert_int_equal(finder_open(&engine, &settings.finder, &geometry, 1), 0);
    for (size_t i = 0; i < EVENTS; i++)
        finder_run_event(engine, events.hits + events.first_hit[i], batch_hit_count(&events, i),
                         (struct event_rings *)&wanted[i]);
    finder_close(engine);

    write_text("menu.ini", "[menu]\nbit4 = busy: hits 30..\nbit5 =\nbit6 =\n");
    struct warptrig_config *config = warptrig_config_new();
    assert_int_equal(warptrig_config_read(config, "menu.ini"), 0);
    assert_int_equal(warptrig_config_set(config, "bit11", "two: rings 2"), 0);
    assert_int_equal(warptrig_finder_open(&finder, config), 0);
    warptrig_config_free(config);
    return 0;
}

static int tear_down(void **state)
{
    warptrig_finder_close(finder);
    return 0;
}

static const struct warptrig_hit *hits_of(size_t event)
{
    return (const struct warptrig_hit *)events.hits + events.first_hit[event];
}

static bool are_wanted(const struct warptrig_rings *rings, size_t event)
{
    return rings->count == wanted[event].count &&
           !memcmp(rings->ring, wanted[event].ring, rings->count * sizeof(struct ring));
}

/* Gives NULL if all is well. */
static void *search_batches(void *unused)
{
    struct warptrig_batch *batch;
    bool sound = !warptrig_batch_new(&batch, finder, 1500, 30000);
    for (size_t first = 0, next = 0; sound && first < EVENTS / 4; first = next) {
        for (batch->count = 0; !warptrig_batch_add(batch, hits_of(next), batch_hit_count(&events, next));)
            next++;
        sound = next > first && !warptrig_find(batch);
        for (size_t i = 0; sound && i < batch->count; i++)
            sound = are_wanted(&batch->rings[i], first + i);
    }
    warptrig_batch_free(batch);
    return sound ? NULL : finder;
}

static void threads_share_a_finder(void **state)
{
    pthread_t threads[3];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, search_batches, NULL), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        void *fault;
        pthread_join(threads[i], &fault);
        assert_null(fault);
    }
}

static bool is_oversize(uint64_t event)
{
    return event % 1000 == 7;
}

static void check_result(void *delivered, const struct warptrig_result *result)
{
    size_t event = (*(size_t *)delivered)++, rings = wanted[event].count;
    assert_int_equal(result->tag, ~event);
    if (is_oversize(event)) {
        assert_true(result->bits == WARPTRIG_UNJUDGED && !result->rings->count);
        return;
    }
    assert_true(are_wanted(result->rings, event));
    assert_int_equal(result->bits,
                     1 << MIN(rings, 3) | (batch_hit_count(&events, event) >= 30) << 4 | (rings == 2) << 11);
}

static void a_stream_gives_every_event_in_order_with_its_bits(void **state)
{
    size_t delivered = 0;
    struct warptrig_stream *stream;
    assert_int_equal(warptrig_stream_open(&stream, finder, 2, check_result, &delivered), 0);
    for (size_t event = 0; event < EVENTS; event++) {
        size_t count = is_oversize(event) ? WARPTRIG_HITS_MAX + 1 : batch_hit_count(&events, event);
        assert_int_equal(warptrig_stream_push(stream, ~event, hits_of(event), count), 0);
        if (event == 0 || event == 100) {
            assert_int_equal(warptrig_stream_flush(stream), 0);
            assert_int_equal(delivered, event + 1);
        }
    }
    assert_int_equal(warptrig_stream_close(stream), 0);
    assert_int_equal(delivered, EVENTS);
    assert_string_equal(warptrig_bit_name(finder, 11), "two");
    assert_true(!warptrig_bit_name(finder, 0) && !warptrig_bit_name(finder, 5) &&
                !warptrig_bit_name(finder, 12));
}

static void bad_settings_are_refused_and_change_nothing(void **state)
{
    struct warptrig_config *config = warptrig_config_new();
    struct warptrig_finder *other;
    write_text("bad.ini", "[finder]\nfinder = none\nradius_max_mm = wide\n");
    assert_refused(warptrig_config_read(config, "bad.ini"), "bad.ini:3");
    assert_refused(warptrig_config_read(config, NULL), "NULL");
    assert_refused(warptrig_config_set(config, "backend", "tpu"), "auto|cuda|cpu");
    assert_refused(warptrig_config_set(config, "colour", "red"), "colour");
    assert_int_equal(warptrig_finder_open(&other, config), 0);
    warptrig_finder_close(other);

    assert_int_equal(warptrig_config_set(config, "geometry", "absent.csv"), 0);
    assert_int_equal(warptrig_finder_open(&other, config), -ENOENT);
    assert_contains(warptrig_error(), "absent.csv");
    assert_null(other);
    warptrig_config_free(config);
}

static void bad_batches_are_refused(void **state)
{
    struct warptrig_batch *batch;
    struct warptrig_stream *stream;
    assert_refused(warptrig_stream_open(&stream, finder, 0, check_result, NULL), "threads");
    assert_refused(warptrig_batch_new(&batch, finder, SIZE_MAX, 1), "a batch holds");
    assert_int_equal(warptrig_batch_new(&batch, finder, 2, WARPTRIG_HITS_MAX + 45), 0);
    assert_int_equal(warptrig_find(batch), 0);
    assert_int_equal(warptrig_batch_add(batch, hits_of(0), WARPTRIG_HITS_MAX + 1), -E2BIG);

    struct warptrig_hit junk[WARPTRIG_HITS_MAX];
    memset(junk, 0xff, sizeof(junk));
    assert_int_equal(warptrig_batch_add(batch, junk, COUNT_OF(junk)), 0);
    assert_int_equal(warptrig_batch_add(batch, junk, 46), -ENOBUFS);
    assert_int_equal(warptrig_batch_add(batch, junk, 45), 0);
    assert_int_equal(warptrig_find(batch), 0);
    assert_int_equal(batch->rings[0].count, 0);

    const uint32_t ends[][2] = {
        {WARPTRIG_HITS_MAX + 1, WARPTRIG_HITS_MAX + 45}, {10, 9}, {100, WARPTRIG_HITS_MAX + 46}};
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        memcpy(batch->first_hit + 1, ends[i], sizeof(ends[i]));
        assert_refused(warptrig_find(batch), "has hits");
    }
    batch->count = 3;
    assert_refused(warptrig_find(batch), "room for 2");
    warptrig_batch_free(batch);
}

static void an_empty_batch_takes_any_event(void **state)
{
    struct warptrig_batch *batch;
    assert_int_equal(warptrig_batch_new(&batch, finder, 1, 32), 0);
    assert_int_equal(warptrig_batch_add(batch, hits_of(0), WARPTRIG_HITS_MAX), 0);
    warptrig_batch_free(batch);
}

static void handles_that_failed_to_open_are_refused(void **state)
{
    struct warptrig_batch *batch;
    struct warptrig_stream *stream;
    assert_refused(warptrig_config_set(NULL, "finder", "fit"), "NULL");
    assert_refused(warptrig_config_plugin(NULL, "mine.so"), "NULL");
    assert_refused(warptrig_batch_new(&batch, NULL, 1, 1), "NULL");
    assert_refused(warptrig_batch_add(batch, hits_of(0), 1), "NULL");
    assert_refused(warptrig_find(batch), "NULL");
    assert_refused(warptrig_stream_open(&stream, NULL, 1, check_result, NULL), "NULL");
    assert_refused(warptrig_stream_push(stream, 0, hits_of(0), 1), "NULL");
    assert_refused(warptrig_stream_flush(stream), "NULL");
    assert_int_equal(warptrig_stream_close(stream), 0);
}

static void no_configuration_means_the_defaults(void **state)
{
    struct warptrig_finder *other;
    assert_int_equal(warptrig_finder_open(&other, NULL), 0);
    assert_string_equal(warptrig_bit_name(other, 4), settings.menu.line[MENU_L0][0].name);
    warptrig_finder_close(other);
}

static struct warptrig_reader *reader_of(const char *path)
{
    struct warptrig_reader *reader;
    assert_int_equal(warptrig_reader_open(&reader, NULL, &(struct warptrig_input){&path, 1, NULL, -1, -1}),
                     0);
    return reader;
}

static void a_readers_events_become_rows_on_several_threads(void **state)
{
    struct warptrig_reader *reader = reader_of("events.m2egp");
    struct warptrig_finder *own;
    assert_int_equal(warptrig_finder_open_for(&own, NULL, warptrig_reader_origin(reader)), 0);
    size_t event = 0;
    for (struct warptrig_events flat = {.count = 1}; flat.count;) {
        struct warptrig_rows *rows;
        assert_int_equal(warptrig_reader_next(reader, SIZE_MAX, &flat), 0);
        assert_int_equal(warptrig_rows_open(&rows, own, &flat, 3, true), 0);
        while (!rows->is_done)
            assert_int_equal(warptrig_rows_find(rows), 0);
        for (size_t i = 0; i < flat.count; i++, event++) {
            assert_int_equal(rows->first_row[i + 1] - rows->first_row[i], MAX(wanted[event].count, 1));
            assert_int_equal(rows->event[rows->first_row[i]], event);
            for (unsigned ring = 0; ring < wanted[event].count; ring++)
                assert_true(rows->x_mm[rows->first_row[i] + ring] == wanted[event].ring[ring].x_mm);
        }
        warptrig_rows_close(rows);
    }
    int has_loss;
    assert_int_equal(event, EVENTS);
    assert_string_equal(warptrig_reader_remarks(reader, &has_loss), "");
    assert_false(has_loss);
    warptrig_finder_close(own);
    warptrig_reader_close(reader);
}

static void offsets_that_leave_the_arrays_are_refused(void **state)
{
    static const int64_t offsets[][3] = {{0, 2, 4}, {-1, 1, 3}, {0, 3, 1}, {INT64_MIN, INT64_MAX, 0}};
    for (size_t i = 0; i < COUNT_OF(offsets); i++) {
        struct warptrig_events flat = {2, 3, offsets[i], .channel = (uint32_t[]){1, 2, 3}};
        struct warptrig_rows *rows;
        assert_int_equal(warptrig_rows_open(&rows, finder, &flat, 2, true), 0);
        assert_int_equal(warptrig_rows_find(rows), -EINVAL);
        assert_contains(warptrig_error(), "has the hits from");
        assert_int_equal(warptrig_rows_find(rows), -EINVAL);
        warptrig_rows_close(rows);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_share_a_finder),
        cmocka_unit_test(a_stream_gives_every_event_in_order_with_its_bits),
        cmocka_unit_test(bad_settings_are_refused_and_change_nothing),
        cmocka_unit_test(bad_batches_are_refused),
        cmocka_unit_test(an_empty_batch_takes_any_event),
        cmocka_unit_test(handles_that_failed_to_open_are_refused),
        cmocka_unit_test(no_configuration_means_the_defaults),
        cmocka_unit_test(a_readers_events_become_rows_on_several_threads),
        cmocka_unit_test(offsets_that_leave_the_arrays_are_refused),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}

#include "common/base/error.h"
#include "common/base/histogram.h"
#include "common/base/lines.h"
#include "common/base/output.h"
#include "common/base/queue.h"
#include "common/base/random.h"
#include "common/geometry/geometry.h"
#include "tests/support/support.h"

#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void percentiles_are_never_low_and_within_a_percent(void **state)
{
    static struct histogram histogram;
    for (int64_t i = 1; i <= 100000; i++)
        histogram_add(&histogram, 37 * i);
    const double percents[] = {0.001, 1, 50, 99, 99.999};
    for (size_t i = 0; i < COUNT_OF(percents); i++) {
        int64_t exact = 37 * llround(1000 * percents[i]);
        assert_in_range(histogram_percentile_ns(&histogram, percents[i]), exact, exact + exact / 100);
    }
    histogram_add(&histogram, INT64_MAX);
    assert_int_equal(histogram_percentile_ns(&histogram, 100), INT64_MAX);
}

enum { MESSAGES = 20000, MESSAGE_BYTES_MAX = 100 };

static void *write_messages(void *queue)
{
    for (unsigned i = 0; i < MESSAGES; i++) {
        void *message;
        while (!(message = queue_reserve(queue)))
            sched_yield();
        memset(message, (uint8_t)i, i % MESSAGE_BYTES_MAX);
        queue_push(queue, i % MESSAGE_BYTES_MAX);
    }
    return NULL;
}

static void a_queue_carries_every_message_whole_between_threads(void **state)
{
    struct queue queue;
    queue_open(&queue, 1 << 14, MESSAGE_BYTES_MAX);
    pthread_t writer;
    pthread_create(&writer, NULL, write_messages, &queue);
    for (unsigned i = 0; i < MESSAGES; i++, queue_pop(&queue)) {
        uint8_t *message, wanted[MESSAGE_BYTES_MAX];
        size_t length;
        while (!(message = queue_peek(&queue, &length)))
            sched_yield();
        assert_int_equal(length, i % MESSAGE_BYTES_MAX);
        assert_memory_equal(message, memset(wanted, (uint8_t)i, length), length);
    }
    pthread_join(writer, NULL);
    assert_null(queue_peek(&queue, NULL));
    queue_close(&queue);
}

static void an_output_replaces_the_old_file_only_when_it_succeeds(void **state)
{
    write_text("result", "old");
    assert_int_equal(symlink("result", "link"), 0);
    for (int status = -EIO; status <= 0; status += EIO) {
        struct output output;
        assert_int_equal(output_open(&output, "link"), 0);
        fputs("new", output.file);
        assert_string_equal(read_file("result", NULL), "old");
        assert_int_equal(output_close(&output, status), status);
        assert_string_equal(read_file("result", NULL), status ? "old" : "new");
        assert_string_equal(run_ok("ls -F").out, "link@\nresult\n");
    }

    struct output full;
    assert_int_equal(output_open(&full, "/dev/full"), 0);
    fputs("new", full.file);
    assert_int_equal(output_close(&full, 0), -ENOSPC);
}

static void the_default_geometry_is_two_grids_of_976_tubes_at_18_mm(void **state)
{
    static struct geometry geometry;
    geometry_default(&geometry);
    assert_int_equal(geometry.tube_count, 2 * 976);
    assert_int_equal(geometry.board_mask, 0xf);
    assert_near(geometry.pitch_mm, 18, 0.01);
    assert_near(geometry.reach_mm, 25.5 + 18 * sqrt(976 * sqrt(3) / 2 / M_PI), 5);
}

enum { LINES = 200, LINE_BYTES = 5000 /* more than a pipe takes in one piece */ };

/* Nothing reads the pipe until the child has ended. It exits with the number of lines that it dropped. */
static void lines_for_a_blocked_pipe_are_dropped_whole_and_counted(void **state)
{
    int ends[2], how;
    assert_int_equal(pipe(ends), 0);
    fflush(NULL);
    pid_t child = fork();
    if (!child) {
        alarm(60);
        if (dup2(ends[1], STDOUT_FILENO) < 0 || lines_divert())
            _exit(0);
        for (int i = 0; i < LINES; i++)
            printf("%0*d\n", LINE_BYTES - 1, i);
        _exit(lines_settle().of_stdout);
    }
    close(ends[1]);
    waitpid(child, &how, 0);
    assert_true(WIFEXITED(how));
    assert_in_range(WEXITSTATUS(how), 1, LINES - 1);
    static char taken[LINES * LINE_BYTES];
    assert_int_equal(read(ends[0], taken, sizeof(taken)), (LINES - WEXITSTATUS(how)) * LINE_BYTES);
    close(ends[0]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(percentiles_are_never_low_and_within_a_percent),
        cmocka_unit_test(a_queue_carries_every_message_whole_between_threads),
        cmocka_unit_test(an_output_replaces_the_old_file_only_when_it_succeeds),
        cmocka_unit_test(the_default_geometry_is_two_grids_of_976_tubes_at_18_mm),
        cmocka_unit_test(lines_for_a_blocked_pipe_are_dropped_whole_and_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The resident kernel on a frame ring whose tags come round again. The CPU gives the verdicts to expect. */
#include "common/frame_ring/host.h"
#include "fpga-sim/rich/rich.h"
#include "gpu-pipe/live/pipe.h"
#include "tests/support/events.h"
#include "tests/support/gpu.h"

enum { SHORT_HITS_MAX = 2 * LINE_WORDS - 1, KIND_EVENTS = 61, TRAP_STRIDE = 17 };

/* A SMALL event leaves the second half of its cell as it was. BAIT fills that half with unmapped channels,
 * which would show in the verdict of a LARGE event that took them for its own. A DOUBLE event takes two
 * cells. */
enum kind { SMALL, BAIT, LARGE, DOUBLE, KINDS };

static struct event {
    alignas(CACHE_LINE_BYTES) uint32_t words[1 + SMALL_HITS_MAX];
    unsigned hit_count;
    uint32_t verdict; /* without its tag */
} pool[KINDS][KIND_EVENTS];

static struct frame_ring *frame_ring;
static struct pipe *judging;
static struct event *written[FRAME_RING_CELLS]; /* NULL for an event's second cell */
static uint64_t cells, cells_checked, wrong_verdicts;

static void make_pool(void)
{
    static const unsigned fewest[] = {0, CELL_WORDS - 1, SHORT_HITS_MAX + 1, CELL_WORDS};
    static const unsigned most[] = {SHORT_HITS_MAX, CELL_WORDS - 1, CELL_WORDS - 1, 2 * CELL_WORDS - 1};
    struct rich_model *model = rich_open(&geometry, &settings.finder, 1);
    for (int kind = 0; kind < KINDS; kind++) {
        for (struct event *event = pool[kind]; event < pool[kind] + KIND_EVENTS; event++) {
            struct hit hits[SMALL_HITS_MAX] = {0};
            struct rich_load load = {0, 4, kind == SMALL ? 1 : fewest[kind] / 2};
            do
                event->hit_count = rich_event(model, load, hits, NULL);
            while (event->hit_count < fewest[kind] || event->hit_count > most[kind]);
            for (unsigned i = SHORT_HITS_MAX; kind == BAIT && i < event->hit_count; i++)
                hits[i].channel = CHANNELS_MAX - 1;
            memcpy(event->words + 1, hits, event->hit_count * sizeof(*hits));
        }
    }
    rich_close(model);
}

static void open_pipe(enum backend backend)
{
    settings.finder.backend = backend;
    settings.trigger.mode = MODE_RESIDENT;
    cells = cells_checked = 0;
    assert_int_equal(frame_ring_open(&frame_ring), 0);
    struct pipe_config config = {{frame_ring}, 1, &settings, &geometry, NULL, 0};
    assert_int_equal(pipe_open(&judging, &config), 0);
    assert_int_equal(pipe_start(judging, pipe_tasks_wanted(judging) > 0), 0);
}

static int close_pipe(void **state)
{
    pipe_close(judging);
    frame_ring_close(frame_ring);
    return 0;
}

static void write_event(struct event *event)
{
    written[(cells + event_cells(event->hit_count) - 1) % FRAME_RING_CELLS] = NULL;
    written[cells % FRAME_RING_CELLS] = event;
    frame_ring_write(frame_ring, cells, event->words, event->hit_count);
    cells += event_cells(event->hit_count);
}

static uint32_t await_verdict(uint64_t cell)
{
    uint32_t verdict;
    int64_t deadline_ns = 0;
    while (!word_has_tag(verdict = FRAME_RING_LOAD(frame_ring->verdicts[cell % FRAME_RING_CELLS]),
                         cell_tag(cell))) {
        deadline_ns = deadline_ns ? deadline_ns : clock_ns() + 2 * NS_PER_S;
        assert_true(clock_ns() < deadline_ns);
        if (pipe_tasks_wanted(judging)) {
            struct pipe_task task = pipe_task(judging, 0, 0);
            task.poll(task.state);
        }
    }
    return verdict & ~TAG_MASK;
}

/* The CPU's verdicts are noted, and the GPU's compared with them. */
static void take_verdicts(bool to_note)
{
    frame_ring_finish_writes();
    FRAME_RING_STORE(frame_ring->cells_written, cells);
    assert_int_equal(pipe_check(judging), 0);
    for (; cells_checked < cells; cells_checked++) {
        uint32_t verdict = await_verdict(cells_checked);
        struct event *event = written[cells_checked % FRAME_RING_CELLS];
        if (event && to_note)
            event->verdict = verdict;
        wrong_verdicts += event && verdict != event->verdict;
    }
}

/* Lets the kernel see the first half of the cell, beside whatever the second still holds, for many polls. */
static void write_slowly(struct event *event)
{
    take_verdicts(false);
    for (unsigned word = 0; word <= SHORT_HITS_MAX; word++)
        FRAME_RING_STORE(frame_ring->words[word_place(cells, word)],
                         (word ? event->words[word] : WORD_OPENS_EVENT | event->hit_count) | cell_tag(cells));
    clock_sleep_ns(50000);
    write_event(event);
}

/* Every TRAP_STRIDE cells there is one that gets BAIT in lap 0, and only SMALL events until that lap's tag is
 * back. */
static void old_words_do_not_pass_for_new_when_the_tags_wrap(void **state)
{
    need_gpu();
    make_pool();
    open_pipe(BACKEND_CPU);
    for (int i = 0; i < KINDS * KIND_EVENTS; i++)
        write_event(&pool[i / KIND_EVENTS][i % KIND_EVENTS]);
    take_verdicts(true);
    close_pipe(state);
    assert_true(pool[BAIT][0].verdict & ~pool[LARGE][0].verdict & VERDICT_UNMAPPED_HITS);

    open_pipe(BACKEND_CUDA);
    while (cells < (TAG_LAPS + 2) * FRAME_RING_CELLS) {
        unsigned lap = cells / FRAME_RING_CELLS, place = cells % FRAME_RING_CELLS % TRAP_STRIDE,
                 pick = cells % KIND_EVENTS;
        if (cells - cells_checked > FRAME_RING_CELLS / 2)
            take_verdicts(false);
        if (place == 0 && lap == TAG_LAPS)
            write_slowly(&pool[LARGE][pick]);
        else if (place == 0)
            write_event(&pool[lap ? SMALL : BAIT][pick]);
        else
            write_event(&pool[place == 1 + lap % 8 ? DOUBLE : pick % 5 ? SMALL : LARGE][pick]);
    }
    take_verdicts(false);
    assert_int_equal(wrong_verdicts, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(old_words_do_not_pass_for_new_when_the_tags_wrap, use_defaults,
                                        close_pipe),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

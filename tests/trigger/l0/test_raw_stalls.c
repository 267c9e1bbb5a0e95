/* The raw path on two queues, in virtual time, while one of them brings nothing for a while. */
#include "tests/support/captures.h"
#include "tests/support/events.h"

#include "common/frame_ring/host.h"
#include "trigger/l0/raw/raw_path.h"

enum { QUEUES = 2, STEP_NS = 1000, GAP_FROM_NS = 200000, GAP_TO_NS = 600000, END_NS = 1200000 };

struct feed {
    struct capture_reader *reader;
    struct udp_datagram datagram;
    int64_t time_ns, first_ns;
    bool has_datagram;
};

static void read_next(struct feed *feed)
{
    feed->has_datagram = capture_next_datagram(feed->reader, &feed->datagram, &feed->time_ns) > 0;
    feed->first_ns = feed->first_ns ? feed->first_ns : feed->time_ns;
}

static void receive(struct feed *feed, struct slicer *slicer, unsigned queue, int64_t now_ns)
{
    for (; feed->has_datagram && feed->time_ns - feed->first_ns < now_ns; read_next(feed))
        if (payload_board(INPUT_TEL62, feed->datagram.payload, feed->datagram.length) % 4 / 3 == queue)
            assert_true(slicer_datagram(slicer, &feed->datagram, now_ns));
}

/* The last board has the second queue to itself. */
static unsigned frames_lacking_it(bool is_receiver_held_up)
{
    struct frame_ring *rings[QUEUES];
    struct feed feeds[QUEUES] = {0};
    for (int queue = 0; queue < QUEUES; queue++) {
        assert_int_equal(frame_ring_open(&rings[queue]), 0);
        assert_int_equal(capture_open(&feeds[queue].reader, "raw.pcap"), 0);
        read_next(&feeds[queue]);
    }
    settings.input.input = INPUT_TEL62;
    struct raw_builder *builder = raw_builder_open(&settings, &geometry, rings, QUEUES, NULL);
    struct raw_path *path = raw_path_open(builder, &settings, &geometry, 1, true);
    for (int64_t now_ns = STEP_NS; now_ns < END_NS; now_ns += STEP_NS) {
        for (unsigned queue = 0; queue < QUEUES; queue++) {
            bool is_in_gap = queue && now_ns > GAP_FROM_NS && now_ns < GAP_TO_NS;
            if (!is_in_gap)
                receive(&feeds[queue], &path->slicer[queue], queue, now_ns);
            if (!is_in_gap || !is_receiver_held_up)
                slicer_idle(&path->slicer[queue], now_ns);
        }
        raw_path_poll(path, now_ns);
    }
    unsigned lacking = 0;
    for (int queue = 0; queue < QUEUES; queue++) {
        assert_true(rings[queue]->frames_written > 70);
        for (uint64_t frame = 0; frame < rings[queue]->frames_written; frame++)
            lacking += rings[queue]->frames[frame].missing_boards != 0;
        capture_close(feeds[queue].reader);
    }
    raw_path_close(path);
    raw_builder_close(builder);
    for (int queue = 0; queue < QUEUES; queue++)
        frame_ring_close(rings[queue]);
    return lacking;
}

static void a_late_board_is_missing_but_not_that_of_a_late_receiver(void **state)
{
    run_ok("warptrig gen -o raw.pcap --input tel62 --events 1000 --rate 1MHz");
    assert_in_range(frames_lacking_it(false), 15, 30);
    assert_int_equal(frames_lacking_it(true), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_late_board_is_missing_but_not_that_of_a_late_receiver, use_defaults),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

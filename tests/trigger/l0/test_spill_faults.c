/* Where spills begin and end when the boards disagree, or a capture is replayed again. */
#include "tests/support/l0_rig.h"

enum { FRAMES = 900 };

static void next_spill_number(struct rig *rig)
{
    for (size_t i = 0; i < rig->packet_count; i++)
        rig->packets[i].header.spill++;
}

static void end_early(struct rig *rig, struct packet *packet, uint32_t frame)
{
    if ((frame == 20 || frame == 300) && packet->header.board == 2)
        packet->header.flags |= BOARD_END_OF_BURST;
    rig_send(rig, packet);
}

static void one_board_cannot_end_the_burst(void **state)
{
    for (unsigned queues = 1; queues <= 4; queues *= 2) {
        struct rig *rig = rig_open(queues, FRAMES, 2e6);
        struct books books = rig_run(rig, end_early);
        assert_false(books_show_loss(&books));
        assert_int_equal(rig->spill_count, 1);
    }
}

static void one_board_cannot_prolong_it(void **state)
{
    for (unsigned queues = 1; queues <= 4; queues *= 4) {
        struct rig *rig = rig_open(queues, FRAMES, 2e6);
        rig_play(rig, 0, FRAMES, NULL);
        struct packet packet = *rig_packet(rig, 1, 1);
        for (packet.header.frame = FRAMES; packet.header.frame < 2 * FRAMES; packet.header.frame++) {
            rig_send(rig, &packet);
            rig_wait(rig, 1);
        }
        rig_settle(rig);
        assert_int_equal(rig->answer_count, FRAMES);
    }
}

static void restart_two(struct rig *rig, struct packet *packet, uint32_t frame)
{
    if (packet->header.board < 2 && frame >= 400) {
        packet->header.frame -= 400;
        packet->header.flags &= ~BOARD_END_OF_BURST;
    }
    rig_send(rig, packet);
}

static void two_boards_that_restart_together_open_no_spill(void **state)
{
    struct rig *rig = rig_open(1, FRAMES, 2e6);
    assert_int_equal(BOOKED(rig_run(rig, restart_two), frames_incomplete), FRAMES - 400);
}

static void a_running_trigger_answers_for_a_spills_lost_start(void **state)
{
    struct rig *rig = rig_open(2, FRAMES, 2e6);
    rig_play(rig, 0, FRAMES, NULL);
    rig_wait(rig, 1000);
    next_spill_number(rig);
    rig_play(rig, 100, FRAMES, NULL);
    assert_int_equal(BOOKED(rig_settle(rig), frames_missing), 100);
    assert_answers(rig, FRAMES, 0, FRAMES);
}

static void leave_gap(struct rig *rig, struct packet *packet, uint32_t frame)
{
    if (frame < 400 || frame >= 600)
        rig_send(rig, packet);
}

static void a_gap_in_an_overlong_spill_is_answered_for(void **state)
{
    struct rig *rig = rig_open(1, FRAMES, 2e6);
    rig->answerer->stream.config.spill_frames = 300;
    assert_int_equal(BOOKED(rig_run(rig, leave_gap), frames_missing), 200);
}

/* The queues then disagree on how often the spill has begun. */
static void a_capture_can_be_replayed_after_any_part_of_itself(void **state)
{
    const uint32_t parts[][2] = {{0, 1}, {0, 6}, {0, 300}, {FRAMES - 1, FRAMES}};
    for (size_t i = 0; i < 2 * COUNT_OF(parts); i++) {
        struct rig *rig = rig_open(i % 2 ? 4 : 2, FRAMES, 2e6);
        rig_play(rig, parts[i / 2][0], parts[i / 2][1], NULL);
        rig_wait(rig, 2000);
        size_t before = rig->answer_count;
        rig_play(rig, 0, FRAMES, NULL);
        rig_settle(rig);
        assert_int_equal(rig->answer_count - before, FRAMES);
        assert_answers(rig, before, 0, FRAMES);
        assert_judged(rig, before + rig->route.queues, before + FRAMES);
    }
}

static void lose_in_last(struct rig *rig, struct packet *packet, uint32_t frame)
{
    if (frame != FRAMES - 1 || packet->header.board != 2)
        rig_send(rig, packet);
}

static void the_next_spill_waits_for_an_incomplete_last_frame(void **state)
{
    struct rig *rig = rig_open(2, FRAMES, 2e6);
    rig_play(rig, 0, FRAMES, lose_in_last);
    next_spill_number(rig);
    rig_play(rig, 0, FRAMES, NULL);
    rig_settle(rig);
    assert_answers(rig, 0, 0, FRAMES);
    assert_answers(rig, FRAMES, 0, FRAMES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_board_cannot_end_the_burst),
        cmocka_unit_test(one_board_cannot_prolong_it),
        cmocka_unit_test(two_boards_that_restart_together_open_no_spill),
        cmocka_unit_test(a_running_trigger_answers_for_a_spills_lost_start),
        cmocka_unit_test(a_gap_in_an_overlong_spill_is_answered_for),
        cmocka_unit_test(a_capture_can_be_replayed_after_any_part_of_itself),
        cmocka_unit_test(the_next_spill_waits_for_an_incomplete_last_frame),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

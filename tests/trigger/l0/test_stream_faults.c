/* Boards, spills and the finder misbehaving over many frames. */
#include "gpu-pipe/live/live.h"
#include "tests/support/l0_rig.h"

enum { FRAMES = 900, FROM = 200, UNTIL = 600 };

static void assert_dead(const struct spill_log *log, uint32_t first, uint32_t last)
{
    assert_int_equal(log->dead.count, 1);
    assert_int_equal(log->dead.range[0].first, first);
    assert_int_equal(log->dead.range[0].last, last);
}

/* After the frame was due, for a spill that began when the rig did. */
static double delay_us(const struct rig *rig, size_t frame)
{
    return (rig->answers[frame].time_ns - NS_PER_S - (int64_t)frame * (int64_t)FRAME_NS) / 1e3;
}

static uint32_t silent_boards;

static void fall_silent(struct rig *rig, struct packet *packet, uint32_t frame)
{
    if (frame < FROM || frame >= UNTIL || !(silent_boards >> packet->header.board & 1))
        rig_send(rig, packet);
}

static void frames_go_out_in_time_without_silent_boards(void **state)
{
    const uint32_t cases[] = {1 << 0, 1 << 3, 0x7};
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        unsigned queues = i % 2 + 1;
        silent_boards = cases[i / 2];
        struct rig *rig = rig_open(queues, FRAMES, 2e6);
        struct books books = rig_run(rig, fall_silent);
        for (size_t frame = FROM; frame < UNTIL; frame++)
            assert_true(delay_us(rig, frame) < 500);
        assert_dead(&rig->spills[0], FROM, UNTIL - 1);
        assert_judged(rig, 0, FROM);
        assert_judged(rig, UNTIL + queues, FRAMES);
        assert_in_range(books.lacking[__builtin_ctz(silent_boards)], UNTIL - FROM, UNTIL - FROM + queues);
        assert_int_equal(books.frames_overdue + books.frames_missing, 0);
    }
}

static void every_frame_is_answered_when_all_boards_are_silent(void **state)
{
    silent_boards = 0xf;
    for (unsigned queues = 1; queues <= 4; queues *= 4) {
        struct rig *rig = rig_open(queues, FRAMES, 2e6);
        struct books books = rig_run(rig, fall_silent);
        assert_int_equal(books.frames_missing, UNTIL - FROM);
        assert_dead(&rig->spills[0], FROM, UNTIL - 1);
        assert_near(delay_us(rig, FROM + 200), 500, 10);
        assert_judged(rig, UNTIL, FRAMES);
    }
}

static uint32_t lag_frames;

static void lag_behind(struct rig *rig, struct packet *packet, uint32_t frame)
{
    if (packet->header.board != 1)
        rig_send(rig, packet);
    else if (frame >= lag_frames)
        rig_send(rig, rig_packet(rig, frame - lag_frames, 1));
    for (uint32_t rest = FRAMES - lag_frames;
         frame + 1 == FRAMES && packet->header.board == 3 && rest < FRAMES; rest++)
        rig_send(rig, rig_packet(rig, rest, 1));
}

static void a_late_board_is_waited_for_only_within_the_lag(void **state)
{
    lag_frames = 25;
    struct rig *rig = rig_open(1, FRAMES, 2e6);
    struct books books = rig_run(rig, lag_behind);
    assert_false(books_show_loss(&books));

    lag_frames = 50;
    rig = rig_open(1, FRAMES, 2e6);
    books = rig_run(rig, lag_behind);
    /* It catches up at the end, in time for the frames that are still open. */
    assert_int_equal(books.lacking[1], FRAMES - rig->settings.trigger.lag_frames);
    assert_int_equal(books.packets[PACKET_LATE], books.lacking[1]);
}

static void restart_board(struct rig *rig, struct packet *packet, uint32_t frame)
{
    if (packet->header.board == 2 && frame >= FROM) {
        packet->header.frame -= FROM;
        packet->header.flags &= ~BOARD_END_OF_BURST;
    }
    rig_send(rig, packet);
}

static void a_restarted_board_does_not_drag_the_others_back(void **state)
{
    struct rig *rig = rig_open(1, FRAMES, 2e6);
    struct books books = rig_run(rig, restart_board);
    assert_int_equal(books.lacking[2], FRAMES - FROM);
    assert_int_equal(books.packets[PACKET_WILD], FRAMES - FROM);
    assert_int_equal(rig->spill_count, 1);
}

static void starting_under_traffic_logs_what_was_missed(void **state)
{
    for (unsigned queues = 1; queues <= 4; queues *= 4) {
        struct rig *rig = rig_open(queues, FRAMES, 2e6);
        rig_play(rig, FROM, FRAMES, NULL);
        struct books books = rig_settle(rig);
        assert_int_equal(books.frames_skipped, FROM);
        assert_true(books_show_loss(&books));
        assert_int_equal(rig->answer_count, FRAMES - FROM);
        assert_answers(rig, 0, FROM, FRAMES - FROM);
        assert_judged(rig, 0, FRAMES - FROM);
        assert_dead(&rig->spills[0], 0, FROM - 1);
    }
}

static void a_spill_whose_first_frames_are_lost_is_answered_from_frame_0(void **state)
{
    struct rig *rig = rig_open(1, FRAMES, 2e6);
    rig_play(rig, 5, FRAMES, NULL);
    assert_int_equal(BOOKED(rig_settle(rig), frames_missing), 5);
    assert_answers(rig, 0, 0, FRAMES);
}

static void renumber(struct rig *rig, uint16_t spill, uint32_t frame_step)
{
    for (struct packet *packet = rig->packets; packet < rig->packets + rig->packet_count; packet++) {
        packet->header.spill = spill;
        packet->header.frame += frame_step;
    }
}

static void spills_follow_each_other_with_nothing_sent_between(void **state)
{
    /* The number wraps, repeats, and goes back. */
    const uint16_t numbers[] = {UINT16_MAX, 0, 0, 0, UINT16_MAX};
    for (unsigned queues = 1; queues <= 4; queues *= 4) {
        struct rig *rig = rig_open(queues, FROM, 2e6);
        for (size_t spill = 0; spill < COUNT_OF(numbers); spill++) {
            renumber(rig, numbers[spill], 0);
            rig_play(rig, 0, FROM, NULL);
            rig_wait(rig, 3 * DEADLINE_FRAMES);
            rig->level0->offline_now_ns += 15 * NS_PER_S;
            rig_wait(rig, 1);
            assert_int_equal(rig->answer_count, (spill + 1) * FROM);
            assert_answers(rig, spill * FROM, 0, FROM);
            assert_int_equal((uint16_t)rig->spills[spill].spill, numbers[spill]);
        }
        struct books books = rig_settle(rig);
        assert_false(books_show_loss(&books));
    }
}

static void without_an_end_of_burst_the_spill_runs_to_its_set_length(void **state)
{
    struct rig *rig = rig_open(1, FRAMES, 2e6);
    rig_play(rig, 0, FROM, NULL);
    rig_wait(rig, 3 * FRAMES);
    assert_int_equal(rig->answer_count, rig->answerer->stream.config.spill_frames);
    assert_false(rig->spills[0].saw_end);
    assert_dead(&rig->spills[0], FROM, rig->answerer->stream.config.spill_frames - 1);
}

static void the_next_spill_ends_one_that_lacks_its_end(void **state)
{
    struct rig *rig = rig_open(2, FRAMES, 2e6);
    rig_play(rig, 0, FROM, NULL);
    renumber(rig, 1, 0);
    rig_play(rig, 0, FRAMES, NULL);
    rig_settle(rig);
    assert_int_equal(rig->spill_count, 2);
    assert_answers(rig, FROM, 0, FRAMES);
    assert_judged(rig, 0, FROM + FRAMES);
}

static void frame_numbers_and_timestamps_wrap(void **state)
{
    const uint32_t wraps[] = {1 << 24, 1U << 31, 0};
    for (size_t i = 0; i < 2 * COUNT_OF(wraps); i++) {
        struct rig *rig = rig_open(i % 2 ? 4 : 1, FRAMES, 1e6);
        renumber(rig, 0, wraps[i / 2] - UNTIL);
        rig_run(rig, NULL);
        assert_judged(rig, 0, FRAMES);
    }
}

static void a_frame_that_overflows_its_mtp_says_so(void **state)
{
    struct rig *rig = rig_open(1, 40, 52e6);
    struct books books = rig_run(rig, NULL);
    assert_true(books_show_loss(&books));
    assert_in_range(books.frames_overflowed, 1, 39);
    assert_true(books.events_overflowed >= 2 * books.frames_overflowed);
    for (const struct answer *answer = rig->answers; answer < rig->answers + rig->answer_count; answer++)
        assert_true(!answer->frame_unjudged || answer->judged + answer->unjudged == MTP_PRIMITIVES_MAX - 1);
    assert_true(rig->spills[0].dead.count > 0);
}

static void overload_sheds_whole_frames_and_recovers(void **state)
{
    struct rig *rig = rig_open(1, FRAMES, 4e6);
    rig->finder_polls = 1; /* two thirds of what comes */
    rig_play(rig, 0, UNTIL, NULL);
    rig->finder_polls = UINT_MAX;
    rig_play(rig, UNTIL, FRAMES, NULL);
    struct books books = rig_settle(rig);

    assert_answers(rig, 0, 0, FRAMES);
    assert_in_range(books.frames_shed, UNTIL / 8, UNTIL / 2);
    assert_true(books.chokes > 0 && !rig->answerer->choked);
    assert_int_equal(books_events_unjudged(&books) + books.frames_overdue, 0);
    assert_judged(rig, UNTIL + 1, FRAMES);
    uint64_t dead = 0;
    for (unsigned i = 0; i < rig->spills[0].dead.count; i++)
        dead += rig->spills[0].dead.range[i].last - rig->spills[0].dead.range[i].first + 1;
    assert_int_equal(dead, books.frames_shed);
}

static void a_stalled_finder_fails_open_by_the_deadline_and_recovers(void **state)
{
    struct rig *rig = rig_open(1, FRAMES, 10e6);
    rig_play(rig, 0, FROM, NULL);
    rig->finder_polls = 0;
    rig_play(rig, FROM, UNTIL, NULL);
    assert_true(rig->answerer->choked);
    rig->finder_polls = UINT_MAX;
    rig_play(rig, UNTIL, FRAMES, NULL);
    struct books books = rig_settle(rig);

    assert_true(books.events_timed_out > 0 && books.frames_shed > 0);
    for (size_t frame = FROM; frame < UNTIL; frame++) {
        assert_int_equal(rig->answers[frame].judged, 0);
        assert_true(delay_us(rig, frame) < 510);
    }
    assert_judged(rig, UNTIL + 1, FRAMES);
}

static void a_dead_finder_leaves_every_frame_answered_to_the_spills_end(void **state)
{
    struct rig *rig = rig_open(1, 3 * FRAME_RING_FRAMES, 1e6);
    rig->finder_polls = 0;
    struct books books = rig_run(rig, NULL);
    assert_int_equal(books.events_judged + books.frames_missing, 0);
    assert_true(rig->spills[0].saw_end);
}

static void frames_that_come_after_their_answer_are_counted(void **state)
{
    struct rig *rig = rig_open(1, FRAMES, 2e6);
    rig_play(rig, 0, FROM, NULL);
    rig_wait(rig, 2 * DEADLINE_FRAMES);
    for (struct packet *packet = rig_packet(rig, FROM, 0); packet->header.frame < FROM + 2 * DEADLINE_FRAMES;
         packet++)
        rig_send(rig, packet);
    rig_play(rig, FROM + 2 * DEADLINE_FRAMES, FRAMES, NULL);
    struct books books = rig_settle(rig);
    assert_answers(rig, 0, 0, FRAMES);
    assert_in_range(books.frames_stale, DEADLINE_FRAMES - 1, DEADLINE_FRAMES + 1);
    assert_int_equal(books.frames_stale, books.frames_missing);
    assert_judged(rig, FROM + DEADLINE_FRAMES + 1, FRAMES);
}

static void judging_resumes_when_all_packets_come_later(void **state)
{
    const unsigned steps[] = {DEADLINE_FRAMES - 2, 94 /* 600 us */, 200};
    for (size_t i = 0; i < 2 * COUNT_OF(steps); i++) {
        unsigned step = steps[i / 2];
        struct rig *rig = rig_open(i % 2 ? 4 : 1, FRAMES, 2e6);
        rig_play(rig, 0, FROM, NULL);
        rig_wait(rig, step);
        rig_play(rig, FROM, FRAMES, NULL);
        struct books books = rig_settle(rig);
        assert_answers(rig, 0, 0, FRAMES);
        assert_judged(rig, FROM + step, FRAMES);
        assert_int_equal(books.frames_suspect > 0, step == 200); /* too late for the L0TP */
    }
}

static void a_receiver_that_falls_ever_further_behind_raises_choke(void **state)
{
    struct rig *rig = rig_open(1, FRAMES, 2e6);
    for (uint32_t frame = 0; frame < UNTIL; frame += 2) {
        rig_play(rig, frame, frame + 2, NULL);
        rig_wait(rig, 1);
    }
    assert_true(rig->answerer->choked);
    for (struct packet *packet = rig_packet(rig, UNTIL, 0); packet->header.frame < FRAMES - 10; packet++)
        rig_send(rig, packet);
    rig_wait(rig, 2);
    assert_false(rig->answerer->choked);
}

static uint32_t lead_frames;

static void lead(struct rig *rig, struct packet *packet, uint32_t frame)
{
    for (uint32_t ahead = frame ? frame + lead_frames : 0;
         packet->header.board == 1 && ahead <= MIN(frame + lead_frames, FRAMES - 1); ahead++)
        rig_send(rig, rig_packet(rig, ahead, 1));
    if (packet->header.board != 1)
        rig_send(rig, packet);
}

static void one_board_that_leads_displaces_nothing(void **state)
{
    for (lead_frames = 35; lead_frames < 128; lead_frames += 40) {
        struct books books = rig_run(rig_open(1, FRAMES, 2e6), lead);
        assert_false(books_show_loss(&books));
    }
}

static struct board_header wild_step;
static uint32_t wild_boards, wild_frames;

static void go_wild(struct rig *rig, struct packet *packet, uint32_t frame)
{
    if (frame - FROM < wild_frames && wild_boards >> packet->header.board & 1) {
        packet->header.frame += wild_step.frame;
        packet->header.spill += wild_step.spill;
    }
    rig_send(rig, packet);
}

static void wild_numbers_from_any_boards_do_not_restart_the_answers(void **state)
{
    const struct board_header steps[] = {
        {.frame = 200}, {.frame = 100000}, {.frame = -FROM}, {.spill = 1}, {.frame = -FROM, .spill = 1}};
    struct rig *rig = rig_open(1, FRAMES, 2e6);
    for (size_t i = 0; i < 4 * COUNT_OF(steps); i++) {
        wild_step = steps[i / 4];
        wild_boards = i % 2 ? 0xf : 0x3;
        wild_frames = i / 2 % 2 ? 20 : 1;
        rig_restart(rig);
        rig_run(rig, go_wild);
        assert_dead(&rig->spills[0], FROM, FROM + wild_frames - 1);
    }
}

static void numbers_that_all_boards_keep_to_are_followed(void **state)
{
    wild_boards = 0xf;
    wild_frames = FRAMES;
    wild_step = (struct board_header){.spill = 7};
    struct rig *rig = rig_open(1, FRAMES, 2e6);
    rig_run(rig, go_wild);
    assert_judged(rig, 0, FRAMES);

    /* The clock does not explain this leap, so the primitives' times may be wrong. */
    wild_step = (struct board_header){.frame = 300};
    rig_restart(rig);
    rig_play(rig, 0, FRAMES, go_wild);
    assert_int_equal(BOOKED(rig_settle(rig), frames_suspect), FRAMES - FROM);
    assert_answers(rig, 0, 0, FRAMES + 300);
    assert_judged(rig, FROM + 300, FRAMES + 300);
}

static void run_slow(struct rig *rig, struct packet *packet, uint32_t frame)
{
    rig->level0->offline_now_ns +=
        !packet->header.board * 4; /* 550 parts in a million, as rig_wait() rounds down */
    rig_send(rig, packet);
}

static void the_deadline_follows_a_slow_clock(void **state)
{
    struct rig *rig = rig_open(1, 8000, 2e5);
    rig->answerer->stream.config.deadline_ns = 20000; /* the drift adds up to more */
    struct books books = rig_run(rig, run_slow);
    assert_int_equal(books.frames_missing + books.frames_overdue, 0);
}

static void a_detector_with_one_board_works(void **state)
{
    struct rig *rig = rig_open_boards(1, FRAMES, 2e6, 1 << 1);
    struct books books = rig_run(rig, NULL);
    assert_false(books_show_loss(&books));
    assert_true(delay_us(rig, 0) < 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frames_go_out_in_time_without_silent_boards),
        cmocka_unit_test(every_frame_is_answered_when_all_boards_are_silent),
        cmocka_unit_test(a_late_board_is_waited_for_only_within_the_lag),
        cmocka_unit_test(a_restarted_board_does_not_drag_the_others_back),
        cmocka_unit_test(starting_under_traffic_logs_what_was_missed),
        cmocka_unit_test(a_spill_whose_first_frames_are_lost_is_answered_from_frame_0),
        cmocka_unit_test(spills_follow_each_other_with_nothing_sent_between),
        cmocka_unit_test(without_an_end_of_burst_the_spill_runs_to_its_set_length),
        cmocka_unit_test(the_next_spill_ends_one_that_lacks_its_end),
        cmocka_unit_test(frame_numbers_and_timestamps_wrap),
        cmocka_unit_test(a_frame_that_overflows_its_mtp_says_so),
        cmocka_unit_test(overload_sheds_whole_frames_and_recovers),
        cmocka_unit_test(a_stalled_finder_fails_open_by_the_deadline_and_recovers),
        cmocka_unit_test(a_dead_finder_leaves_every_frame_answered_to_the_spills_end),
        cmocka_unit_test(frames_that_come_after_their_answer_are_counted),
        cmocka_unit_test(judging_resumes_when_all_packets_come_later),
        cmocka_unit_test(a_receiver_that_falls_ever_further_behind_raises_choke),
        cmocka_unit_test(one_board_that_leads_displaces_nothing),
        cmocka_unit_test(wild_numbers_from_any_boards_do_not_restart_the_answers),
        cmocka_unit_test(numbers_that_all_boards_keep_to_are_followed),
        cmocka_unit_test(the_deadline_follows_a_slow_clock),
        cmocka_unit_test(a_detector_with_one_board_works),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

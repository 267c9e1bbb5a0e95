/* Boards whose packets are sound and whose data is not; and what covers the events that are never seen. */
#include "tests/support/clusters.h"

enum { FRAMES = 700, FROM = 200, UNTIL = 450, MS_FRAMES = 156 };

static enum flaw { LATE, A_LITTLE_LATE, DRIFTS, SLIPS, EMPTY, THIN, TWO_LATE, FLAWS } flaw;
static uint32_t from_frame;

static void spoil(struct rig *rig, struct packet *packet, uint32_t frame)
{
    unsigned board = packet->header.board;
    if (frame >= from_frame && frame < UNTIL && (board == 1 || (flaw == TWO_LATE && board == 0))) {
        if (flaw == SLIPS && packet->header.sequence)
            return;
        if (flaw == SLIPS) {
            *packet = *rig_packet(rig, frame + 1, 1);
            packet->header.frame--;
            packet->header.flags = BOARD_LAST_PACKET;
        } else if (flaw == EMPTY || flaw == THIN) {
            packet_thin(packet, flaw == THIN ? 3 : 0);
        } else {
            packet_shift(packet, flaw == DRIFTS ? 10 + frame - from_frame : flaw == A_LITTLE_LATE ? 20 : 256);
        }
    }
    rig_send(rig, packet);
}

static bool is_listed(const struct frame_ranges *ranges, uint32_t frame)
{
    for (const struct frame_range *range = ranges->range; range < ranges->range + ranges->count; range++)
        if (frame >= range->first && frame <= range->last)
            return true;
    return false;
}

static void an_unsound_board_is_named_within_a_millisecond_and_trusted_again(void **state)
{
    for (unsigned queues = 1; queues <= 4; queues *= 4) {
        struct rig *rig = rig_open(queues, FRAMES, 10e6);
        for (unsigned i = 0; i < 2 * FLAWS; i++) {
            flaw = i / 2;
            from_frame = i % 2 ? FROM : 0;
            if (flaw == THIN && (!from_frame || queues > 1))
                continue; /* its usual share is not known yet */
            rig_restart(rig);
            struct books books = rig_run(rig, spoil);
            const struct spill_log *log = &rig->spills[0];
            assert_true(books_show_loss(&books));
            assert_true(flaw == TWO_LATE || (books.unsound[1] && !books.unsound[0]));
            for (uint32_t frame = from_frame; frame < UNTIL; frame++)
                if (!is_listed(&log->dead, frame) &&
                    (frame >= from_frame + MS_FRAMES || !is_listed(&log->suspect, frame)))
                    fail_msg("flaw %d from frame %u on %u queues: frame %u is vouched for", flaw, from_frame,
                             queues, frame);
            assert_int_equal(rig->answers[UNTIL - 1].judged, 0);
            assert_judged(rig, UNTIL + MS_FRAMES, FRAMES);
        }
    }
}

static void an_offset_that_the_geometry_knows_is_sound(void **state)
{
    struct rig *rig = rig_open(1, UNTIL, 10e6);
    for (unsigned channel = BOARD_CHANNELS; channel < 2 * BOARD_CHANNELS; channel++)
        rig->geometry.tube[channel].t0_ns = 20 * FINE_NS;
    rig_restart(rig);
    flaw = A_LITTLE_LATE;
    from_frame = 0;
    struct books books = rig_run(rig, spoil);
    assert_false(books_show_loss(&books));
}

static void healthy_boards_raise_no_alarm_at_any_rate(void **state)
{
    for (unsigned rate_khz = 10; rate_khz <= 40000; rate_khz *= 4) {
        struct rig *rig = rig_open(1, MIN(8e6 / rate_khz, 10000), rate_khz * 1e3);
        rig_play(rig, 0, rig->frames, NULL);
        struct books books = rig_settle(rig);
        assert_int_equal(books.frames_unsound + books.frames_suspect, 0);
    }
}

static void lack_a_board(struct rig *rig, struct packet *packet, uint32_t frame)
{
    if (packet->header.board != 3 || frame < FROM || frame >= from_frame)
        rig_send(rig, packet);
}

static void a_silent_board_makes_dead_time_and_raises_choke(void **state)
{
    struct rig *rig = rig_open(1, FRAMES, 10e6);
    from_frame = UNTIL;
    rig_play(rig, 0, UNTIL, lack_a_board);
    assert_true(rig->answerer->choked);
    rig_play(rig, UNTIL, FRAMES, NULL);
    assert_false(rig->answerer->choked);
    assert_int_equal(BOOKED(rig_settle(rig), frames_shed), 0);
    for (uint32_t frame = 0; frame < FRAMES; frame++)
        assert_int_equal(rig->answers[frame].frame_unjudged, frame >= FROM && frame < UNTIL);

    rig_restart(rig);
    from_frame = FROM + 1;
    assert_int_equal(BOOKED(rig_run(rig, lack_a_board), chokes), 0);
}

static void make_noise(struct rig *rig, struct packet *packet, uint32_t frame)
{
    if (packet->header.board == 1 && frame == FROM)
        packet_add_noise(packet, 7, 9000, 12000, 8);
    rig_send(rig, packet);
}

static void a_stretch_of_noise_makes_its_frame_dead(void **state)
{
    struct rig *rig = rig_open(1, UNTIL, 2e6);
    assert_int_equal(BOOKED(rig_run(rig, make_noise), frames_uncovered), 1);
    assert_true(rig->answers[FROM].frame_unjudged);
}

static void run_hot(struct rig *rig, struct packet *packet, uint32_t frame)
{
    if (packet->header.board == 1)
        packet_add_noise(packet, 7, 100, FRAME_FINE - BOARD_EDGE_FINE, 205);
    rig_send(rig, packet);
}

static void a_masked_hot_channel_changes_nothing(void **state)
{
    struct rig *rig = rig_open(1, FROM, 2e6);
    assert_int_equal(BOOKED(rig_run(rig, run_hot), frames_overflowed), FROM);

    rig->geometry.tube[BOARD_CHANNELS + 7].state = TUBE_MASKED;
    rig_restart(rig);
    uint64_t digest[FROM], hits = BOOKED(rig_run(rig, NULL), hits_in);
    for (size_t frame = 0; frame < FROM; frame++)
        digest[frame] = rig->answers[frame].digest;
    rig_restart(rig);
    assert_int_equal(BOOKED(rig_run(rig, run_hot), hits_in), hits);
    for (size_t frame = 0; frame < FROM; frame++)
        assert_int_equal(rig->answers[frame].digest, digest[frame]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_unsound_board_is_named_within_a_millisecond_and_trusted_again),
        cmocka_unit_test(an_offset_that_the_geometry_knows_is_sound),
        cmocka_unit_test(healthy_boards_raise_no_alarm_at_any_rate),
        cmocka_unit_test(a_silent_board_makes_dead_time_and_raises_choke),
        cmocka_unit_test(a_stretch_of_noise_makes_its_frame_dead),
        cmocka_unit_test(a_masked_hot_channel_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The driver and the card's states, through registers and rings alone. */
#include "cli/command.h"
#include "common/base/error.h"
#include "common/base/interrupt.h"
#include "formats/wire/card_slot.h"
#include "formats/wire/route.h"
#include "fpga-sim/settings/models.h"
#include "tests/support/card_rig.h"

#include <string.h>

static void send_frames(unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        rig_send_frame(3, 10);
        card_rig_wait(5000);
        card_rig_settle();
    }
}

static double driver_count(const char *key)
{
    json_t *object = card_json(rig.card);
    double count = json_at(object, key);
    json_decref(object);
    return count;
}

static bool send_mtp(uint32_t mark)
{
    memcpy(card_payload(rig.card), &mark, sizeof(mark));
    return card_send(rig.card, MTP_HEADER_BYTES);
}

/* The mark of the next MTP on the wire, or -1. */
static int64_t receive_mtp(struct udp_datagram *datagram)
{
    static uint8_t frame[NIC_FRAME_BYTES_MAX];
    int64_t due_ns;
    size_t length = nic_transmit(rig.nic, rig.now_ns, frame, &due_ns);
    if (!length)
        return -1;
    nic_transmitted(rig.nic, true);
    assert_in_range(due_ns - rig.now_ns, 1200, 1300);
    assert_int_equal(udp_parse_ethernet(frame, length, true, datagram), UDP_OK);
    uint32_t mark;
    memcpy(&mark, datagram->payload, sizeof(mark));
    return mark;
}

static void mtps_leave_in_order_for_the_boards_sender(void **state)
{
    card_rig_open("");
    send_frames(2);
    struct udp_datagram datagram = {0};
    uint32_t sent = 0, received = 0;
    for (int lap = 0; lap < 3; lap++) {
        while (send_mtp(sent))
            sent++;
        assert_int_equal(sent - received, CARD_TRANSMIT_SLOTS - 1);
        assert_false(card_finish_sending(rig.card));
        while (received < sent)
            assert_int_equal(receive_mtp(&datagram), received++);
    }
    assert_true(card_finish_sending(rig.card));
    struct route route = route_of(&rig.settings.network);
    assert_memory_equal(datagram.to.mac, route.boards.mac, MAC_BYTES);
    assert_memory_equal(datagram.from.mac, rig.registers->mac, MAC_BYTES);
    assert_true(datagram.to.ip == route.boards.ip && datagram.to.port == 58914);
    rig_close();
}

static void mtps_go_to_a_named_l0tp_or_are_counted(void **state)
{
    struct udp_datagram datagram = {0};
    card_rig_open("l0tp_ip=192.0.2.9 l0tp_mac=02:00:00:00:00:09");
    assert_true(send_mtp(5) && receive_mtp(&datagram) == 5);
    assert_true(datagram.to.ip == inet_addr("192.0.2.9") && datagram.to.mac[5] == 9);
    rig_close();

    card_rig_open("");
    assert_true(send_mtp(5) && receive_mtp(&datagram) == -1);
    assert_int_equal(BOOKED(rig_books(), mtps_unsent), 1);
    rig_close();
}

static void the_card_answers_arp_itself(void **state)
{
    card_rig_open("");
    const uint8_t request[42] = {255, 255, 255, 255, 255, 255, 2, 0, 0, 0, 0,   3, 8, 6,
                                 0,   1,   8,   0,   6,   4,   0, 1, 2, 0, 0,   0, 0, 3,
                                 192, 0,   2,   3,   0,   0,   0, 0, 0, 0, 192, 0, 2, 1};
    nic_receive(rig.nic, request, sizeof(request), rig.now_ns);
    nic_receive(rig.nic, NULL, 10000, rig.now_ns);
    card_rig_wait(100000);
    uint8_t reply[NIC_FRAME_BYTES_MAX];
    assert_int_equal(nic_transmit(rig.nic, rig.now_ns, reply, &(int64_t){0}), sizeof(request));
    assert_true(reply[5] == 3 && reply[21] == 2 && !memcmp(reply + 22, rig.registers->mac, MAC_BYTES));
    assert_true(BOOKED(rig_books(), packets)[PACKET_ARP] == 1 &&
                BOOKED(rig_books(), packets)[PACKET_OVERSIZE] == 1);
    rig_close();
}

static void a_bad_setup_halts_the_card_until_it_is_reset(void **state)
{
    card_rig_open("");
    const struct card_setup good = rig.registers->setup;
    struct card_setup bad[] = {good, good, good, good, good, good};
    bad[0].ring_address = 0;
    bad[1].ring_address += 8;
    bad[2].transmit_address = SLOT_MEMORY_ADDRESS + rig.memory.bytes - 128;
    bad[3].board_mask = 0;
    bad[4].lag_frames = 255;
    bad[5].merge_window_fine = 1000;
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        rig.registers->control = CARD_RESET;
        card_rig_wait(1);
        assert_true(rig.registers->state == CARD_IDLE && rig.registers->error == CARD_NO_ERROR);
        rig.registers->setup = bad[i];
        rig.registers->control = CARD_RUN;
        rig_send_frame(1, 1);
        card_rig_wait(1000);
        assert_int_equal(rig.registers->state, CARD_HALTED);
        assert_int_equal(rig.registers->error, i < 3 ? CARD_BAD_ADDRESS : CARD_BAD_SETUP);
    }
    assert_int_equal(BOOKED(rig_books(), port_drops), COUNT_OF(bad));
    assert_int_equal(card_start(rig.card, interrupt_came), -EPROTO);
    assert_contains(error_message(), "refuses its setup");
    rig_close();
}

static void another_version_is_refused(void **state)
{
    rig_open_host("");
    rig_insert_card();
    rig.registers->version++;
    assert_int_equal(card_start(rig.card, interrupt_came), -EPROTO);
    assert_contains(error_message(), "version 3");
    assert_int_equal(rig.registers->control, CARD_RESET);
    rig_close();
}

static void every_reset_is_noticed_and_survived(void **state)
{
    card_rig_open("card_reset_chance=0.02");
    send_frames(400);
    models_of(&rig.settings)->card.card_reset_chance = 0;
    send_frames(3);
    assert_in_range(rig.registers->counters.resets, 3, 20);
    assert_int_equal(driver_count("resets_noticed"), rig.registers->counters.resets);
    assert_int_equal(driver_count("outages"), rig.registers->counters.resets);
    assert_contains(rig.news, "running");

    /* The driver was back before each next packet, so the ring shows no seam. */
    assert_int_equal(rig.frame_ring->frames_written, 403);
    for (uint32_t frame = 0; frame < 403; frame++)
        assert_true(rig.frame_ring->frames[frame].number == frame &&
                    rig.frame_ring->frames[frame].first_cell == 3UL * frame);
    assert_int_equal(BOOKED(rig_books(), events_in), 3 * 403);
    rig_close();
}

static void a_new_card_goes_on_past_a_dead_one_s_half_frame(void **state)
{
    card_rig_open("");
    send_frames(10);
    /* It dies having written some of the last frame's cells, and with an MTP to send. */
    rig.frame_ring->frames_released = rig.frame_ring->frames_written = 9;
    rig.frame_ring->cells_released = rig.frame_ring->cells_written = 27;
    memset(&rig.frame_ring->words[27 * CELL_WORDS], 0, CELL_WORDS * sizeof(uint32_t));
    assert_true(send_mtp(1));
    rig_remove_card();
    error_set("the caller's");
    card_rig_settle();
    assert_string_equal(error_message(), "the caller's");
    assert_contains(rig.news, "it has gone");

    rig_insert_card();
    card_rig_settle();
    assert_contains(rig.news, "running");
    send_frames(5);
    card_rig_wait(300000); /* for which it waits for the frame that was lost */
    const struct frame_record *next = &rig.frame_ring->frames[9];
    assert_true(next->number == 10 && next->first_cell >= 30);
    for (uint64_t word = 27 * CELL_WORDS; word < next->first_cell * CELL_WORDS; word++)
        assert_int_equal(rig.frame_ring->words[word], cell_tag(27));

    struct udp_datagram datagram;
    assert_int_equal(receive_mtp(&datagram), -1);
    assert_true(send_mtp(2) && receive_mtp(&datagram) == 2);
    struct books books = rig_books();
    assert_true(books.packets_in == 15 && books.events_in == 45 && books.mtps_unsent == 1);
    rig_close();
}

static void a_hung_card_is_noticed_and_does_not_hold_up_the_end(void **state)
{
    card_rig_open("");
    assert_true(send_mtp(1));
    card_drain(rig.card);
    assert_null(card_supervise(rig.card, rig.now_ns + NS_PER_S / 2));
    assert_false(card_is_drained(rig.card));
    assert_contains(card_supervise(rig.card, rig.now_ns + 2 * NS_PER_S), "heartbeat");
    assert_true(card_is_drained(rig.card) && card_finish_sending(rig.card));
    assert_int_equal(BOOKED(rig_books(), mtps_unsent), 1);
    rig_close();
}

static void draining_writes_out_what_is_held(void **state)
{
    card_rig_open("");
    send_frames(3);
    rig.frames_sent++;
    send_frames(1);
    assert_int_equal(rig.frame_ring->frames_written, 3);
    card_drain(rig.card);
    card_rig_settle();
    assert_true(card_is_drained(rig.card));
    assert_int_equal(rig.frame_ring->frames_written, 4);
    send_frames(1);
    assert_int_equal(rig.registers->counters.link[0].dropped_stopped, 1);
    rig_close();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mtps_leave_in_order_for_the_boards_sender),
        cmocka_unit_test(mtps_go_to_a_named_l0tp_or_are_counted),
        cmocka_unit_test(the_card_answers_arp_itself),
        cmocka_unit_test(a_bad_setup_halts_the_card_until_it_is_reset),
        cmocka_unit_test(another_version_is_refused),
        cmocka_unit_test(every_reset_is_noticed_and_survived),
        cmocka_unit_test(a_new_card_goes_on_past_a_dead_one_s_half_frame),
        cmocka_unit_test(a_hung_card_is_noticed_and_does_not_hold_up_the_end),
        cmocka_unit_test(draining_writes_out_what_is_held),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

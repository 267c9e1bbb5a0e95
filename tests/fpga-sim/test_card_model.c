/* The card's timing and faults, against figures worked out from the standards. */
#include "fpga-sim/settings/models.h"
#include "tests/support/card_rig.h"

#include <math.h>

/* So fast that only the links and PCIe count. */
#define FAST_PIPELINE "clock_mhz=1000 word_bytes=128 "

static const struct card_link_counters *link_counters(void)
{
    return &rig.registers->counters.link[0];
}

static uint64_t packets_parsed(void)
{
    return rig.registers->counters.intake.packets_in;
}

static uint64_t packets_dropped(void)
{
    struct books books = rig_books();
    return books.port_drops;
}

static double latency_us(int stage, double percent)
{
    static struct nic_report report;
    nic_report(rig.nic, rig.now_ns, &report);
    return histogram_percentile_ns(&report.latency[stage], percent) / 1e3;
}

/* Frames a second that reach the host while the card always has a few more waiting. */
static double ceiling_hz(unsigned events, unsigned hits)
{
    while (rig.frame_ring->frames_written < 2000) {
        while (rig.frames_sent - rig.frame_ring->frames_written < 6)
            rig_send_frame(events, hits);
        card_rig_wait(20);
    }
    struct books books = rig_books();
    assert_int_equal(books.port_drops + books.events_shed, 0);
    return rig.frame_ring->frames_written * 1e9 / rig.now_ns;
}

static void links_carry_their_line_rate(void **state)
{
    const struct {
        unsigned gbps, events, hits;
        double frames_hz; /* 14.88 million short ones at 10 Gb/s, and 81,274 long ones at 1 Gb/s */
    } cases[] = {{1, 0, 0, 1488095}, {10, 0, 0, 14880952}, {1, 52, 12, 81274}, {10, 52, 12, 812744}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        card_rig_open(text(FAST_PIPELINE "pcie_generation=5 pcie_lanes=16 link_gbps=%u", cases[i].gbps));
        assert_near(ceiling_hz(cases[i].events, cases[i].hits) / cases[i].frames_hz, 1, 0.02);
        rig_close();
    }
}

static void pcie_carries_what_its_packets_leave_room_for(void **state)
{
    const struct {
        unsigned generation, pcie_lanes, payload, hits;
        double link_bytes_s, event_bytes; /* with 24 for each PCIe packet */
    } cases[] = {
        {1, 1, 256, 1, 0.25e9, 128 + 24},  {2, 4, 256, 1, 2e9, 128 + 24},  {2, 8, 256, 1, 4e9, 128 + 24},
        {3, 8, 256, 1, 7.877e9, 128 + 24}, {2, 2, 256, 40, 1e9, 192 + 24}, {2, 2, 128, 40, 1e9, 192 + 48},
        {2, 2, 256, 63, 1e9, 256 + 24},    {2, 2, 256, 64, 1e9, 512 + 48}, {2, 2, 512, 64, 1e9, 512 + 24},
    };
    enum { EVENTS = 32 };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        card_rig_open(text(FAST_PIPELINE "pcie_generation=%u pcie_lanes=%u pcie_payload=%u",
                           cases[i].generation, cases[i].pcie_lanes, cases[i].payload));
        /* One event in 7 fills its whole cell. A frame also has notes, a record and two counters. */
        double whole_cell = fmax(cases[i].event_bytes, 256 + 24 * ceil(256.0 / cases[i].payload));
        double notes = 4 * EVENTS * (cases[i].hits / 64 == 0 ? 1 : 2) + 24;
        double frame_bytes =
            EVENTS * (6 * cases[i].event_bytes + whole_cell) / 7 + notes + (64 + 24) + 2 * (8 + 24);
        assert_near(ceiling_hz(EVENTS, cases[i].hits) * frame_bytes / (0.95 * cases[i].link_bytes_s), 1,
                    0.02);
        rig_close();
    }
}

static void the_pipeline_moves_a_word_a_cycle(void **state)
{
    card_rig_open("clock_mhz=100 word_bytes=8");
    double cycles = (32 * (6 * 128 + 256) / 7.0 + 32 * 4 + 64 + 16) / 8.0 + 32 * 2;
    assert_near(ceiling_hz(32, 1) * cycles / 100e6, 1, 0.02);
    rig_close();
}

static void send_frames(unsigned count, int64_t spacing_ns)
{
    for (unsigned i = 0; i < count; i++) {
        rig_send_frame(20, 20);
        card_rig_wait(spacing_ns);
        card_rig_settle();
    }
}

static void a_frame_is_held_for_its_time_on_the_wire(void **state)
{
    card_rig_open("link_gbps=1");
    send_frames(2, 100000);
    assert_int_equal(rig_send_frame(20, 20), 938);
    card_rig_wait((938 + 24) * 8 + (30 + 8) * 4 - 1);
    assert_int_equal(rig.frame_ring->frames_written, 2);
    card_rig_wait(1);
    assert_int_equal(rig.frame_ring->frames_written, 3);

    assert_near(latency_us(LATENCY_LINK, 100), 7.696, 0.002);
    assert_near(latency_us(LATENCY_FIFO, 100), 0, 0.002);
    assert_near(latency_us(LATENCY_UNPACK, 100), (30 + 8) * 0.004, 0.002);
    double link_bytes = 20 * (128 + 24) + 3 * 128 + (80 + 24) + (64 + 24) + 2 * (8 + 24);
    assert_near(latency_us(LATENCY_TOTAL, 50), 7.696 + 0.152 + 0.128 + link_bytes / 3800 + 0.4, 0.1);
    assert_int_equal(link_counters()->fifo_high_bytes, 938);
    rig_close();
}

static void assert_every_packet_is_counted(void)
{
    card_rig_wait(NS_PER_S);
    card_rig_settle();
    struct books books = rig_books();
    assert_int_equal(link_counters()->packets, rig.frames_sent);
    assert_int_equal(books.packets_in + books.port_drops, rig.frames_sent);
    assert_int_equal(link_counters()->dropped_by_model, 0);
}

static void an_overloaded_link_drops_at_the_board(void **state)
{
    card_rig_open("link_gbps=1 board_buffer_kb=10");
    send_frames(1000, 7696 / 2);
    assert_every_packet_is_counted();
    assert_near(packets_parsed(), 500 + 10240 / 962.0, 2);
    assert_int_equal(link_counters()->dropped_busy, 1000 - packets_parsed());
    rig_close();
}

static void a_stall_fills_the_fifo_and_then_drops(void **state)
{
    card_rig_open("fifo_kb=16 card_stall_chance=0.002 card_stall_us=50");
    send_frames(3000, 5000);
    assert_every_packet_is_counted();
    assert_true(rig.registers->counters.dma_stalls > 0);
    assert_int_equal(packets_dropped(), 0);
    /* Ten packets come meanwhile, of which the stages further on hold two. */
    assert_near(link_counters()->fifo_high_bytes / 938.0, 8, 1);
    assert_near(latency_us(LATENCY_TOTAL, 100), 50 - 5 + 4, 2);
    rig_close();

    card_rig_open("fifo_kb=16 card_stall_chance=0.002 card_stall_us=200");
    send_frames(3000, 5000);
    assert_every_packet_is_counted();
    assert_int_equal(link_counters()->fifo_high_bytes, 17 * 938);
    assert_near((double)link_counters()->dropped_full / rig.registers->counters.dma_stalls, 40 - 17 - 2, 2);
    assert_int_equal(rig.frame_ring->frames_written, 3000 - link_counters()->dropped_full);
    rig_close();
}

static uint64_t frames_lost_to_a_link(unsigned seed)
{
    card_rig_open(text("card_link_down_chance=0.005 card_link_down_us=48 card_seed=%u", seed));
    send_frames(3000, 5000);
    models_of(&rig.settings)->card.card_link_down_chance = 0;
    send_frames(20, 5000);
    assert_every_packet_is_counted();
    uint64_t lost = rig.frames_sent - rig.frame_ring->frames_written;
    assert_int_equal(lost, 10 * link_counters()->downs);
    assert_int_equal(lost, packets_dropped());
    rig_close();
    return lost;
}

static void a_link_that_is_down_loses_what_is_sent_meanwhile(void **state)
{
    uint64_t lost = frames_lost_to_a_link(1);
    assert_in_range(lost, 50, 300);
    assert_int_equal(frames_lost_to_a_link(1), lost);
    assert_int_not_equal(frames_lost_to_a_link(2), lost);
}

static void a_full_frame_ring_sheds_frames_and_overwrites_nothing(void **state)
{
    card_rig_open("");
    rig.holds_frames = true;
    send_frames(1000, 5000);
    struct books books = rig_books();
    assert_int_equal(rig.frame_ring->cells_written + books.events_shed, 20000);
    assert_in_range(rig.frame_ring->cells_written, FRAME_RING_CELLS - 30, FRAME_RING_CELLS);
    assert_true(rig.frame_ring->frames[999].shed);
    rig_close();
}

static json_t *virtual_run(const char *flags)
{
    return parse_json(run_ok("warptrig sim nic --events 20000 --json %s", flags).out);
}

static void virtual_time_repeats_exactly(void **state)
{
    const char *flags = "--set card_stall_chance=0.05 --set card_link_down_chance=0.002 --set "
                        "card_link_down_us=30 --set card_reset_chance=0.01";
    json_t *report = virtual_run(flags);
    assert_true(json_at(report, "dma_stalls") && json_at(report, "resets") &&
                json_at(report, "packets_dropped"));
    assert_true(json_equal(report, virtual_run(flags)));
}

static void the_limit_is_where_a_part_is_full(void **state)
{
    json_t *report = virtual_run("--limit --link-gbps 1");
    assert_string_equal(text_at(report, "busiest"), "link");
    assert_near(json_at(report, "load.link"), 1, 0.01);
    double rate_hz = json_at(report, "rate_hz");
    assert_true(json_is_false(
        json_object_get(virtual_run(text("--link-gbps 1 --rate %g", 0.97 * rate_hz)), "saturated")));
    assert_contains(run_ok("warptrig sim nic --events 20000 --link-gbps 1 --rate %g", 1.03 * rate_hz).out,
                    "NOT CARRIED");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(links_carry_their_line_rate),
        cmocka_unit_test(pcie_carries_what_its_packets_leave_room_for),
        cmocka_unit_test(the_pipeline_moves_a_word_a_cycle),
        cmocka_unit_test(a_frame_is_held_for_its_time_on_the_wire),
        cmocka_unit_test(an_overloaded_link_drops_at_the_board),
        cmocka_unit_test(a_stall_fills_the_fifo_and_then_drops),
        cmocka_unit_test(a_link_that_is_down_loses_what_is_sent_meanwhile),
        cmocka_unit_test(a_full_frame_ring_sheds_frames_and_overwrites_nothing),
        cmocka_unit_test(virtual_time_repeats_exactly),
        cmocka_unit_test(the_limit_is_where_a_part_is_full),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

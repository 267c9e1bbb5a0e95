/* Every command that judges a capture makes the same of it, and names the cause if it can make nothing. */
#include "common/base/clock.h"
#include "tests/support/captures.h"

#include <arpa/inet.h>
#include <string.h>

enum {
    IP_AT = 14,
    IP_CHECK_AT = IP_AT + 10,
    ADDRESSES_AT = IP_AT + 12,
    UDP_LENGTH_AT = 38,
    UDP_CHECK_AT = 40
};

static int set_up(void **state)
{
    run_ok(
        "warptrig gen -o clean.pcap --events 3000 && warptrig rings clean.pcap --backend cpu -o clean.csv");
    return 0;
}

/* Gives the exit status that rings and trigger share. Their rings are then in rings.csv. */
static int read_alike(const char *input)
{
    struct process rings = run_done("warptrig rings %s --backend cpu -o rings.csv --json", input);
    struct process trigger = run_done("warptrig trigger %s --backend cpu --rings trigger.csv --json", input);
    struct process inspect = run_done("warptrig inspect %s --json", input);
    run_ok("cut -d, -f-9 trigger.csv | cmp - rings.csv");
    json_t *books = json_object_get(parse_json(trigger.out), "books"), *survey = parse_json(inspect.out);
    assert_int_equal(json_at(survey, "frames.events"), json_at(parse_json(rings.out), "events"));
    assert_int_equal(json_at(survey, "frames.spills"), json_at(parse_json(trigger.out), "spills"));
    assert_int_equal(json_at(survey, "frames.incomplete"), json_at(books, "frames_incomplete"));
    assert_int_equal(json_at(survey, "frames.unsound"), json_at(books, "frames_unsound"));
    assert_int_equal(rings.status, trigger.status);
    return trigger.status;
}

static void assert_read_as_clean(const char *input)
{
    assert_int_equal(read_alike(input), 0);
    run_ok("cmp rings.csv clean.csv");
}

static void assert_refused(const char *input, const char *cause)
{
    static const char *const commands[] = {"rings", "trigger", "calibrate"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        struct process process = run("warptrig %s %s", commands[i], input);
        assert_contains(process.err, cause);
        assert_int_equal(process.status, 1);
    }
}

/* Appends the first `packets` of a capture, each changed if `change` is given. */
static void copy(struct fixture to, const char *from, uint64_t packets, int64_t delay_ns,
                 void (*change)(uint8_t *frame))
{
    struct capture_reader *reader;
    struct capture_packet packet;
    assert_int_equal(capture_open(&reader, from), 0);
    while (packets-- && capture_next_packet(reader, &packet) > 0) {
        uint8_t frame[UDP_FRAME_BYTES_MAX];
        memcpy(frame, packet.bytes, packet.captured_bytes);
        if (change)
            change(frame);
        capture_write(to.writer, FIXTURE_START_NS + packet.elapsed_ns + delay_ns, frame,
                      packet.captured_bytes);
    }
    capture_close(reader);
}

static const char *changed(void (*change)(uint8_t *frame))
{
    struct fixture fixture = fixture_open("changed.pcap");
    copy(fixture, "clean.pcap", UINT64_MAX, 0, change);
    fixture_close(fixture);
    return "changed.pcap";
}

static void any_link_ip_version_and_fragments_will_do(void **state)
{
    need_wireshark();
    for (const struct disguise *disguise = disguises; disguise->name; disguise++)
        assert_read_as_clean(disguise_capture(disguise, "clean.pcap"));
}

static void any_address_will_do_but_the_triggers_own_comes_first(void **state)
{
    run_ok("warptrig gen -o theirs.pcap --events 3000 --set ip=10.0.0.5");
    assert_read_as_clean("theirs.pcap");

    run_ok("warptrig gen -o other.pcap --events 1000 --seed 5 --set ip=10.0.0.5");
    struct fixture fixture = fixture_open("two.pcap");
    copy(fixture, "other.pcap", UINT64_MAX, 0, NULL);
    copy(fixture, "clean.pcap", UINT64_MAX, 1000000, NULL);
    fixture_close(fixture);
    assert_read_as_clean("two.pcap");
}

/* As Linux hands a packet to a NIC that offloads both checksums. */
static void leave_checksums_to_nic(uint8_t *frame)
{
    uint32_t sum = IPPROTO_UDP + (frame[UDP_LENGTH_AT] << 8 | frame[UDP_LENGTH_AT + 1]);
    for (int at = ADDRESSES_AT; at < ADDRESSES_AT + 8; at += 2)
        sum += frame[at] << 8 | frame[at + 1];
    uint16_t check = htons(sum % 0xffff);
    memcpy(frame + UDP_CHECK_AT, &check, sizeof(check));
    memset(frame + IP_CHECK_AT, 0, sizeof(check));
}

static void spoil_checksum(uint8_t *frame)
{
    frame[IP_CHECK_AT + 1] ^= 0x55;
}

static void offloaded_checksums_pass_and_wrong_ones_do_not(void **state)
{
    assert_read_as_clean(changed(leave_checksums_to_nic));
    assert_refused(changed(spoil_checksum), "--fix-checksums");
    assert_read_as_clean("changed.pcap --fix-checksums");

    run_ok("warptrig gen -o flipped.pcap --events 3000 --set flip_share=0.05");
    assert_int_equal(read_alike("flipped.pcap"), 3);
    assert_contains(run("warptrig rings flipped.pcap").err, "bad_checksum");
}

static void a_restart_is_not_spliced_and_a_cut_is_a_loss(void **state)
{
    run_ok("warptrig gen -o again.pcap --events 3000 --seed 7");
    struct fixture fixture = fixture_open("restart.pcap");
    copy(fixture, "clean.pcap", 4 * 10 + 2, 0, NULL);
    copy(fixture, "again.pcap", UINT64_MAX, 50000000, NULL);
    fixture_close(fixture);
    assert_int_equal(read_alike("restart.pcap"), 3);
    assert_int_equal(json_at(json_done("inspect restart.pcap"), "frames.spills"), 2);

    fixture = fixture_open("cut.pcap");
    copy(fixture, "clean.pcap", 4 * 10, 0, NULL);
    fixture_close(fixture);
    assert_int_equal(read_alike("cut.pcap"), 3);
}

static void an_unsound_board_is_named_by_all(void **state)
{
    run_ok("warptrig gen -o late.pcap --events 5000 --set board_offsets_ns=0,0,25,0");
    assert_int_equal(read_alike("late.pcap"), 3);
    assert_contains(run("warptrig rings late.pcap -o /dev/null").err, "board 2 is out of time");
}

static void the_cause_of_having_nothing_is_named(void **state)
{
    need_wireshark();
    run_ok("editcap -s 60 clean.pcap snapped.pcap && editcap -T user0 clean.pcap odd.pcap");
    assert_refused("snapped.pcap", "tcpdump -s 0");
    assert_refused("odd.pcap", "link type");
    assert_refused("clean.pcap --set udp_port=9", "UDP port 9");

    run_ok("warptrig calibrate clean.pcap -o mm.csv >/dev/null && "
           "awk -F, -v OFS=, 'NR > 1 { $3 /= 1000; $4 /= 1000 } 1' mm.csv >metres.csv");
    assert_refused("clean.pcap --geometry metres.csv", "in mm");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_link_ip_version_and_fragments_will_do),
        cmocka_unit_test(any_address_will_do_but_the_triggers_own_comes_first),
        cmocka_unit_test(offloaded_checksums_pass_and_wrong_ones_do_not),
        cmocka_unit_test(a_restart_is_not_spliced_and_a_cut_is_a_loss),
        cmocka_unit_test(an_unsound_board_is_named_by_all),
        cmocka_unit_test(the_cause_of_having_nothing_is_named),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}

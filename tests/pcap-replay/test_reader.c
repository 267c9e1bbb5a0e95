#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/random.h"
#include "formats/wire/fragments.h"
#include "tests/support/captures.h"

#include <net/ethernet.h>
#include <string.h>

static struct capture_reader *must_open(const char *path)
{
    struct capture_reader *reader;
    if (capture_open(&reader, path))
        fail_msg("%s", error_message());
    return reader;
}

/* Reads the rest, checks that the books balance, and closes. */
static struct capture_counts count_rest(struct capture_reader *reader)
{
    struct udp_datagram datagram;
    int64_t time_ns;
    int status;
    while ((status = capture_next_datagram(reader, &datagram, &time_ns)) == 1)
        continue;
    assert_int_equal(status, 0);
    struct capture_counts counts = *capture_counts(reader);
    uint64_t sum = 0;
    for (int fate = 0; fate < CAPTURE_FATES; fate++) {
        assert_true(counts.fate[fate] <= counts.packets);
        sum += counts.fate[fate];
    }
    assert_int_equal(sum, counts.packets);
    capture_close(reader);
    return counts;
}

static void every_disguise_gives_the_clean_datagrams(void **state)
{
    enum { COUNT = 300 };
    fixture_random("clean.pcap", COUNT);
    for (const struct disguise *disguise = disguises; disguise->name; disguise++) {
        struct capture_reader *clean = must_open("clean.pcap");
        struct capture_reader *reader = must_open(disguise_capture(disguise, "clean.pcap"));
        for (int i = 0; i < COUNT; i++) {
            struct udp_datagram got, want;
            int64_t got_ns, want_ns;
            assert_int_equal(capture_next_datagram(clean, &want, &want_ns), 1);
            if (capture_next_datagram(reader, &got, &got_ns) != 1 || got.length != want.length ||
                memcmp(got.payload, want.payload, want.length) != 0 || got.to.port != want.to.port ||
                got_ns != want_ns)
                fail_msg("%s: datagram %d differs", disguise->name, i);
        }
        capture_close(clean);
        struct capture_counts counts = count_rest(reader);
        assert_int_equal(counts.udp_datagrams, COUNT);
        assert_int_equal(counts.fate[CAPTURE_NOT_UDP], disguise->other_traffic ? COUNT : 0);
        assert_int_equal(counts.fate[CAPTURE_USED] + counts.fate[CAPTURE_NOT_UDP], counts.packets);
    }
}

/* The reader and the disguises could share a mistake; tshark does not. */
static void tshark_finds_the_same_datagrams_in_the_disguises(void **state)
{
    need_wireshark();
    fixture_random("clean.pcap", 5);
    const char *files = "clean.pcap", *fields = "-Y udp -T fields -e udp.payload";
    const char *once = run_ok("tshark -r clean.pcap %s", fields).out, *want = once;
    for (const struct disguise *disguise = disguises; disguise->name; disguise++) {
        files = text("%s %s", files, disguise_capture(disguise, "clean.pcap"));
        want = text("%s%s", want, once);
    }
    assert_true(strlen(once) > 1000);
    assert_string_equal(run_ok("mergecap -a -w - %s | tshark -r - %s", files, fields).out, want);
}

static void packets_come_raw_and_without_an_announced_fcs(void **state)
{
    struct fixture fixture = fixture_open("clean.pcap");
    fixture_add(fixture, 2200000000 * NS_PER_S + 7, 9, "hello", 5); /* in 2039 */
    fixture_close(fixture);
    struct capture_reader *reader =
        must_open(disguise_capture(disguise_named("fcs-announced"), "clean.pcap"));
    struct capture_packet packet;
    assert_int_equal(capture_next_packet(reader, &packet), 1);
    assert_int_equal(packet.time_ns, 2200000000 * NS_PER_S + 7);
    assert_int_equal(packet.wire_bytes, UDP_FRAME_HEADER_BYTES + 5);
    assert_int_equal(packet.captured_bytes, packet.wire_bytes);
    assert_int_equal(packet.ethertype, ETHERTYPE_IP);
    assert_int_equal(packet.network_offset, ETHER_HDR_LEN);
    assert_memory_equal(packet.bytes + UDP_FRAME_HEADER_BYTES, "hello", 5);
    assert_int_equal(capture_next_packet(reader, &packet), 0);
    capture_close(reader);
}

static void the_filter_passes_packets_over_and_counts_them(void **state)
{
    struct fixture fixture = fixture_open("ports.pcap");
    for (int i = 0; i < 9; i++)
        fixture_add(fixture, FIXTURE_START_NS, 7 + i % 3, "x", 1);
    fixture_close(fixture);
    struct capture_reader *reader = must_open("ports.pcap");
    assert_int_equal(capture_set_filter(reader, "udp and and"), -EINVAL);
    assert_contains(error_message(), "filter 'udp and and': ");
    assert_int_equal(capture_set_filter(reader, "udp port 8"), 0);
    struct capture_counts counts = count_rest(reader);
    assert_int_equal(counts.fate[CAPTURE_FILTERED], 6);
    assert_int_equal(counts.udp_datagrams, 3);
}

static struct capture_counts check_elapsed(const int64_t (*stamp_and_elapsed)[2], size_t count)
{
    struct fixture fixture = fixture_open("times.pcap");
    for (size_t i = 0; i < count; i++)
        fixture_add(fixture, stamp_and_elapsed[i][0], 9, "x", 1);
    fixture_close(fixture);
    struct capture_reader *reader = must_open("times.pcap");
    for (size_t i = 0; i < count; i++) {
        struct capture_packet packet;
        assert_int_equal(capture_next_packet(reader, &packet), 1);
        assert_int_equal(packet.time_ns, stamp_and_elapsed[i][0]);
        assert_int_equal(packet.elapsed_ns, stamp_and_elapsed[i][1]);
    }
    return count_rest(reader);
}

static void elapsed_time_never_goes_back(void **state)
{
    const int64_t now = FIXTURE_START_NS, earlier = now - 60 * NS_PER_S;
    const int64_t real[][2] = {{0, 0},          {now, 0},         {now + 100, 100}, {0, 100},
                               {now + 40, 100}, {now + 200, 200}, {earlier, 200},   {earlier + 5, 205}};
    struct capture_counts counts = check_elapsed(real, COUNT_OF(real));
    assert_int_equal(counts.untimed, 2);
    assert_int_equal(counts.backwards, 2);

    const int64_t from_zero[][2] = {{0, 0}, {0, 0}, {6400, 6400}};
    assert_int_equal(check_elapsed(from_zero, COUNT_OF(from_zero)).untimed, 0);
}

/* Cuts each kind of packet at every length: it is counted as cut, and never handed over. */
static void no_snap_length_yields_part_of_a_datagram(void **state)
{
    struct fixture fixture = fixture_open("clean.pcap");
    fixture_add(fixture, FIXTURE_START_NS, 9, "hello", 5);
    fixture_close(fixture);
    for (const struct disguise *disguise = disguises; disguise->name; disguise++) {
        if (disguise->command || disguise->big_endian || disguise->fcs || disguise->other_traffic)
            continue;
        enum { CAPTURED_AT = 24 + 8, PACKET_AT = 24 + 16 };
        size_t length;
        char *file = read_file(disguise_capture(disguise, "clean.pcap"), &length);
        for (uint32_t captured = 0; captured < length - PACKET_AT; captured++) {
            memcpy(file + CAPTURED_AT, &captured, sizeof(captured));
            write_file("cut.pcap", file, PACKET_AT + captured);
            if (count_rest(must_open("cut.pcap")).first_cut != 1)
                fail_msg("%s at %u bytes is not counted as cut", disguise->name, captured);
        }
    }
}

static uint8_t pattern[2][4096];

static struct reassembled add(struct fragments *fragments, uint64_t packet_number, uint32_t identifier,
                              const uint8_t *datagram, size_t eighth)
{
    size_t length = sizeof(pattern[0]) / 8;
    struct fragment fragment = {.key.identifier = identifier,
                                .packet_number = packet_number,
                                .bytes = datagram + eighth * length,
                                .offset = eighth * length,
                                .length = length,
                                .last = eighth == 7};
    assert_true(fragment_is_valid(&fragment));
    return fragments_add(fragments, &fragment);
}

static int fill_patterns(void **state)
{
    struct random random = {1};
    for (size_t i = 0; i < sizeof(pattern); i++)
        pattern[i % 2][i / 2] = random_bits(&random);
    return 0;
}

static void fragments_join_in_any_order_with_repeats(void **state)
{
    struct random random = {2};
    struct fragments fragments = {0};
    unsigned seen[2] = {0}, completed = 0;
    for (uint64_t number = 0; number < 5000; number++) {
        unsigned which = random_below(&random, 2), eighth = random_below(&random, 8);
        struct reassembled whole = add(&fragments, number, which, pattern[which], eighth);
        seen[which] |= 1U << eighth;
        assert_int_equal(whole.pieces, seen[which] == 0xff ? 8 : 0);
        if (whole.pieces) {
            assert_int_equal(whole.length, sizeof(pattern[0]));
            assert_memory_equal(whole.bytes, pattern[which], whole.length);
            seen[which] = 0;
            completed++;
        }
    }
    assert_true(completed > 100);
    fragments_release(&fragments);
}

static void a_lost_fragment_is_not_made_up_from_another_datagram(void **state)
{
    /* The identifier is used again: after IPv4's has come round, and at once by a sender that keeps it. */
    for (size_t lost = 0; lost < 2; lost++) {
        struct fragments fragments = {0};
        for (size_t eighth = 0; eighth < 8; eighth++)
            if (eighth != lost)
                assert_int_equal(add(&fragments, eighth, 1, pattern[0], eighth).pieces, 0);
        for (size_t eighth = 0; eighth < 8; eighth++) {
            struct reassembled whole = add(&fragments, (lost ? 8 : 65536) + eighth, 1, pattern[1], eighth);
            assert_int_equal(whole.pieces, eighth == 7 ? 8 : 0);
            assert_memory_equal(whole.bytes, pattern[1], whole.length);
        }
        fragments_release(&fragments);
    }
}

static void lone_fragments_do_not_pile_up(void **state)
{
    struct fragments fragments = {0};
    uint32_t number = 0;
    for (; number < 4 * FRAGMENTS_PENDING_MAX; number++)
        add(&fragments, number, number, pattern[0], 7);
    assert_int_equal(fragments.pending, FRAGMENTS_PENDING_MAX);
    for (size_t eighth = 0; eighth < 8; eighth++)
        assert_int_equal(add(&fragments, number + eighth, number, pattern[1], eighth).pieces,
                         eighth == 7 ? 8 : 0);
    assert_false(fragment_is_valid(&(struct fragment){.offset = 65528, .length = 8, .last = true}));
    fragments_release(&fragments);
}

static void the_writer_reports_a_full_disk(void **state)
{
    struct fixture fixture = fixture_open("/dev/full");
    fixture_add(fixture, FIXTURE_START_NS, 9, "x", 1);
    assert_int_equal(capture_writer_close(fixture.writer), -ENOSPC);
    fclose(fixture.file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_disguise_gives_the_clean_datagrams),
        cmocka_unit_test(tshark_finds_the_same_datagrams_in_the_disguises),
        cmocka_unit_test(packets_come_raw_and_without_an_announced_fcs),
        cmocka_unit_test(the_filter_passes_packets_over_and_counts_them),
        cmocka_unit_test(elapsed_time_never_goes_back),
        cmocka_unit_test(no_snap_length_yields_part_of_a_datagram),
        cmocka_unit_test(fragments_join_in_any_order_with_repeats),
        cmocka_unit_test(a_lost_fragment_is_not_made_up_from_another_datagram),
        cmocka_unit_test(lone_fragments_do_not_pile_up),
        cmocka_unit_test(the_writer_reports_a_full_disk),
    };
    return cmocka_run_group_tests(tests, fill_patterns, NULL);
}

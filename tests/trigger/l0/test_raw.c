/* Raw hits, as users bring them: captures of each front end, sound and damaged. */
#include "tests/support/captures.h"
#include "tests/support/gpu.h"

#include "common/base/random.h"
#include "formats/mep/tel62.h"
#include "formats/wire/reassembly.h"

#include <arpa/inet.h>
#include <limits.h>
#include <string.h>

static const char *const inputs[] = {"tel62", "trb3"};

// NOLINTBEGIN(bugprone-macro-parentheses): `input` is declared here
#define EACH_INPUT(input) \
    for (const char *const *input = inputs; (input) < inputs + COUNT_OF(inputs); (input)++)
// NOLINTEND(bugprone-macro-parentheses)

/* Leaves NAME.pcap, and its rings in NAME.csv. */
static json_t *simulate(const char *name, const char *input, const char *flags)
{
    run_ok("warptrig gen -o %s.pcap --truth truth.csv --input %s %s", name, input, flags);
    return json_done("rings %s.pcap --input %s --backend cpu --truth truth.csv -o %s.csv", name, input, name);
}

/* Every event that was judged has the rings that it has in clean.csv. */
static void assert_no_wrong_rings(const char *path)
{
    run_ok("cut -d, -f2- clean.csv >rows && ! grep -v 'incomplete\\|unsound' %s | cut -d, -f2- | grep -vxFf "
           "rows",
           path);
}

static void isolated_events_give_the_same_rings_through_every_input(void **state)
{
    run_ok("warptrig gen -o events.pcap --events 1500 --rate 200kHz");
    /* Raw hits begin 100 ns into a spill, which moves the first event. */
    const char *rings = "warptrig gen -o - --from events.pcap --rate 1MHz --input $i | warptrig rings - "
                        "--input $i | grep -v ^0,";
    run_ok("i=boards; %s >boards.csv && test $(wc -l <boards.csv) -gt 2000", rings);
    EACH_INPUT(input)
    run_ok("i=%s; %s | cmp - boards.csv", *input, rings);
}

static void pile_up_costs_no_more_than_with_clusters(void **state)
{
    json_t *clusters = simulate("boards", "boards", "--events 6000");
    EACH_INPUT(input)
    {
        json_t *raw = simulate("raw", *input, "--events 6000");
        assert_near(json_at(raw, "quality.efficiency"), json_at(clusters, "quality.efficiency"), 0.001);
        assert_near(json_at(raw, "quality.fakes"), json_at(clusters, "quality.fakes"), 0.001);
    }
}

static void the_trigger_judges_as_rings_does_on_any_queues(void **state)
{
    EACH_INPUT(input)
    for (int queues = 1; queues <= 4; queues *= 4) {
        json_t *rings = simulate("raw", *input, text("--events 4000 --queues %d", queues));
        json_t *summary =
            parse_json(run_ok("warptrig trigger raw.pcap --input %s --queues %d --json", *input, queues).out);
        assert_int_equal(json_at(summary, "books.events_judged"), json_at(rings, "events"));
        assert_int_equal(json_at(summary, "books.rings"), json_at(rings, "rings"));
    }
}

static void faults_on_the_links_give_no_wrong_rings(void **state)
{
    EACH_INPUT(input)
    {
        simulate("clean", *input, "--events 4000");
        simulate("shuffled", *input, "--events 4000 --set duplicate_share=0.05 --set reorder_share=0.05");
        run_ok("cmp shuffled.csv clean.csv");
        for (int seed = 1; seed <= 3; seed++) {
            json_t *lossy = simulate(
                "lossy", *input,
                text("--events 4000 --set loss_share=0.004 --set flip_share=0.004 --set fault_seed=%d",
                     seed));
            assert_in_range(json_at(lossy, "events_unjudged"), 1, 2000);
            assert_no_wrong_rings("lossy.csv");
            assert_int_equal(run("warptrig trigger lossy.pcap --input %s", *input).status, 3);
        }
    }
}

/* A slice is decoded once, and most of its hits wait for later frames. */
static void slices_may_span_many_frames(void **state)
{
    EACH_INPUT(input)
    {
        const char *slices =
            "--set tel62_slots=1000 --set trb3_window_ns=99804.238144 --set trb3_window_start_ns=-1e5";
        const char *beam = "--events 1500 --rate 1MHz --mtu 9000";
        run_ok("warptrig gen -o long.pcap --input %s %s %s", *input, beam, slices);
        simulate("clean", *input, beam);
        run_ok("warptrig rings long.pcap --input %s %s | cmp - clean.csv", *input, slices);
        run_ok("warptrig gen -o lossy.pcap --input %s %s %s --set loss_share=0.05", *input, beam, slices);
        assert_int_equal(run("warptrig rings lossy.pcap --input %s %s -o lossy.csv", *input, slices).status,
                         3);
        assert_no_wrong_rings("lossy.csv");
    }
}

/* First the built-in tubes at the highest channels, with each hit twice; then 1,024 sources. */
static void a_geometry_holds_a_million_channels(void **state)
{
    run_ok(
        "warptrig gen -o some.pcap --events 2000 --rate 100kHz && warptrig calibrate some.pcap -o map.csv");
    run_ok("warptrig hits some.pcap -o hits.csv && awk -F, 'NR > 1 { print int($3 / 20), $1 * 512 + $2, $3 "
           "}' hits.csv | sort -n >rows");
    run_ok("awk -v OFS=, 'NR == 1 { print \"event,channel,time_ns\" } { $1 = $1 } 1' rows >near.csv");
    run_ok("awk -F, -v OFS=, 'NR > 1 { $2 += 1046000; print } 1' near.csv >far.csv");
    run_ok("awk -F, -v OFS=, 'NR > 1 { $1 += 1046000 } 1' map.csv >far-map.csv");
    run_done("warptrig rings near.csv --geometry map.csv -o near-rings.csv");
    run_done("warptrig rings far.csv --geometry far-map.csv -o far-rings.csv");
    run_ok("cmp near-rings.csv far-rings.csv && test $(grep -c . near-rings.csv) -gt 1500");
    assert_contains(run("warptrig trigger some.pcap --geometry far-map.csv").err,
                    "a larger detector takes raw hits");

    run_ok("awk 'BEGIN { print \"source,channel,disk,x_mm,y_mm\"; for (i = 0; i < 130048; i++) "
           "print int(i / 127) \",\" i %% 127 + 1 \",0,\" i %% 361 * 3 \",\" int(i / 361) * 3 }' >fine.csv");
    const char *detector = "--input trb3 --geometry fine.csv --set board_sound_share=0";
    run_ok("warptrig gen -o fine.pcap --truth truth.csv --events 300 --rate 1MHz %s", detector);
    json_t *rings = json_done("rings fine.pcap --truth truth.csv %s", detector);
    assert_true(json_at(rings, "quality.efficiency") > 0.8 && json_at(rings, "events_unjudged") == 0);
    json_t *summary = parse_json(run_ok("warptrig trigger fine.pcap --json %s", detector).out);
    assert_int_equal(json_at(summary, "books.rings"), json_at(rings, "rings"));
}

/* Overwrites one word in about one of 40 datagrams of clean.pcap. */
static void write_damaged(uint64_t seed, bool with_any_word)
{
    struct capture_reader *reader;
    struct random random = {seed};
    assert_int_equal(capture_open(&reader, "clean.pcap"), 0);
    struct fixture fixture = fixture_open("damaged.pcap");
    struct udp_datagram datagram;
    for (int64_t time_ns; capture_next_datagram(reader, &datagram, &time_ns) > 0;) {
        uint32_t words[UDP_FRAME_BYTES_MAX / 4];
        memcpy(words, datagram.payload, datagram.length);
        if (!random_below(&random, with_any_word ? 2 : 40))
            words[random_below(&random, datagram.length / 4)] =
                with_any_word ? (uint32_t)(random_unit(&random) * UINT32_MAX) : UINT32_MAX;
        fixture_add(fixture, time_ns, datagram.to.port, words, datagram.length);
    }
    fixture_close(fixture);
    capture_close(reader);
}

static void a_damaged_word_is_counted_and_hides_nothing(void **state)
{
    EACH_INPUT(input)
    {
        simulate("clean", *input, "--events 4000");
        for (int seed = 1; seed <= 3; seed++) {
            write_damaged(seed, false);
            struct process rings = run("warptrig rings damaged.pcap --input %s -o damaged.csv", *input);
            assert_int_equal(rings.status, 3);
            assert_contains(rings.err, "a word of no known kind");
            assert_no_wrong_rings("damaged.csv");
        }
    }
}

static void dark_counts_make_no_events(void **state)
{
    json_t *clean = simulate("clean", "tel62", "--events 2000 --rate 1MHz");
    run_ok("warptrig gen -o dark.pcap --input tel62 --events 2000 --rate 1MHz --set dark_hz=1kHz");
    assert_true(json_at(json_done("rings dark.pcap --input tel62 -o x.csv"), "events") >
                2 * json_at(clean, "events"));
    json_t *cut = json_done("rings dark.pcap --input tel62 --set event_hits_min=4 -o x.csv");
    assert_true(json_at(cut, "events") <= json_at(clean, "events"));
    assert_near(json_at(cut, "rings"), json_at(clean, "rings"), 20);
}

static void narrow_pulses_are_cut_and_slewing_is_taken_off(void **state)
{
    json_t *clean = simulate("clean", "tel62", "--events 3000");
    json_t *slewed =
        simulate("slewed", "tel62", "--events 3000 --set width_spread_ns=12 --set true_slew_a_width=0.6");
    json_t *mended = json_done("rings slewed.pcap --input tel62 --set slew_a_width=0.6 -o x.csv");
    assert_true(json_at(slewed, "events") > 1.2 * json_at(clean, "events"));
    assert_near(json_at(mended, "events"), json_at(clean, "events"), 0.05 * json_at(clean, "events"));
    json_t *cut = json_done("trigger slewed.pcap --input tel62 --set slew_a_width=0.6 --set width_min_ns=14");
    assert_near(json_at(cut, "books.hits_narrow") / json_at(cut, "books.hits_in"), 1. / 3, 0.08);
}

static void calibrate_measures_offsets_of_microseconds_and_fine_times(void **state)
{
    EACH_INPUT(input)
    {
        json_t *clean = simulate("clean", *input, "--events 20000");
        run_ok("warptrig gen -o late.pcap --input %s --events 20000 --set board_offsets_ns=0,5,90000,1234 "
               "--set fine_spread=40",
               *input);
        json_t *result = json_done("calibrate late.pcap --input %s -o mended.csv", *input),
               *in_time = json_done("calibrate clean.pcap --input %s", *input);
        assert_near(json_at(result, "finder.radius_max_mm"), json_at(in_time, "finder.radius_max_mm"), 1);
        assert_near(json_at(result, "finder.electron_hits"), json_at(in_time, "finder.electron_hits"), 0.5);
        json_t *mended = json_done("rings late.pcap --input %s --geometry mended.csv -o x.csv", *input);
        assert_near(json_at(mended, "rings"), json_at(clean, "rings"), 0.01 * json_at(clean, "rings"));
        assert_near(json_at(mended, "events"), json_at(clean, "events"), 0.01 * json_at(clean, "events"));
    }
}

/* A TEL62's timestamp and a TRB3's trigger number wrap at frame 2^24, and at 2^32 so does our own frame
 * number. */
static void a_continuous_run_crosses_every_wrap(void **state)
{
    EACH_INPUT(input)
    {
        json_t *clean = simulate("clean", *input, "--events 4000");
        for (int bits = 21; bits <= 32; bits += bits == 21 ? 3 : 8) {
            run_ok("warptrig gen -o wrap.pcap --input %s --events 4000 --set continuous=yes --set "
                   "first_frame=%lld",
                   *input, (1LL << bits) - 30);
            json_t *summary = json_done("trigger wrap.pcap --input %s --set continuous=yes", *input);
            assert_true(json_is_true(json_object_get(summary, "nothing_lost")));
            assert_near(json_at(summary, "books.events_judged"), json_at(clean, "events"),
                        100); /* from the first whole frame */
        }
    }
}

static void the_real_trb3_file_has_its_hits(void **state)
{
    json_t *counts = json_done("hits %s", data_file("frontends/trb3-jpet.hld"));
    assert_int_equal(json_at(counts, "hits"), 390763);
    assert_int_equal(json_at(counts, "reference_hits"), 16460);
}

/* On a made-up map of its four TDCs. The first TDC often sets error bit 1. */
static void the_real_trb3_file_is_built_into_events(void **state)
{
    run_ok("awk 'BEGIN { print \"source,channel,disk,x_mm,y_mm\"; for (i = 0; i < 256; i++) "
           "print 57344 + int(i / 64) \",\" i %% 64 + 1 \",0,\" i %% 16 * 18 \",\" int(i / 16) * 18 }' "
           ">map.csv");
    const char *command = text(
        "warptrig trigger %s --geometry map.csv --set trb3_window_start_ns=-1300 --set trb3_window_ns=7200 "
        "--set board_sound_share=0 --json",
        data_file("frontends/trb3-jpet.hld"));
    assert_true(json_at(parse_json(run_done("%s", command).out), "books.slices_board_error") > 3000);
    json_t *summary = parse_json(run_done("%s --set trb3_ignored_errors=2", command).out);
    assert_int_equal(json_at(summary, "books.slices_board_error"), 0);
    assert_near(json_at(summary, "books.hits_in"), 390763, 2000);
}

static void datagrams_may_come_in_fragments(void **state)
{
    simulate("clean", "trb3", "--events 2000 --mtu 9000");
    const char *pieces = disguise_capture(&(struct disguise){"pieces", .fragment_bytes = 1480}, "clean.pcap");
    run_ok("warptrig trigger %s --input trb3 -o pieces.csv && warptrig trigger clean.pcap --input trb3 | cmp "
           "- pieces.csv",
           pieces);
}

/* A disguise leaves the IP checksum out. */
static enum packet_fate take_piece(struct reassembly *reassembly, struct capture_reader *reader,
                                   struct udp_datagram *datagram)
{
    enum { IP_AT = 7, IP_HALFWORDS = 10, CHECKSUM_AT = IP_AT + 5 };
    static uint16_t frame[UDP_FRAME_BYTES_MAX / 2];
    struct capture_packet packet;
    assert_true(capture_next_packet(reader, &packet) > 0);
    memcpy(frame, packet.bytes, packet.captured_bytes);
    uint32_t sum = 0;
    for (int i = 0; i < IP_HALFWORDS; i++)
        sum += frame[IP_AT + i];
    frame[CHECKSUM_AT] = ~(sum % UINT16_MAX);
    return reassembly_unwrap(reassembly, (const uint8_t *)frame, packet.captured_bytes,
                             inet_addr("192.0.2.2"), datagram);
}

/* As a live port's receiver does it. The last datagram lacks a piece. */
static void a_receiver_puts_fragments_together(void **state)
{
    simulate("clean", "tel62", "--events 500");
    struct capture_reader *whole, *pieces;
    assert_int_equal(capture_open(&whole, "clean.pcap"), 0);
    assert_int_equal(
        capture_open(&pieces,
                     disguise_capture(&(struct disguise){"pieces", .fragment_bytes = 1480}, "clean.pcap")),
        0);
    static struct reassembly reassembly;
    fragments_reserve(&reassembly.fragments);
    struct udp_datagram got, wanted = {0};
    int64_t time_ns;
    for (int datagrams = 0; datagrams < 20;) {
        enum packet_fate fate = take_piece(&reassembly, pieces, &got);
        if (fate == PACKET_FRAGMENT)
            continue;
        assert_true(fate == PACKET_USED && capture_next_datagram(whole, &wanted, &time_ns) > 0 &&
                    got.length == wanted.length);
        assert_true(got.from.ip == inet_addr("192.0.2.1") && got.to.port == wanted.to.port);
        assert_memory_equal(got.payload, wanted.payload, got.length);
        datagrams++;
    }
    assert_int_equal(reassembly_take_lost(&reassembly, true), 0);
    assert_int_equal(take_piece(&reassembly, pieces, &got), PACKET_FRAGMENT);
    assert_int_equal(reassembly_take_lost(&reassembly, true), 1);
    fragments_release(&reassembly.fragments);
    capture_close(whole);
    capture_close(pieces);
}

/* Leaves out clean.pcap's fragments without hits, but for the first and last, and numbers the rest in a row.
 */
static void write_sparse(unsigned lost)
{
    struct capture_reader *reader;
    assert_int_equal(capture_open(&reader, "clean.pcap"), 0);
    struct fixture fixture = fixture_open("sparse.pcap");
    struct udp_datagram datagram;
    uint8_t payload[UDP_FRAME_BYTES_MAX];
    size_t empty_bytes =
        tel62_encode(payload, &(struct board_readout){.word = L0TP_PHYSICS, .edges = &(struct edge){0}});
    static struct mep mep;
    uint32_t numbers[UINT8_MAX + 1] = {0};
    for (int64_t time_ns; capture_next_datagram(reader, &datagram, &time_ns) > 0;) {
        assert_int_equal(mep_decode(datagram.payload, datagram.length, &mep), 0);
        for (struct mep_fragment *fragment = mep.fragment; fragment < mep.fragment + mep.fragment_count;
             fragment++) {
            if (fragment->length == empty_bytes && !fragment->ends_burst && numbers[mep.sub_id])
                continue;
            fragment->event = numbers[mep.sub_id]++;
            if (mep.sub_id || fragment->event != lost)
                fixture_add(fixture, time_ns, datagram.to.port, payload, mep_append(payload, 0, fragment));
        }
    }
    assert_in_range(numbers[0], 100, 400);
    fixture_close(fixture);
    capture_close(reader);
}

static void empty_slices_may_be_skipped_but_not_lost(void **state)
{
    json_t *clean = simulate("clean", "tel62", "--events 300 --rate 100kHz");
    write_sparse(UINT_MAX);
    run_ok("warptrig rings sparse.pcap --input tel62 --set skips_empty=yes -o sparse.csv && cmp sparse.csv "
           "clean.csv");
    json_t *summary =
        parse_json(run_ok("warptrig trigger sparse.pcap --input tel62 --set skips_empty=yes --json").out);
    assert_int_equal(json_at(summary, "books.rings"), json_at(clean, "rings"));
    assert_int_equal(run("warptrig trigger sparse.pcap --input tel62").status, 3);
    write_sparse(50);
    assert_int_equal(run("warptrig trigger sparse.pcap --input tel62 --set skips_empty=yes").status, 3);
}

static void a_capture_of_another_input_is_refused(void **state)
{
    simulate("raw", "tel62", "--events 200");
    struct process process = run("warptrig trigger raw.pcap");
    assert_int_equal(process.status, 1);
    assert_contains(process.err, "--input");
    assert_int_equal(run("warptrig rings raw.pcap --input trb3").status, 1);
}

static void the_gpu_builds_what_the_cpu_does_from_any_words(void **state)
{
    need_gpu();
    EACH_INPUT(input)
    {
        simulate("clean", *input, "--events 20000 --rate 20MHz --mtu 9000 --set width_spread_ns=12");
        write_damaged(1, true);
        for (int i = 0; i < 4; i++) {
            const char *command = text("warptrig trigger %s.pcap --input %s %s", i & 1 ? "damaged" : "clean",
                                       *input, i & 2 ? "--set width_min_ns=10 --set slew_a_width=0.01" : "");
            json_t *cpu = parse_json(run_done("%s --json --backend cpu --rings cpu.csv", command).out);
            json_t *gpu = parse_json(
                run_done("%s --json --backend cuda --rings gpu.csv --set event_warps=%d", command, 1 << i)
                    .out);
            run_ok("cmp cpu.csv gpu.csv");
            assert_true(json_equal(json_object_get(cpu, "books"), json_object_get(gpu, "books")));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(isolated_events_give_the_same_rings_through_every_input),
        cmocka_unit_test(pile_up_costs_no_more_than_with_clusters),
        cmocka_unit_test(the_trigger_judges_as_rings_does_on_any_queues),
        cmocka_unit_test(faults_on_the_links_give_no_wrong_rings),
        cmocka_unit_test(slices_may_span_many_frames),
        cmocka_unit_test(a_geometry_holds_a_million_channels),
        cmocka_unit_test(a_damaged_word_is_counted_and_hides_nothing),
        cmocka_unit_test(dark_counts_make_no_events),
        cmocka_unit_test(narrow_pulses_are_cut_and_slewing_is_taken_off),
        cmocka_unit_test(calibrate_measures_offsets_of_microseconds_and_fine_times),
        cmocka_unit_test(a_continuous_run_crosses_every_wrap),
        cmocka_unit_test(the_real_trb3_file_has_its_hits),
        cmocka_unit_test(the_real_trb3_file_is_built_into_events),
        cmocka_unit_test(datagrams_may_come_in_fragments),
        cmocka_unit_test(a_receiver_puts_fragments_together),
        cmocka_unit_test(empty_slices_may_be_skipped_but_not_lost),
        cmocka_unit_test(a_capture_of_another_input_is_refused),
        cmocka_unit_test(the_gpu_builds_what_the_cpu_does_from_any_words),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

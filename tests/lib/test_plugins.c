/* The examples' decoder and kernel, built outside the tree against the installed headers. */
#include "common/base/clock.h"
#include "dpdk-rx/port.h"
#include "pcap-replay/capture/capture.h"
#include "tests/lib/installed.h"
#include "tests/support/captures.h"

#include <arpa/inet.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define PATIENT "--priority 0 --set deadline_us=1000000 --speed 0.002 --json"

/* The format of examples/decoder.c. */
enum { BOARDS = 4, SLICES = 12, SLICE_TICKS = 800000, WORDS_MAX = 2200, NO_SLICE = -1 };
#define TICK_NS 0.025

static struct slice {
    unsigned word_count;
    uint32_t word[WORDS_MAX];
} slices[SLICES + 1][BOARDS];
static unsigned event_count;

/* In the middle of its fine unit, so that rounding cannot move it. */
static void add_hit(unsigned channel, int64_t time_fine)
{
    uint32_t tick = (time_fine + 0.5) * FINE_NS / TICK_NS;
    struct slice *slice = &slices[tick / SLICE_TICKS][channel / BOARD_CHANNELS];
    assert_true(2 + slice->word_count < WORDS_MAX);
    slice->word[2 + slice->word_count++] = htonl(channel % BOARD_CHANNELS << 20 | tick % SLICE_TICKS);
}

/* Fills slices[], and writes the same hits to hits.csv. An event lies across every edge of a frame and of a
 * slice, and a dense stretch needs two packets a frame. */
static int simulate(void **state)
{
    use_defaults(state);
    build_plugin("decoder");
    FILE *csv = fopen("hits.csv", "we");
    assert_non_null(csv);
    fputs("event,channel,time_ns\n", csv);
    struct rich_model *model = rich_open(&geometry, &settings.finder, 3);
    const double slice_fine = SLICE_TICKS * TICK_NS / FINE_NS;
    for (int64_t step_fine = 1024 - 3; step_fine < SLICES * slice_fine - 1024; step_fine += 1024) {
        int64_t edge_fine = slice_fine * round(step_fine / slice_fine) - 3;
        int64_t time_fine = llabs(edge_fine - step_fine) < 512 ? edge_fine : step_fine;
        struct hit hits[EVENT_HITS_MAX];
        unsigned count = rich_event(model, (struct rich_load){1, 1, 1}, hits, NULL);
        for (; step_fine / FRAME_FINE == 6 && count < 40; count++)
            hits[count] = (struct hit){.channel = count};
        for (unsigned i = 0; i < count; i++) {
            add_hit(hits[i].channel, time_fine + hits[i].time_fine);
            fprintf(csv, "%u,%u,%.5f\n", event_count, hits[i].channel,
                    (time_fine + hits[i].time_fine) * FINE_NS);
        }
        event_count += count > 0;
    }
    rich_close(model);
    assert_int_equal(fclose(csv), 0);
    run_ok("warptrig rings hits.csv --backend cpu -o wanted.csv");
    return 0;
}

static void send_words(struct capture_writer *writer, unsigned number, const uint32_t *words, size_t count)
{
    uint8_t frame[UDP_FRAME_BYTES_MAX];
    memcpy(frame + UDP_FRAME_HEADER_BYTES, words, count * sizeof(*words));
    struct udp_endpoint from = {{2, 0, 0, 0, 0, 2}, 7001, inet_addr("192.0.2.2")};
    struct udp_endpoint to = {{2, 0, 0, 0, 0, 1}, 7000, settings.network.ip};
    capture_write(writer, (number + 1) * 20000LL, frame, udp_wrap(frame, &from, &to, count * sizeof(*words)));
}

/* Board 1 loses slice `lost`, and sends slice `spoiled` again: as it is, and cut short. It
 * alone goes on past the spill. */
static void write_capture(unsigned slice_count, int lost, int spoiled)
{
    FILE *file = fopen("theirs.pcap", "we");
    struct capture_writer *writer;
    assert_int_equal(capture_writer_open(&writer, file), 0);
    for (int number = 0; number < (int)slice_count; number++)
        for (unsigned board = 0; board < BOARDS; board++) {
            struct slice slice = slices[number][board];
            slice.word[0] = htonl(board << 24 | (number == SLICES - 1) << 16 | 5);
            slice.word[1] = htonl(number);
            if (board == 1 ? number != lost : number < SLICES)
                send_words(writer, number, slice.word, 2 + slice.word_count);
            if (board != 1 || number != spoiled)
                continue;
            send_words(writer, number, slice.word, 2 + slice.word_count);
            send_words(writer, number, slice.word, 1);
        }
    assert_int_equal(capture_writer_close(writer) | fclose(file), 0);
}

static struct process rings_of_capture(void)
{
    return run_done("warptrig rings theirs.pcap --plugin decoder.so --backend cpu -o found.csv --json");
}

static void their_packets_give_the_rings_of_their_hits(void **state)
{
    write_capture(SLICES, NO_SLICE, 4);
    const char *remarks = rings_of_capture().err;
    run_ok("cmp found.csv wanted.csv");
    assert_contains(remarks, "1 packets not used: duplicate");
    assert_contains(remarks, "1 packets not used: bad_length");
    assert_contains(run("warptrig rings theirs.pcap").err, "is of the board stream");
}

/* Those that are judged must be right. */
static json_t *rings_of_part(void)
{
    json_t *summary = parse_json(rings_of_capture().out);
    run_ok(
        "cut -d, -f2- wanted.csv >rows && ! grep -v incomplete found.csv | cut -d, -f2- | grep -vxFf rows");
    return summary;
}

static void a_lost_slice_leaves_its_frames_unjudged(void **state)
{
    write_capture(SLICES, 5, NO_SLICE); /* from 100 to 120 us, which touches frames 15 to 18 */
    assert_near(json_at(rings_of_part(), "events_unjudged"), 4 * 64, 8);
}

static void a_cut_capture_leaves_its_last_frame_unjudged(void **state)
{
    write_capture(5, NO_SLICE, NO_SLICE); /* two thirds of frame 15 */
    assert_near(json_at(rings_of_part(), "events_unjudged"), 42, 2);
}

/* Time after the spill's end fits no frame, and leaves none incomplete. */
static void a_slice_that_fits_no_frame_is_counted(void **state)
{
    write_capture(SLICES + 1, NO_SLICE, NO_SLICE);
    json_t *summary = parse_json(run("warptrig trigger theirs.pcap --plugin decoder.so --json").out);
    assert_int_equal(json_at(summary, "books.events_judged"), event_count);
    assert_true(json_at(summary, "books.packets.late") > 0);
    assert_true(json_is_true(json_object_get(json_object_get(summary, "books"), "balanced")));
}

/* The example's unused bytes become the part's number, and whether more follow. The last part comes first. */
static void a_slice_may_come_in_several_datagrams(void **state)
{
    run_ok("sed 's/slice->source = payload.0.;/& slice->part = payload[2]; slice->has_more = payload[3];/' "
           "\"$EXAMPLES/decoder.c\" | $WARPTRIG_CC -shared -fPIC $(pkg-config --cflags warptrig) -x c - -o "
           "parts.so");
    enum { PARTS = 3 };
    for (int lost = -1; lost < PARTS; lost++) {
        struct fixture fixture = fixture_open("parts.pcap");
        for (int i = 0; i < SLICES * BOARDS * PARTS; i++) {
            int number = i / PARTS / BOARDS, board = i / PARTS % BOARDS, part = PARTS - 1 - i % PARTS;
            const struct slice *whole = &slices[number][board];
            struct slice piece = {
                2,
                {htonl(board << 24 | (number == SLICES - 1) << 16 | part << 8 | (part < PARTS - 1)),
                 htonl(number)}};
            for (unsigned word = part; word < whole->word_count; word += PARTS)
                piece.word[piece.word_count++] = whole->word[2 + word];
            if (number != 5 || board != 1 || part != lost)
                fixture_add(fixture, (number + 1) * 20000LL, 7000, piece.word,
                            piece.word_count * sizeof(uint32_t));
        }
        fixture_close(fixture);
        assert_int_equal(run("warptrig rings parts.pcap --plugin parts.so -o found.csv").status,
                         lost < 0 ? 0 : 3);
        run_ok(lost < 0 ? "cmp found.csv wanted.csv"
                        : "grep -v incomplete found.csv | cut -d, -f2- >judged && cut -d, -f2- wanted.csv "
                          ">rows && ! grep -vxFf rows judged");
    }
}

/* Its hits count from time markers in earlier datagrams. */
static void a_decoder_with_state_accounts_for_every_word_of_real_captures(void **state)
{
    build_plugin("vmm3");
    const char *const names[] = {"frontends/vmm3.pcapng", "frontends/vmm3-rpc.pcapng"};
    const int hit_words[] = {149180, 75353};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        json_t *counts = json_done("hits %s --plugin vmm3.so", data_file(names[i]));
        assert_int_equal(json_at(counts, "hits") + json_at(counts, "hits_untimed"), hit_words[i]);
        assert_true(json_at(counts, "hits") > 0.8 * hit_words[i]);
    }
}

#define PORT "memif:plugins%d"

/* It leaves live.csv and kept.pcap. */
static struct process start_trigger(const char *plugin)
{
    struct process trigger =
        start("exec warptrig run --port " PORT " --mtu 9000 --plugin %s --backend cpu --spills 1 "
              "-o live.csv --record kept.pcap --record-buffer 16 " PATIENT,
              getpid(), plugin);
    await_message(&trigger, "ready on");
    return trigger;
}

/* Plays the boards and the trigger processor, until that many answers have come. In a process of its own. */
static bool send_capture(const char *name, unsigned answers)
{
    struct port *port;
    struct capture_reader *reader;
    struct port_packet packet;
    settings.network.mtu = 9000;
    if (ports_open(&port, &(struct value_list){1, {name}}, &settings.network, PORT_SENDER) ||
        capture_open(&reader, "theirs.pcap"))
        return false;
    for (struct capture_packet captured; capture_next_packet(reader, &captured) > 0;) {
        if (!port_allocate(port, &packet))
            return false;
        memcpy(packet.bytes, captured.bytes, packet.length = captured.captured_bytes);
        while (!port_send(port, 0, &packet, 1))
            clock_sleep_ns(100000);
    }
    for (; answers; clock_sleep_ns(100000)) {
        unsigned count = port_receive(port, 0, &packet, 1);
        port_free(&packet, count);
        answers -= count;
    }
    return true;
}

static void their_packets_pass_the_live_chain(void **state)
{
    write_capture(SLICES, NO_SLICE, NO_SLICE);
    struct process trigger = start_trigger("decoder.so");
    const char *name = text(PORT, getpid());
    pid_t sender = fork();
    if (!sender) {
        alarm(120);
        _exit(!send_capture(name, ceil(SLICES * SLICE_TICKS * TICK_NS / FRAME_NS)));
    }
    int status;
    assert_true(waitpid(sender, &status, 0) == sender && !status);
    json_t *summary = finish_ok(&trigger);
    assert_int_equal(json_at(summary, "books.packets.used"), SLICES * BOARDS);
    assert_int_equal(json_at(summary, "books.events_judged"), event_count);
    run_ok("cut -d, -f-9 live.csv | cmp - wanted.csv");

    run_ok("warptrig trigger kept.pcap --plugin decoder.so --json");
    assert_int_equal(run("warptrig trigger kept.pcap --json").status, 1);
}

static void their_kernel_finds_rings_offline_live_and_in_the_library(void **state)
{
    build_plugin("kernel");
    run_ok("warptrig gen -o spill.pcap --events 1500 --rate 1MHz --truth truth.csv");
    json_t *summary = parse_json(
        run_ok("warptrig rings spill.pcap --plugin kernel.so --truth truth.csv -o own.csv --json").out);
    assert_string_equal(json_string_value(json_object_get(summary, "finder")), "custom");
    assert_true(json_at(summary, "quality.efficiency_1") > 0.9);
    assert_true(json_at(summary, "quality.efficiency_2") < 0.6); /* it seeks one ring, unlike ours */

    struct process trigger = start_trigger("kernel.so");
    run("warptrig replay spill.pcap --port " PORT " --mtu 9000 --priority 0 --speed 0.002", getpid());
    finish_ok(&trigger);
    run_ok("cut -d, -f-9 live.csv | cmp - own.csv");
    run_ok("warptrig trigger kept.pcap --plugin kernel.so --settings kept.pcap.ini --json");
#ifndef CUSTOM_KERNEL
    assert_contains(run("warptrig trigger kept.pcap").err, "not with its custom finder");
#endif

    build_program("stream");
    run_ok("warptrig rings hits.csv --plugin kernel.so --no-hit-times | grep -c '[0-9],$' >rings");
    run_ok(
        "awk -F, 'NR > 1 { printf \"%%s%%s\", ($1 == event ? \" \" : \"\\n\"), $2; event = $1 }' hits.csv | "
        "./stream /dev/null kernel.so | grep -c 'ring at' | cmp - rings");
}

/* This one gives a ring for every 16 points, whose centre is that point's and whose radius is its channel. */
static void their_crowd_kernel_takes_what_is_too_large_for_the_other(void **state)
{
    write_text("crowd.c",
               "#include <warptrig_plugin.h>\n"
               "unsigned warptrig_crowd_kernel(const struct warptrig_crowd *c, struct warptrig_ring *rings, "
               "unsigned room) {\n"
               "    for (unsigned i = 0; i < c->count / 16 && i < room; i++)\n"
               "        rings[i] = (struct warptrig_ring){c->x_mm[i], c->y_mm[i], c->channel[i]};\n"
               "    return c->count < 400 ? c->count / 16 : room + 1;\n"
               "}\n");
    run_ok("$WARPTRIG_CC -shared -fPIC $(pkg-config --cflags warptrig) crowd.c \"$EXAMPLES/kernel.c\" -lm -o "
           "crowd.so");
    run_ok("seq 0 899 | awk 'BEGIN { print \"channel,disk,x_mm,y_mm\" } { print $1 \",0,\" $1 %% 30 * 18 "
           "\",\" int($1 / 30) * 18 }' >square.csv");
    run_ok("(echo event,channel; seq -f 0,%%g 320; seq -f 0,%%g 20; seq -f 1,%%g 400) >many.csv");
    assert_int_equal(
        run("warptrig rings many.csv --geometry square.csv --plugin crowd.so -o many-rings.csv").status, 3);
    assert_string_equal(
        run_ok("awk -F, '$1 == 0 && ($3 - $5 %% 30 * 18) ^ 2 + ($4 - int($5 / 30) * 18) ^ 2 < 0.01 { n++ } "
               "$9 == \"too_large\" { print n, $1 }' many-rings.csv")
            .out,
        "20 1\n");
    build_plugin("kernel");
    assert_string_equal(
        run("warptrig rings many.csv --geometry square.csv --plugin kernel.so | grep -c too_large").out,
        "2\n");
}

static void assert_plugin_refused(const char *flags, const char *message)
{
    struct process process = run("warptrig rings hits.csv %s", flags);
    assert_int_equal(process.status, 1);
    assert_contains(process.err, message);
}

static void unfit_plugins_are_refused(void **state)
{
    build_plugin("kernel");
    run_ok("echo 'int other;' | $WARPTRIG_CC -shared -fPIC -x c - -o other.so");
    assert_plugin_refused("--plugin absent.so", "absent.so");
    assert_plugin_refused("--plugin other.so", "defines neither");
    assert_plugin_refused("--plugin decoder.so --set queues=2", "queues = 1");
    assert_plugin_refused("--plugin kernel.so --backend cuda", "-Dkernel");
    assert_contains(run("warptrig demo --plugin kernel.so --backend cuda").err, "-Dkernel");
    assert_plugin_refused("--plugin kernel.so --finder hough", "cannot be hough");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(their_packets_give_the_rings_of_their_hits),
        cmocka_unit_test(a_lost_slice_leaves_its_frames_unjudged),
        cmocka_unit_test(a_cut_capture_leaves_its_last_frame_unjudged),
        cmocka_unit_test(a_slice_that_fits_no_frame_is_counted),
        cmocka_unit_test(a_slice_may_come_in_several_datagrams),
        cmocka_unit_test(a_decoder_with_state_accounts_for_every_word_of_real_captures),
        cmocka_unit_test(their_kernel_finds_rings_offline_live_and_in_the_library),
        cmocka_unit_test(their_crowd_kernel_takes_what_is_too_large_for_the_other),
        cmocka_unit_test(unfit_plugins_are_refused),
        cmocka_unit_test(their_packets_pass_the_live_chain),
    };
    return cmocka_run_group_tests(tests, simulate, NULL);
}

/* The software levels offline: faults in a capture, overload, and what the commands refuse. */
#include "fpga-sim/settings/models.h"
#include "pcap-replay/capture/capture.h"
#include "tests/trigger/l1/bursts.h"
#include "trigger/l1/level1.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void captures_and_files_give_the_same_events_and_rows(void **state)
{
    json_t *summary = judge("burst.pcap -o a.mep --tracks a.csv");
    judge("burst.mep -o b.mep --tracks b.csv");
    run_ok("cmp a.csv b.csv && warptrig rings a.mep -o a.rings && warptrig rings b.mep | cmp - a.rings");
    double events = json_at(summary, "books.events.in"), rejected = json_at(summary, "books.events.rejected");
    assert_near(json_at(summary, "books.fragments.built"), 37 * events, 0);
    assert_near(json_at(summary, "books.events.special"), 2, 0);
    assert_true(rejected > events / 2 && json_at(summary, "books.events.accepted") > 0);
    assert_near(json_at(summary, "books.events_stored"), events - rejected, 0);
    assert_near(json_at(inspect("burst.pcap"), "mep_events.whole"), events, 0);

    assert_near(atof(run_ok("tail -n +2 a.csv | cut -d, -f2 | uniq | wc -l").out), events, 0);
    assert_near(atof(run_ok("grep ,rejected, a.csv | cut -d, -f2 | uniq | wc -l").out), rejected, 0);
    assert_string_equal(run_ok("awk -F, '{print NF}' a.csv | uniq | wc -l").out, "1\n");
}

static void the_rows_agree_with_the_menu(void **state)
{
    json_t *summary = judge("burst.mep --tracks slow.csv --set 'accept7=slow: momentum_gev 0..20'");
    const char *rows =
        "awk -F, 'NR == 1 {for (i = 1; i <= NF; i++) at[$i] = i; next} {p = $at[\"momentum_gev\"]} "
        "%s {print $2}' slow.csv | uniq";
    const char *named = run_ok(rows, "$5 ~ /slow/").out;
    assert_string_equal(run_ok(rows, "p != \"\" && p <= 20").out, named);
    assert_near(atof(run_ok("printf '%s' | wc -l", named).out), json_at(summary, "lines.slow"), 0);
    assert_true(json_at(summary, "lines.slow") > 10);
}

/* As a straw board reports an error. False unless the MEP's first fragment has such an edge. */
static bool flag_an_edge(uint8_t *mep)
{
    enum { EDGE_AT = MEP_HEADER_BYTES + MEP_FRAGMENT_HEADER_BYTES + 8, EMPTY_FRAGMENT_BYTES = 32 };
    if (mep[3] != MEP_SOURCE_STRAW || mep[MEP_HEADER_BYTES] == EMPTY_FRAGMENT_BYTES)
        return false;
    mep[EDGE_AT + 1] |= 0x40;
    return true;
}

/* Copies the capture, with faults in the MEPs of straw board 5 from event 8 on. */
static void write_faulty_capture(void)
{
    struct capture_reader *reader;
    struct capture_writer *writer;
    struct capture_packet packet;
    struct udp_datagram datagram;
    bool flagged = false;
    FILE *file = fopen("faulty.pcap", "we");
    assert_int_equal(capture_open(&reader, "burst.pcap"), 0);
    assert_int_equal(capture_writer_open(&writer, file), 0);
    while (capture_next_packet(reader, &packet) > 0 && capture_unwrap(reader, &packet, &datagram)) {
        uint8_t frame[UDP_FRAME_BYTES_MAX], *mep = frame + UDP_FRAME_HEADER_BYTES;
        memcpy(mep, datagram.payload, datagram.length);
        uint32_t group = mep_first_event(mep) / 8,
                 fault = mep[3] == MEP_SOURCE_STRAW && mep[7] == 5 ? group : 0;
        mep[MEP_HEADER_BYTES + 4] ^= fault == 3;                             /* a timestamp */
        mep[MEP_HEADER_BYTES + MEP_FRAGMENT_HEADER_BYTES + 3] ^= fault == 4; /* a payload's length */
        datagram.to.port -= fault == 5;
        if (group == 8 && !flagged)
            flagged = flag_an_edge(mep);
        size_t length = udp_wrap(frame, &datagram.from, &datagram.to, datagram.length);
        frame[length - 1] ^= fault == 6;
        for (int copies = fault == 1 || group == 7 ? 0 : fault == 2 ? 2 : 1; copies; copies--)
            capture_write(writer, packet.time_ns, frame, length);
    }
    capture_close(reader);
    assert_true(!capture_writer_close(writer) && !fclose(file));
}

static void each_fault_is_counted_and_its_events_are_kept(void **state)
{
    static const struct {
        const char *path;
        double count;
    } wanted[] = {
        {"books.packets.foreign", 1},         {"books.packets.bad_checksum", 1},
        {"books.fragments.duplicate", 8},     {"books.events.incomplete", 24},
        {"books.events_lacking.straw:5", 24}, {"books.events.mistimed", 1},
        {"books.events.undecodable", 1},      {"books.events_absent", 8},
        {"books.fragments_flagged", 1},
    };
    write_faulty_capture();
    json_t *summary = judge_lossy("faulty.pcap -o faulty.mep");
    for (size_t i = 0; i < COUNT_OF(wanted); i++)
        assert_near(json_at(summary, wanted[i].path), wanted[i].count, 0);
    assert_true(json_is_false(json_object_get(summary, "nothing_lost")));

    json_t *kept = inspect_lossy("faulty.mep"), *again = judge_lossy("faulty.mep");
    for (const char *const *fate =
             (const char *[]){"incomplete", "mistimed", "undecodable", "accepted", NULL};
         *fate; fate++) {
        double count = json_at(summary, text("books.events.%s", *fate));
        assert_near(json_at(kept, text("stored.fates.%s", *fate)), count, 0);
        assert_near(json_at(again, text("books.events.%s", *fate)), count, 0);
    }
    assert_near(json_at(kept, "stored.packets_lost"), 1, 0);
    assert_contains(run("warptrig rings faulty.mep").err, "8 events never reached the run");
    assert_contains(run("warptrig trigger --level l1 faulty.pcap").err,
                    "24 events lacked the fragment of straw:5");
}

/* Copies a .mep, less the MEPs of these events in one of its bursts, and judges that. */
static json_t *judge_without(const char *path, int burst, uint32_t from_event, uint32_t end_event)
{
    size_t length;
    const uint8_t *bytes = (uint8_t *)read_file(path, &length);
    FILE *file = fopen("outage.mep", "we");
    uint32_t previous = 0;
    for (const uint8_t *mep = bytes; mep < bytes + length; mep += mep_length(mep)) {
        uint32_t event = mep_first_event(mep);
        burst -= previous && !event;
        previous = event;
        if (burst || event < from_event || event >= end_event)
            fwrite(mep, mep_length(mep), 1, file);
    }
    assert_int_equal(fclose(file), 0);
    run_ok("rm -f left.mep");
    return judge_lossy("outage.mep -o left.mep");
}

static void a_burst_without_its_start_or_end_is_a_loss(void **state)
{
    run_ok("warptrig sim boards --beam kaons --events 800 --trigger-rate 1MHz --spills 3 -o three.mep");
    assert_near(json_at(judge_without("burst.mep", 0, 0, 40), "books.bursts_cut"), 1, 0);
    assert_near(json_at(judge_without("three.mep", 2, 40, UINT32_MAX), "books.bursts_cut"), 1, 0);
    assert_near(json_at(judge_without("three.mep", 2, 0, 40), "books.bursts_cut"), 1, 0);
    json_t *summary = judge_without("three.mep", 1, 40, UINT32_MAX);
    assert_near(json_at(summary, "books.bursts_cut"), 1, 0);
    assert_true(json_is_false(json_object_get(summary, "nothing_lost")));
    assert_contains(run("warptrig rings left.mep").err, "1 bursts reached it without their start");
    assert_near(json_at(judge_lossy("left.mep"), "books.faults_earlier"), 1, 0);

    const char *half = "--filter 'udp[8] < 128 and udp[9] = 0'"; /* the events below 128 */
    assert_near(json_at(judge_lossy("burst.pcap %s", half), "books.bursts_cut"), 1, 0);
}

/* No worker runs until the end, so the ring's four batches are all that can be kept. */
static void overload_sheds_events_and_counts_them(void **state)
{
    enum { EVENTS = 10000, KEPT = 4 * 1024 };
    static struct settings settings;
    static struct geometry geometry;
    static struct mep_sources sources;
    struct farm *farm;
    settings_default(&settings);
    geometry_default(&geometry);
    settings.finder.backend = BACKEND_CPU;
    assert_int_equal(mep_sources_parse(&sources, "0x30:0", &geometry), 0);
    struct farm_config config = {.settings = &settings,
                                 .geometry = &geometry,
                                 .sources = &sources,
                                 .earlier = &(struct books){0},
                                 .workers = 1,
                                 .threads_a_worker = 1};
    assert_int_equal(farm_open(&farm, &config), 0);
    for (uint32_t event = 0; event < EVENTS; event++) {
        uint8_t mep[32];
        farm_offer_mep(
            farm, mep,
            mep_append(mep, 0, &(struct mep_fragment){.event = event, .payload = mep + 24, .source = 0x30}));
    }
    farm_drain(farm, false);

    struct farm_burst burst;
    struct rt_task worker = farm_worker(farm, 0);
    uint32_t next = 0;
    assert_false(farm_next_burst(farm, &burst));
    while (worker.poll(worker.state))
        for (const struct farm_batch *batch; (batch = farm_collect(farm)); next += batch->count)
            assert_int_equal(batch->events->number, next);
    assert_true(farm_next_burst(farm, &burst) && farm_is_drained(farm));
    assert_int_equal(next, KEPT);
    assert_int_equal(burst.books.events[MEP_SHED], EVENTS - KEPT);
    assert_true(books_balance(&burst.books) && books_show_loss(&burst.books));
    farm_close(farm);
}

static void refusals_leave_no_file(void **state)
{
    static const char *const cases[][2] = {
        {"trigger cut.mep", "cut.mep: packet "},
        {"trigger nothing.mep", "No such file"},
        {"trigger burst.pcap --mep-port 9000", "is a MEP, to UDP port 9000"},
        {"trigger burst.pcap --sources muon", "sources: 'muon' is neither"},
        {"trigger burst.pcap --tracks ./out.events", "named twice"},
        {"trigger burst.pcap --rings r.csv", "are for --level l0"},
        {"run --port memif:", "memif needs a name"},
        {"run --port memif:x --cycles", "are for --level l0"},
        {"run --port memif:x --workers 2", "--workers is for --level l0"},
        {"run --port memif:x --gpus 1", "CUDA_VISIBLE_DEVICES"},
    };
    run_ok("head -c -3 burst.mep > cut.mep");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct process process =
            run("warptrig %s " LEVEL1 " --set farm_buffer_mb=1 -o out.events", cases[i][0]);
        assert_in_range(process.status, 1, 2);
        assert_contains(process.err, cases[i][1]);
        assert_int_not_equal(access("out.events", F_OK), 0);
    }
}

static void na62s_own_meps_are_judged(void **state)
{
    json_t *summary = judge("%s --sources rich --geometry %s", data_file("rich/na62-events.mep"),
                            data_file("rich/channels.csv"));
    assert_near(json_at(summary, "books.events.in"), 64, 0);
    assert_true(json_is_true(json_object_get(summary, "nothing_lost")));
}

static void rings_says_how_to_read_a_capture_of_meps(void **state)
{
    struct process refused = run("warptrig rings burst.pcap");
    assert_int_equal(refused.status, 1);
    assert_contains(refused.err, "'--set accept7=all: -o all.mep'");
    judge("burst.pcap --set accept7=all: -o all.mep");
    assert_string_equal(run_ok("warptrig rings all.mep | cut -d, -f2-9").out,
                        run_ok("warptrig rings burst.mep | cut -d, -f2-").out);
}

static void a_mep_and_a_capture_are_not_mistaken_for_each_other(void **state)
{
    assert_contains(run("warptrig trigger burst.mep").err, "'warptrig trigger --level l1' reads it");
    assert_contains(run("warptrig replay burst.mep --port memif:unused").err, "and no capture");
    assert_contains(run("warptrig sim boards --events 10 -o boards.mep").err, "end its name in .pcap");
    assert_contains(run("warptrig gen --events 10 -o boards.csv").err, "end its name in .pcap");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(captures_and_files_give_the_same_events_and_rows),
        cmocka_unit_test(the_rows_agree_with_the_menu),
        cmocka_unit_test(each_fault_is_counted_and_its_events_are_kept),
        cmocka_unit_test(a_burst_without_its_start_or_end_is_a_loss),
        cmocka_unit_test(overload_sheds_events_and_counts_them),
        cmocka_unit_test(refusals_leave_no_file),
        cmocka_unit_test(na62s_own_meps_are_judged),
        cmocka_unit_test(rings_says_how_to_read_a_capture_of_meps),
        cmocka_unit_test(a_mep_and_a_capture_are_not_mistaken_for_each_other),
    };
    return cmocka_run_group_tests(tests, simulate_burst, NULL);
}

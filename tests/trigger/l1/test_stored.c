/* Files of accepted events: that they hold events whole, and say exactly what they lack. */
#include "formats/accepted/reader.h"
#include "tests/trigger/l1/bursts.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define KEEP_ALL "--set 'accept7=all: tracks 0..'"

/* Reads to the end, and gives the status. */
static int read_all(const char *path, uint64_t *events, char shortfall[MEP_SHORTFALL_BYTES])
{
    struct mep_reader *reader;
    int item;
    assert_int_equal(mep_reader_open(&reader, path, NULL), 0);
    while ((item = mep_reader_next(reader)) > 0)
        continue;
    *events = reader->events;
    mep_reader_shortfall(reader, shortfall);
    mep_reader_close(reader);
    return item;
}

/* Of all the senders' fragments, in any order and however they are packed. */
static uint64_t fingerprint(const char *path)
{
    static struct mep mep;
    size_t length;
    const uint8_t *bytes = (uint8_t *)read_file(path, &length);
    uint64_t sum = 0;
    for (size_t at = 0; at < length; at += mep_length(bytes + at)) {
        assert_int_equal(mep_decode(bytes + at, mep_length(bytes + at), &mep), 0);
        for (unsigned i = 0; mep.source != STORED_SOURCE && i < mep.fragment_count; i++) {
            const struct mep_fragment *part = &mep.fragment[i];
            uint64_t hash = (uint64_t)part->event << 16 | mep.source << 8 | mep.sub_id;
            for (int byte = -MEP_FRAGMENT_HEADER_BYTES; byte < part->length; byte++)
                hash = (hash ^ part->payload[byte]) * 0x100000001b3;
            sum += hash;
        }
    }
    return sum;
}

static void every_fragment_is_stored_as_it_came(void **state)
{
    json_t *summary = judge("burst.pcap -o all.events " KEEP_ALL), *about = inspect("all.events");
    assert_int_equal(fingerprint("all.events"), fingerprint("burst.mep"));
    assert_near(json_at(about, "stored.events"), json_at(summary, "books.events.in"), 0);
    assert_near(json_at(about, "stored.lines.all"), json_at(summary, "lines.all"), 0);
    const json_t *stored = json_object_get(about, "stored");
    assert_true(json_is_null(json_object_get(stored, "missing")));
    assert_contains(json_string_value(json_array_get(json_object_get(stored, "settings"), 0)),
                    "accept7 = all:");
    assert_string_equal(run_ok("warptrig rings --format mep all.events | cut -d, -f2-9").out,
                        run_ok("warptrig rings burst.mep | cut -d, -f2-").out);

    run_ok("cat all.events all.events > twice.mep");
    assert_near(json_at(inspect("twice.mep"), "stored.events"), 2 * json_at(about, "stored.events"), 0);
    assert_contains(run_ok("warptrig inspect twice.mep").out, "Missing      nothing");
}

/* Spelt out from docs/levels.md. Every later release must read it. */
// clang-format off
static const uint32_t version_1[] = {
    0x48000000, 0xf0010054, 0x0000004c, 0, 0x70726177, 0x67697274, 1, 1, 180, 0, 1, 0, 3, 0, 4, 0, 5, 0, 6, 0,
    0x2936a592,
    0x48000000, 0xf7010018, 0x00000010, 0, 0xdeadbeef, 0xec53fc74, /* a kind that is yet to come */
    0x48000107, 0xf2010024, 0x0007001c, 1000, 2, 36, 0x00050001, 0xbdf2b91d, 0xeeaf11d6,
    0x1c000107, 0x01010024, 0x0007001c, 1000, 0x01010402, 0x00010001, 0x000303e8, 0x412be800, 0x512be8c0,
};
// clang-format on

enum { OLD_HEAD_BYTES = 84, HEAD_BYTES = 108, DECISION_WORD = 27 };

/* Mends the checksum of the record that begins at that word. */
static void seal(uint32_t *record)
{
    size_t checked = mep_length((uint8_t *)record) - STORED_CHECKSUM_BYTES;
    record[checked / sizeof(*record)] = stored_checksum((uint8_t *)record, checked);
}

static void the_first_version_stays_readable(void **state)
{
    write_file("old.mep", version_1, sizeof(version_1));
    json_t *about = inspect_lossy("old.mep");
    assert_near(json_at(about, "stored.fates.incomplete"), 1, 0);
    assert_near(json_at(about, "stored.bursts.2"), 1, 0);
    struct process rings = run("warptrig rings old.mep");
    assert_contains(rings.out, "\n263,24951.06,,,,,,,incomplete,0,2\n");
    assert_contains(rings.err,
                    "old.mep: 3 later events could not be written; 4 events were shed under overload; "
                    "5 events never reached the run; 6 bursts reached it without their start or their end\n");
}

static void damage_and_later_versions_are_refused(void **state)
{
    static const struct {
        unsigned word;
        uint32_t value;
        const char *message;
    } cases[] = {
        {6, 2, "format 2, which takes a later warptrig"},
        {32, 40, "not as long as its decision says"},
        {33, 0x00630001, "the decision on event 263 is damaged"},
        {33, 0x00050002, "the file ends inside its event"},
        {36, 0x1c000207, "packet 4 at byte 144: it is no fragment of event 263"},
        {43, 0x412be801, "event 263, which ends there, is damaged: its checksum is wrong"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint32_t words[COUNT_OF(version_1)];
        memcpy(words, version_1, sizeof(words));
        words[cases[i].word] = cases[i].value;
        seal(words);
        seal(words + DECISION_WORD);
        write_file("bad.mep", words, sizeof(words));
        struct process process = run("warptrig inspect bad.mep");
        assert_int_equal(process.status, 1);
        assert_contains(process.err, cases[i].message);
    }
}

static void every_changed_bit_is_refused(void **state)
{
    char shortfall[MEP_SHORTFALL_BYTES];
    uint64_t events;
    for (size_t bit = 0; bit < 8 * sizeof(version_1); bit++) {
        uint32_t words[COUNT_OF(version_1)];
        memcpy(words, version_1, sizeof(words));
        words[bit / 32] ^= 1U << bit % 32;
        write_file("flipped.mep", words, sizeof(words));
        assert_int_equal(read_all("flipped.mep", &events, shortfall), -EINVAL);
    }
}

/* A crash may leave the file's length, and zeros where its last pages should be. */
static void zeros_never_pass_for_an_event(void **state)
{
    char shortfall[MEP_SHORTFALL_BYTES];
    uint64_t events;
    for (size_t kept = OLD_HEAD_BYTES; kept < sizeof(version_1); kept++) {
        uint32_t words[COUNT_OF(version_1)] = {0};
        memcpy(words, version_1, kept);
        write_file("closed.mep", words, sizeof(words));
        assert_int_equal(read_all("closed.mep", &events, shortfall), -EINVAL);

        words[7] = words[10] = 0; /* the head as it is first written */
        words[8] = OLD_HEAD_BYTES;
        seal(words);
        write_file("open.mep", words, sizeof(words));
        assert_int_equal(read_all("open.mep", &events, shortfall), 0);
        assert_int_equal(events, 0);
        assert_contains(shortfall, "is no whole event");
    }
}

static void a_copy_cut_at_any_byte_gives_its_whole_events_and_counts_the_rest(void **state)
{
    char shortfall[MEP_SHORTFALL_BYTES];
    size_t length;
    uint64_t all = json_at(judge("burst.mep -o cut.mep"), "books.events_stored"), events, before = all;
    read_file("cut.mep", &length);
    length -=
        MEP_HEADER_BYTES + MEP_FRAGMENT_HEADER_BYTES + sizeof(struct stored_burst) + STORED_CHECKSUM_BYTES;
    for (size_t keep = length - 1, step = 1; keep >= HEAD_BYTES && keep < length; keep -= step++) {
        assert_int_equal(truncate("cut.mep", keep), 0);
        assert_int_equal(read_all("cut.mep", &events, shortfall), 0);
        assert_in_range(before - events, before == all, 1);
        assert_contains(shortfall,
                        text("%ju events that were written have been cut off", (uintmax_t)(all - events)));
        before = events;
    }
    assert_int_equal(before, 0);
    assert_int_equal(truncate("cut.mep", 0), 0);
    assert_contains(run("warptrig inspect cut.mep").err, "cut.mep is empty");
}

static void zeros_after_a_power_cut_end_an_open_file(void **state)
{
    uint32_t words[COUNT_OF(version_1) + 100] = {0};
    char shortfall[MEP_SHORTFALL_BYTES];
    uint64_t events;
    memcpy(words, version_1, sizeof(version_1));
    words[7] = 0;
    seal(words);
    write_file("open.mep", words, sizeof(words));
    assert_int_equal(read_all("open.mep", &events, shortfall), 0);
    assert_int_equal(events, 1);
    assert_contains(shortfall,
                    "after event 263 of burst 2 is missing; what follows byte 180 is no whole event");
}

static void a_full_disk_keeps_what_was_written_and_counts_the_rest(void **state)
{
    double all = json_at(judge("burst.mep -o roomy.mep " KEEP_ALL), "books.events_stored");
    struct process process =
        run("ulimit -f 400; exec warptrig trigger " LEVEL1 " burst.mep -o full.mep " KEEP_ALL);
    assert_int_equal(process.status, 1);
    json_t *about = inspect_lossy("full.mep");
    double kept = json_at(about, "stored.events");
    assert_true(kept > 10 && kept < all - 10);
    assert_near(json_at(about, "stored.events_unstored"), all - kept, 0);
    assert_near(json_at(parse_json(process.out), "books.events_unstored"), all - kept, 0);
    assert_contains(process.err,
                    text("full.mep: File too large. It holds %.0f whole events, and lacks %.0f, from "
                         "event %.0f of burst 0 on",
                         kept, all - kept, kept));
    assert_contains(run("warptrig rings full.mep").err,
                    text("full.mep: %.0f later events could not be written\n", all - kept));
    run_ok("cmp -i %d -n $(($(wc -c < full.mep) - %d)) full.mep roomy.mep", HEAD_BYTES, HEAD_BYTES);
}

static void earlier_data_is_never_touched(void **state)
{
    write_text("precious.mep", "earlier");
    run_ok("ln -s precious.mep link.mep");
    for (const char *const *command =
             (const char *[]){"trigger burst.mep -o precious.mep", "trigger burst.mep -o link.mep",
                              "run --port memif:unused -o precious.mep", NULL};
         *command; command++) {
        struct process process = run("warptrig %s " LEVEL1, *command);
        assert_int_equal(process.status, 1);
        assert_contains(process.err, "exists, and events are never overwritten");
    }
    assert_int_equal(run("warptrig run --port memif:unused -o precious.mep").status, 2);
    assert_int_equal(run("warptrig trigger burst.pcap -o precious.mep").status, 2);
    assert_int_equal(run("warptrig trigger burst.pcap --level l1 --tracks precious.mep").status, 2);
    assert_string_equal(read_file("precious.mep", NULL), "earlier");
}

static void no_flag_overwrites_events_under_any_name(void **state)
{
    static const char *const commands[] = {
        "rings burst.mep -o",
        "rings burst.mep --plot",
        "gen --events 10 -o",
        "gen --events 10 -o g.pcap --truth",
        "sim boards --events 10 --trigger-rate 1MHz -o",
        "trigger burst.pcap --mtps",
        "calibrate burst.mep -o",
        "efficiency --report",
        "sim l0tp burst.pcap -o",
        "run --port memif:unused --record",
        "inspect burst.mep >>",
    };
    judge("burst.mep -o kept.dat");
    run_ok("cp kept.dat copy.dat && ln -s kept.dat link.dat && ln kept.dat r.pcap.ini");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        assert_contains(run("timeout 20 warptrig %s %s", commands[i], i % 2 ? "link.dat" : "kept.dat").err,
                        "are never overwritten");
    assert_contains(run("timeout 20 warptrig run --port memif:unused --record r.pcap").err,
                    "are never overwritten");
    assert_contains(run("timeout 20 warptrig run --port memif:unused --set choke_file=kept.dat").err,
                    "are never overwritten");
    run_ok("cmp kept.dat copy.dat");
}

static void a_log_of_our_messages_is_not_taken_for_events(void **state)
{
    write_text("shift.log", "warptrig: ready on memif:boards, finding rings on the CPU\n");
    run_ok("warptrig inspect burst.mep >>shift.log");
}

/* Judges it, and the result again. Each time `figure` of the new file's head must be `count`. */
static void check_generations(const char *path, const char *figure, double count, const char *counter)
{
    for (int generation = 0; generation < 2; generation++) {
        const char *next = text("%s.next", path);
        json_t *summary = judge_lossy("%s -o %s", path, next);
        assert_true(json_is_false(json_object_get(summary, "nothing_lost")));
        assert_near(json_at(summary, text("books.%s", counter)), count, 0);
        assert_near(json_at(inspect_lossy(next), text("stored.%s", figure)), count, 0);
        path = next;
    }
    assert_contains(with_loss(run("warptrig trigger --level l1 %s", path)).err, "DATA WAS LOST");
}

static void judging_again_keeps_the_record_of_a_loss(void **state)
{
    judge("burst.mep -o whole.mep");
    run_ok("head -c -9000 whole.mep > short.mep");
    double cut_off = json_at(inspect_lossy("short.mep"), "stored.events_cut_off");
    assert_true(cut_off > 0);
    check_generations("short.mep", "events_absent", cut_off, "events_lost_earlier");

    size_t length;
    uint32_t *words = (uint32_t *)read_file("whole.mep", &length);
    words[7] = 0;
    seal(words);
    write_file("unclosed.mep", words, length);
    check_generations("unclosed.mep", "bursts_cut", 1, "faults_earlier");

    words[7] = 1;
    words[14] = 7;
    seal(words);
    write_file("gappy.mep", words, length);
    check_generations("gappy.mep", "events_shed", 7, "events_lost_earlier");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_fragment_is_stored_as_it_came),
        cmocka_unit_test(the_first_version_stays_readable),
        cmocka_unit_test(damage_and_later_versions_are_refused),
        cmocka_unit_test(every_changed_bit_is_refused),
        cmocka_unit_test(zeros_never_pass_for_an_event),
        cmocka_unit_test(a_copy_cut_at_any_byte_gives_its_whole_events_and_counts_the_rest),
        cmocka_unit_test(zeros_after_a_power_cut_end_an_open_file),
        cmocka_unit_test(a_full_disk_keeps_what_was_written_and_counts_the_rest),
        cmocka_unit_test(earlier_data_is_never_touched),
        cmocka_unit_test(no_flag_overwrites_events_under_any_name),
        cmocka_unit_test(a_log_of_our_messages_is_not_taken_for_events),
        cmocka_unit_test(judging_again_keeps_the_record_of_a_loss),
    };
    return cmocka_run_group_tests(tests, simulate_burst, NULL);
}

/* Capture files: what Wireshark's tools write, what is damaged, and several as one. */
#include "common/base/clock.h"
#include "pcap-replay/feed.h"
#include "tests/support/captures.h"
#include "tests/support/events.h"

#include <glob.h>
#include <string.h>

enum { PACKETS_MAX = 2000 };

static struct capture_counts counts;
static int64_t time_ns[PACKETS_MAX];

/* Reads the files that match `pattern`, named in a shell's order. */
static int read_captures(const char *pattern, const char *filter)
{
    glob_t found;
    assert_int_equal(glob(pattern, GLOB_BRACE | GLOB_NOCHECK, NULL, &found), 0);
    struct capture_reader *reader;
    int status =
        capture_open_all(&reader, (struct paths){found.gl_pathc, (const char *const *)found.gl_pathv});
    if (!status && filter)
        status = capture_set_filter(reader, filter);
    struct capture_packet packet;
    struct udp_datagram datagram;
    for (size_t i = 0; status >= 0 && (status = capture_next_packet(reader, &packet)) > 0; i++) {
        assert_true(i < PACKETS_MAX);
        time_ns[i] = packet.time_ns;
        capture_unwrap(reader, &packet, &datagram);
    }
    if (reader)
        counts = *capture_counts(reader);
    capture_close(reader);
    globfree(&found);
    return status;
}

static void must_read(const char *pattern, const char *filter)
{
    if (read_captures(pattern, filter))
        fail_msg("%s", error_message());
}

static void real_captures_give_tsharks_counts_and_times(void **state)
{
    enum { NAME, PACKETS, DATAGRAMS = 3, FIRST_TIME = 6, COLUMNS };
    char *rest = strchr(read_file(data_file("captures/expected.tsv"), NULL), '\n') + 1;
    assert_true(*rest);
    while (*rest) {
        char *line = strsep(&rest, "\n"), *column[COLUMNS];
        for (size_t i = 0; i < COLUMNS; i++)
            column[i] = strsep(&line, "\t");
        time_ns[0] = 0;
        must_read(data_file(text("captures/%s", column[NAME])), NULL);
        assert_string_equal(text("%s %ju %ju %jd.%09jd", column[NAME], counts.packets, counts.udp_datagrams,
                                 (intmax_t)(time_ns[0] / NS_PER_S), (intmax_t)(time_ns[0] % NS_PER_S)),
                            text("%s %s %s %s", column[NAME], column[PACKETS], column[DATAGRAMS],
                                 column[FIRST_TIME][0] == '-' ? "0.000000000" : column[FIRST_TIME]));
    }
}

static void merged_links_keep_their_times_and_each_is_filtered(void **state)
{
    need_wireshark();
    struct fixture fixture = fixture_open("clean.pcap");
    for (int i = 0; i < 6; i++)
        fixture_add(fixture, FIXTURE_START_NS + 1000 * i, 7 + i % 3, "x", 1);
    fixture_close(fixture);
    const char *const names[] = {"microseconds", "raw-ip", "cooked-v2", "loopback", "link-type-ipv4"};
    const char *files = "";
    for (size_t i = 0; i < COUNT_OF(names); i++)
        files = text("%s %s", files, disguise_capture(disguise_named(names[i]), "clean.pcap"));
    run_ok("mergecap -w one %s && editcap -s 100 clean.pcap two && cat one two >merged", files);
    must_read("merged", NULL);
    assert_int_equal(counts.udp_datagrams, 36);
    for (int i = 0; i < 36; i++)
        assert_int_equal(time_ns[i], FIXTURE_START_NS + 1000 * (i < 30 ? i / 5 : i - 30));
    must_read("merged", "udp port 8");
    assert_int_equal(counts.udp_datagrams, 12);
    must_read("merged", "arp");
    assert_int_equal(counts.fate[CAPTURE_FILTERED], 36);
    assert_refused(read_captures("merged", "ether host 2:0:0:0:0:1"), "(link type: ");
    must_read(disguise_capture(disguise_named("loopback-macos-ipv6"), "clean.pcap"), "ip6");
    assert_int_equal(counts.udp_datagrams, 6);
}

static void a_cut_file_is_never_an_early_end(void **state)
{
    need_wireshark();
    fixture_random("clean.pcap", 2);
    const struct {
        const char *format;
        int whole_ends; /* after a header, a block or a record, short of the last */
    } cases[] = {{"nsecpcap", 2}, {"pcapng", 3}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        run_ok("editcap -s 50 -F %s clean.pcap whole", cases[i].format);
        size_t length;
        const char *bytes = read_file("whole", &length);
        int read = 0;
        for (size_t cut = 0; cut < length; cut++) {
            write_file("-it's $cut", bytes, cut);
            read += !read_captures("-it's $cut", NULL);
        }
        assert_int_equal(read, cases[i].whole_ends);
        assert_contains(error_message(), "-it's $cut: packet 2: the file ends inside it");
        run_ok("%s", strstr(error_message(), ":\n  ") + 2);
        must_read("converted.pcap", NULL);
        assert_int_equal(counts.packets, 1);
    }
}

static void damage_is_named(void **state)
{
    need_wireshark();
    fixture_random("clean.pcap", 2);
    const char *const cases[][2] = {
        {"true", "bad is empty"},
        {"editcap -F snoop clean.pcap -", "bad: header: neither pcap nor pcapng"},
        {"cat clean.pcap clean.pcap", "bad: packet 3: another capture begins here"},
        {"cat clean.pcap; echo 0123456789abcdef", "bad: packet 3: it is damaged: its length"},
        {"editcap clean.pcap - | head -c -4; echo abc",
         "bad: packet 2: it is damaged: a block's two lengths"},
        {"editcap clean.pcap -; head -c 64 /dev/zero", "bad: packet 3: it is damaged: a block's length"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        run_ok("(%s) >bad", cases[i][0]);
        assert_refused(read_captures("bad", NULL), cases[i][1]);
    }
}

/* Its packets are so many microseconds after the start; a negative number ends the list. */
static void write_times(const char *path, const int *time_us)
{
    struct fixture fixture = fixture_open(path);
    for (; *time_us >= 0; time_us++)
        fixture_add(fixture, FIXTURE_START_NS + 1000LL * *time_us, 9, "x", 1);
    fixture_close(fixture);
}

#define WRITE_TIMES(path, ...) write_times(path, (const int[]){__VA_ARGS__, -1})

static void rotated_files_are_read_in_the_order_of_their_times(void **state)
{
    enum { FILES = 300, OLDEST = 120 }; /* as in a ring of files that has come round */
    for (int i = 0; i < FILES; i++)
        WRITE_TIMES(text("a.pcap%.d", (OLDEST + i) % FILES), 2 * i, 2 * i + 1);
    WRITE_TIMES("a.pcap300", -1);
    run_ok("gzip a.pcap17");
    must_read("a.pcap*", NULL);
    assert_int_equal(counts.packets, 2 * FILES);
    for (int i = 0; i < 2 * FILES; i++)
        assert_int_equal(time_ns[i], FIXTURE_START_NS + 1000 * i);

    static struct feed feed;
    struct feed_config config = {
        .paths = {2, (const char *[]){"a.pcap2", "a.pcap1"}}, .settings = &settings, .buffer_bytes = 1 << 20};
    assert_int_equal(feed_open(&feed, &config), 0);
    assert_near(feed.tape.lap_ns, 4000, 1);
    feed_close(&feed);
}

static void commands_read_rotated_files_as_the_whole(void **state)
{
    need_wireshark();
    run_ok("warptrig gen -o whole.pcap --events 3000 && editcap -c 7 whole.pcap piece && n= && "
           "for piece in piece*; do mv $piece b.pcap$n; n=$((n + 1)); done && gzip b.pcap3 && ls b.pcap20");
    const char *const commands[] = {"rings --backend cpu", "trigger --backend cpu", "inspect --json"};
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        assert_string_equal(run_ok("warptrig %s b.pcap*", commands[i]).out,
                            run_ok("warptrig %s whole.pcap", commands[i]).out);
}

static void files_that_do_not_continue_one_another_are_refused(void **state)
{
    WRITE_TIMES("first", 10, 20, 30);
    WRITE_TIMES("touching", 30, 40);
    WRITE_TIMES("overlapping", 29, 40);
    WRITE_TIMES("copy", 10, 20, 30);
    must_read("{touching,first}", NULL);
    assert_refused(read_captures("{overlapping,first}", NULL),
                   "first and overlapping overlap in time, by 0.000001000 s");
    assert_refused(read_captures("{first,copy}", NULL), "begin at the same time");
    assert_refused(read_captures("{first,/dev/null}", NULL), "/dev/null cannot be one of several");

    WRITE_TIMES("queues", 10, 22, 20, 30);
    must_read("{queues,overlapping}", NULL);
    WRITE_TIMES("clock-set-back", 900000, 5);
    assert_refused(read_captures("{clock-set-back,first}", NULL), "overlap in time");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(real_captures_give_tsharks_counts_and_times),
        cmocka_unit_test(merged_links_keep_their_times_and_each_is_filtered),
        cmocka_unit_test(a_cut_file_is_never_an_early_end),
        cmocka_unit_test(damage_is_named),
        cmocka_unit_test_setup(rotated_files_are_read_in_the_order_of_their_times, use_defaults),
        cmocka_unit_test(commands_read_rotated_files_as_the_whole),
        cmocka_unit_test(files_that_do_not_continue_one_another_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

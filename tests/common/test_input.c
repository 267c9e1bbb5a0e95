/* Compressed files, wide text and the names of inputs. */
#include "common/base/random.h"
#include "common/input/input.h"
#include "common/input/paths.h"
#include "formats/mep/mep.h"
#include "tests/support/events.h"

#include <stdlib.h>
#include <string.h>

static const char *const compressors[][2] = {
    {"gzip", "gz"}, {"zstd", "zst"}, {"lz4", "lz4"}, {"xz", "xz"}, {"bzip2", "bz2"}};

static char got[1 << 20];
static size_t got_bytes;

static void need_compressors(void)
{
    if (run("for tool in gzip zstd pzstd lz4 xz bzip2; do command -v $tool || exit; done").status)
        skip_because("zstd, lz4, xz and bzip2 are not installed");
}

static int read_all(int (*open_input)(FILE **, const char *), const char *path)
{
    FILE *file;
    int status = open_input(&file, path);
    if (status)
        return status;
    got_bytes = fread(got, 1, sizeof(got), file);
    status = ferror(file) ? input_error(path) : 0;
    fclose(file);
    return status;
}

static bool got_is(const char *want, size_t length)
{
    return got_bytes == length && !memcmp(got, want, length);
}

static const char *write_digits(size_t length)
{
    struct random random = {length};
    char *digits = text("%*s", (int)length, "");
    for (size_t i = 0; i < length; i++)
        digits[i] = '0' + random_below(&random, 10);
    write_text("plain", digits);
    return digits;
}

static void every_compression_is_read_whole_and_starts_no_program(void **state)
{
    need_compressors();
    enum { BYTES = 400000 };
    const char *want = write_digits(BYTES), *search_path = text("%s", getenv("PATH"));
    run_ok("pzstd -q <plain >packed-pzstd; lz4 -l <plain >packed-legacy");
    for (size_t i = 0; i < COUNT_OF(compressors); i++)
        run_ok(
            "c=%s; $c <plain >packed-$c; (head -c 999 plain | $c; tail -c +1000 plain | $c) >packed-twice-$c",
            compressors[i][0]);
    char *paths = run_ok("ls plain packed-*").out;
    for (const char *path; *(path = strsep(&paths, "\n"));) {
        setenv("PATH", "/nonexistent", true);
        int status = read_all(input_open, path);
        setenv("PATH", search_path, true);
        if (status || !got_is(want, BYTES))
            fail_msg("%s: %s", path, status ? error_message() : "other bytes");
    }
    for (size_t i = 0; i < COUNT_OF(compressors); i++) {
        run_ok("%s </dev/null >nothing", compressors[i][0]);
        assert_int_equal(read_all(input_open, "nothing"), 0);
        assert_int_equal(got_bytes, 0);
    }
}

/* Two frames, so that the second's header is damaged too. A changed magic number leaves a plain file. */
static void no_cut_and_no_changed_bit_gives_other_bytes(void **state)
{
    need_compressors();
    enum { BYTES = 300, MAGIC_BYTES = 6 };
    const char *want = write_digits(BYTES);
    for (size_t i = 0; i < COUNT_OF(compressors); i++) {
        run_ok("c=%s; head -c 150 plain | $c >first; tail -c 150 plain | $c | cat first - >both",
               compressors[i][0]);
        size_t first_bytes, length;
        read_file("first", &first_bytes);
        char *packed = read_file("both", &length);
        for (size_t at = MAGIC_BYTES; at < length; at++) {
            write_file("bad", packed, at);
            if (at != first_bytes && !read_all(input_open, "bad"))
                fail_msg("%s cut at %zu of %zu is read", compressors[i][0], at, length);
            packed[at] ^= 1 << at % 8;
            write_file("bad", packed, length);
            packed[at] ^= 1 << at % 8;
            if (!read_all(input_open, "bad") && !got_is(want, BYTES))
                fail_msg("%s changed at %zu of %zu is read", compressors[i][0], at, length);
        }
        write_file("bad", packed, length - 1);
        assert_refused(read_all(input_open, "bad"), "bad: the compressed data is cut short or damaged");
    }
    run_ok("cat plain | zstd --long=31 >wide");
    assert_refused(read_all(input_open, "wide"), "zstd -d --long=31");
}

static void wide_text_comes_out_as_utf8(void **state)
{
    const char *want = "x";
    for (int i = 0; i < 15; i++) /* so that characters straddle the buffers */
        want = text("%s\u2212\U0001d707%s", want, want);
    write_text("plain", want);
    const char *const encodings[] = {"UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE"};
    for (size_t i = 0; i < 2 * COUNT_OF(encodings); i++) {
        const char *mark = i % 2 ? "\xef\xbb\xbf" : "";
        run_ok(
            "printf '%s' | cat - plain | iconv -f UTF-8 -t %s >wide; gzip -f -k wide; head -c -1 wide >cut",
            mark, encodings[i / 2]);
        assert_int_equal(read_all(input_open_text, i % 3 ? "wide" : "wide.gz"), 0);
        assert_true(got_is(text("%s%s", mark, want), strlen(mark) + strlen(want)));
        assert_refused(read_all(input_open_text, "cut"), "cut: it begins as UTF-16 or UTF-32");
    }
    run_ok("head -c -1 wide.gz >cut");
    assert_refused(read_all(input_open_text, "cut"), "cut: the compressed data is cut short");
}

static void write_inputs(void)
{
    write_simulated("a", 300);
    write_text("a.csv", "event,channel\n3,1\n3,2\n7,5\n");
    run_ok("warptrig gen -o a.pcap --events 300 && "
           "warptrig sim boards --beam kaons --events 30 --trigger-rate 1MHz -o a.mep");
}

static void every_format_gives_the_same_rings_compressed(void **state)
{
    need_compressors();
    write_inputs();
    const char *const formats[] = {"m2egp", "csv", "mep", "pcap"}, *rings = "warptrig rings --backend cpu";
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        const char *plain = text("a.%s", formats[i]), *want = run_ok("%s %s", rings, plain).out;
        for (size_t k = 0; k < COUNT_OF(compressors); k++) {
            const char *packed = text("%s.%s", plain, compressors[k][1]);
            assert_string_equal(
                run_ok("%s <%s >%s; %s %s", compressors[k][0], plain, packed, rings, packed).out, want);
            struct process cut =
                run("head -c -1 %s | %s - --format %s", packed, rings, i < 3 ? formats[i] : "auto");
            assert_int_equal(cut.status, 1);
            assert_contains(cut.err, "standard input: the compressed data is cut short");
        }
    }
}

static void truth_triggers_and_accepted_events_may_be_compressed(void **state)
{
    write_inputs();
    run_ok("warptrig gen -o b.pcap --events 300 && warptrig trigger b.pcap --backend cpu --mtps mtps.pcap && "
           "warptrig sim l0tp mtps.pcap --set mask0=rich:4 --set mask1= --set mask2= --set mask3= -o "
           "triggers.csv && warptrig trigger a.mep --level l1 --backend cpu "
           "-o kept");
    const char *const cases[][2] = {
        {"a.truth.csv", "warptrig rings a.m2egp --backend cpu --truth"},
        {"triggers.csv", "rm -f read.mep; warptrig sim boards --events 300 -o read.mep --triggers"},
        {"kept", "warptrig inspect"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        run_ok("gzip <%s >whole; head -c -1 whole >cut; %s whole", cases[i][0], cases[i][1]);
        assert_contains(run("%s cut", cases[i][1]).err, "cut: the compressed data is cut short");
    }
}

static const char *order(const char *names)
{
    const char *item[8], *joined = "";
    struct paths paths = {0, item};
    for (char *rest = text("%s", names); rest;)
        item[paths.count++] = strsep(&rest, " ");
    const char **ordered = paths_in_order(paths);
    for (size_t i = 0; i < paths.count; i++)
        joined = text("%s %s", joined, ordered[i]);
    free(ordered);
    return joined + 1;
}

static void only_a_shells_order_of_numbered_names_is_changed(void **state)
{
    assert_string_equal(order("r1.csv r10.csv r2.csv"), "r1.csv r2.csv r10.csv");
    assert_string_equal(order("r10.csv r1.csv.gz r2.csv"), "r1.csv.gz r2.csv r10.csv");
    assert_string_equal(order("a.mep a.mep1 a.mep10 a.mep2"), "a.mep a.mep1 a.mep2 a.mep10");
    assert_string_equal(order("r2.csv r1.csv"), "r2.csv r1.csv");
    assert_string_equal(order("night.csv day.csv"), "night.csv day.csv");
    assert_true(path_has_ending("A.CSV.2.GZ", ".csv") && path_has_ending("a.m2egp1", ".m2egp"));
    assert_false(path_has_ending("a.csv.pcap.gz", ".csv") || path_has_ending(".gz", ".csv"));
}

/* Leaves the events of both in the batch that read_events() has made. */
static int read_two(const char *first, const char *second)
{
    struct event_source *source;
    int status = source_open_all(&source, (struct paths){2, (const char *[]){first, second}},
                                 SOURCE_BY_ENDING, &settings, &geometry);
    if (status)
        return status;
    events.count = 0;
    events.capacity = 1000;
    status = source_read_numbered(source, &events, event_numbers);
    source_close(source);
    return status;
}

static void files_of_events_are_one_stream(void **state)
{
    write_inputs();
    assert_int_equal(read_events("a.m2egp"), 0);
    run_ok("gzip <a.m2egp >b.m2egp.gz; head -c -1 a.m2egp >cut.m2egp");
    assert_int_equal(read_two("a.m2egp", "b.m2egp.gz"), 0);
    assert_int_equal(events.count, 600);
    assert_int_equal(event_numbers[599], 599);
    assert_refused(read_two("cut.m2egp", "a.m2egp"), "cut.m2egp: event 299 at byte");
    assert_refused(read_two("a.m2egp", "absent.m2egp"), "absent.m2egp: No such file");
    assert_refused(read_two("a.m2egp", "a.csv"), "a.m2egp and a.csv are of different formats");

    write_text("b.csv", "channel;event\n4;8\n");
    assert_int_equal(read_two("a.csv", "b.csv"), 0);
    assert_int_equal(events.count, 3);
    assert_memory_equal(event_numbers, ((uint64_t[]){3, 7, 8}), 3 * sizeof(uint64_t));
    write_text("b.csv", "event,channel\n7,4\n");
    assert_refused(read_two("a.csv", "b.csv"), "b.csv:2: event 7 does not continue a.csv");

    /* Cut after the first packet, so that the first events have fragments in both files. */
    assert_int_equal(read_events("a.mep"), 0);
    size_t count = events.count, hits = events.first_hit[count], length;
    const char *meps = read_file("a.mep", &length);
    size_t cut = mep_length((const uint8_t *)meps);
    write_file("part9.mep", meps, cut);
    write_file("part10.mep", meps + cut, length - cut);
    assert_int_equal(read_two("part10.mep", "part9.mep"), 0);
    assert_int_equal(events.count, count);
    assert_int_equal(events.first_hit[count], hits);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_compression_is_read_whole_and_starts_no_program),
        cmocka_unit_test(no_cut_and_no_changed_bit_gives_other_bytes),
        cmocka_unit_test(wide_text_comes_out_as_utf8),
        cmocka_unit_test_setup(every_format_gives_the_same_rings_compressed, use_defaults),
        cmocka_unit_test_setup(truth_triggers_and_accepted_events_may_be_compressed, use_defaults),
        cmocka_unit_test(only_a_shells_order_of_numbered_names_is_changed),
        cmocka_unit_test_setup(files_of_events_are_one_stream, use_defaults),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

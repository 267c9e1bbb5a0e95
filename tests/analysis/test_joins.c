/* The columns by which one command's CSV joins another's. */
#include "tests/trigger/l1/bursts.h"

/* Prints the named columns of a CSV, in the order given. */
#define COLUMNS(names)                                                            \
    "awk -F, 'NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; n = split(\"" names \
    "\", name, \" \"); next } "                                                   \
    "{ for (i = 1; i <= n; i++) printf \"%%s%%s\", $at[name[i]], i < n ? \" \" : \"\\n\" }' "

static int store_two_bursts(void **state)
{
    run_ok(SIMULATE "meps.pcap --spills 2 && warptrig sim boards -o boards.pcap --events 2000 --spills 3 && "
                    "printf '; recorded at --speed 1\\n; run 7, from burst 3\\n' | "
                    "tee meps.pcap.ini >boards.pcap.ini");
    judge("meps.pcap -o stored.mep --tracks tracks.csv --set 'accept7=one: tracks 1'");
    return 0;
}

static void stored_events_rings_join_their_tracks(void **state)
{
    run_ok("warptrig rings stored.mep --bits --shapes -o rings.csv");
    assert_contains(read_file("rings.csv", NULL), ",own_hits,channels,bits,run,burst\n");
    const char *keys = run_ok(COLUMNS("run burst event") "rings.csv | uniq").out;
    assert_contains(keys, "7 3 ");
    assert_contains(keys, "7 4 ");
    assert_string_equal(keys, run_ok("grep -v ,rejected, tracks.csv | grep -v ,special, | " COLUMNS(
                                         "run burst event") "| uniq")
                                  .out);

    /* The two commands tell an event's time apart, and events lie a microsecond from each other. */
    run_ok(COLUMNS("run burst event time_ns") "tracks.csv >a && " COLUMNS(
        "run burst event time_ns") "rings.csv >b");
    run_ok("awk 'NR == FNR { t[$1, $2, $3] = $4; next } ($4 - t[$1, $2, $3]) ^ 2 > 50 ^ 2 { exit 1 }' a b");
}

static void several_files_are_numbered_as_if_joined(void **state)
{
    run_ok(SIMULATE "plain.mep");
    judge("plain.mep -o a.mep");
    run_ok("cp a.mep b.mep && cat a.mep b.mep >ab.mep && warptrig rings a.mep b.mep -o apart.csv && "
           "warptrig rings ab.mep | cmp - apart.csv");
    assert_string_equal(run_ok(COLUMNS("burst") "apart.csv | uniq").out, "0\n1\n");

    assert_string_equal(run_ok("warptrig rings a.mep plain.mep | " COLUMNS("burst") "| uniq").out, "0\n\n");
}

static void a_number_that_comes_in_each_burst_is_drawn_once(void **state)
{
    judge("meps.pcap -o all.mep --set accept7=all:");
    run_ok("warptrig rings all.mep -o all.csv --plot both.svg --plot-events 1-200 && "
           "warptrig rings all.mep -o first.csv --burst 3 --plot first.svg --plot-events 1-200 && "
           "cmp both.svg first.svg");
}

static void the_bits_bursts_and_runs_are_the_primitives(void **state)
{
    run_ok("warptrig trigger boards.pcap --set bit11=all: -o primitives.csv --rings live.csv && "
           "warptrig rings boards.pcap --set bit11=all: --bits -o bits.csv");
    assert_string_equal(
        run_ok(COLUMNS("event bits") "bits.csv | uniq | awk '{ printf \"0x%%04x\\n\", $2 + 16384 }'").out,
        run_ok(COLUMNS("id") "primitives.csv").out);
    assert_string_equal(run_ok(COLUMNS("event run burst") "live.csv | uniq | cut -d' ' -f2-").out,
                        run_ok(COLUMNS("run burst") "primitives.csv").out);
    assert_string_equal(run_ok(COLUMNS("run burst") "primitives.csv | uniq").out, "7 3\n7 4\n7 5\n");
    run_ok("cut -d, -f-9 bits.csv >cut.csv && warptrig rings boards.pcap | cmp - cut.csv");
}

static void primitives_get_a_file_for_each_burst(void **state)
{
    run_ok("warptrig trigger boards.pcap -o whole.csv && warptrig trigger boards.pcap -o r%%r/b%%b.csv && "
           "awk 'NR == 1 || FNR > 1' r7/b3.csv r7/b4.csv r7/b5.csv | cmp - whole.csv");
    assert_string_equal(run_ok(COLUMNS("burst") "r7/b4.csv | uniq").out, "4\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stored_events_rings_join_their_tracks),
        cmocka_unit_test(several_files_are_numbered_as_if_joined),
        cmocka_unit_test(a_number_that_comes_in_each_burst_is_drawn_once),
        cmocka_unit_test(the_bits_bursts_and_runs_are_the_primitives),
        cmocka_unit_test(primitives_get_a_file_for_each_burst),
    };
    return cmocka_run_group_tests(tests, store_two_bursts, NULL);
}

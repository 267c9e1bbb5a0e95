/* examples/reprocess on this machine. `slurm`, beside this file, runs it on a cluster's software. */
#include "tests/support/network.h"
#include "tests/trigger/l1/bursts.h"

#define ODD_NAME "run 7/it's \"$(touch oops)\" {a} 5%b.mep"

/* Runs a pass, and checks its exit status and which bursts warptrig was started on. */
static const char *reprocess(int status, const char *started)
{
    write_text("started", "");
    struct process pass =
        run("PATH=$PWD/shim:$PATH XDG_CACHE_HOME=$PWD/cache snakemake --cores 2 --keep-going "
            "--scheduler greedy -s \"$WARPTRIG_SOURCE/examples/reprocess/Snakefile\" 2>&1");
    if (pass.status != status)
        fail_msg("exit status %d, not %d:\n%s", pass.status, status, pass.out);
    assert_string_equal(run_ok("LC_ALL=C sort started | cut -c 8- | paste -sd ,").out, text("%s\n", started));
    return pass.out;
}

static json_t *sum(void)
{
    return parse_json(run_ok("tr -d '\\n' <books.json").out);
}

static void only_what_failed_or_changed_is_judged_again(void **state)
{
    need_program("snakemake");
    run_ok("mkdir shim && printf '#!/bin/sh\\necho \"$2\" >>started\\nexec \"%%s\" \"$@\"\\n' \"$(command -v "
           "warptrig)\" >shim/warptrig && chmod +x shim/warptrig");
    assert_contains(reprocess(1, ""), "No such file or directory: 'bursts'");
    run_ok("mkdir -p 'bursts/run 7' && " SIMULATE "other.pcap --seed 2");
    assert_contains(reprocess(1, ""), "holds no .mep file");

    double stored = json_at(judge("burst.pcap -o bursts/a.mep"), "books.events_stored") +
                    2 * json_at(judge("other.pcap -o b.mep"), "books.events_stored");
    size_t length;
    char *bytes = read_file("b.mep", &length);
    write_file("bursts/" ODD_NAME, bytes, length);
    bytes[length / 2] ^= 1;
    write_file("bursts/b.mep", bytes, length);
    write_text("settings.ini", "\xef\xbb\xbf[menu]\r\naccept0 = slow: momentum_gev ..25\r\n");
    assert_contains(reprocess(1, "a.mep,b.mep,b.mep,b.mep," ODD_NAME), "damaged");
    run_ok("! test -e books.json && ! test -e judged/b.mep && ! test -e oops && cp b.mep bursts");
    reprocess(0, "b.mep");
    assert_int_equal(json_at(sum(), "books.events.in"), stored);
    double slow = json_at(judge("bursts/a.mep --settings settings.ini -o own.mep"), "lines.slow") +
                  2 * json_at(judge("b.mep --settings settings.ini"), "lines.slow");
    assert_true(slow > 0 && json_at(sum(), "lines.slow") == slow);
    assert_int_equal(json_at(inspect("judged/a.mep"), "packets"), json_at(inspect("own.mep"), "packets"));
    assert_contains(read_file("bursts.csv", NULL),
                    "\"bursts/run 7/it's \"\"$(touch oops)\"\" {a} 5%b.mep\",judged/");

    run_ok("head -c -3000 b.mep >bursts/c.mep.part");
    assert_contains(reprocess(3, "c.mep.part"), "LOST OR LEFT UNJUDGED in 'bursts/c.mep.part'");
    assert_contains(reprocess(3, ""), "LOST OR LEFT UNJUDGED in 'bursts/c.mep.part'");
    assert_true(json_is_false(json_object_get(sum(), "nothing_lost")));

    run_ok(
        "rm -r bursts/[bcr]* && warptrig gen -o some.pcap --events 2000 --rate 100kHz && warptrig calibrate "
        "some.pcap -o 'my map.csv'");
    write_text("settings.ini", "[detector]\nGeometry = my map.csv ; new\n");
    assert_contains(reprocess(0, "a.mep"), "judged/b.mep is not in the sum");
    run_ok("echo spoilt >'my map.csv' && touch -d 2020-01-01 'my map.csv'");
    assert_contains(reprocess(1, "a.mep,a.mep,a.mep"), "my map.csv");
    run_ok("! test -e books.json");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_what_failed_or_changed_is_judged_again)};
    return cmocka_run_group_tests(tests, simulate_burst, NULL);
}

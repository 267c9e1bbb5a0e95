#include "tests/support/captures.h"

#include <string.h>

static void captures_as_people_have_them_give_the_same_rings(void **state)
{
    const char *rings = "warptrig rings --backend cpu";
    run_ok("warptrig gen -o clean.pcap --events 500 --seed 1");
    const char *want = run_ok("%s clean.pcap", rings).out;
    assert_true(strlen(want) > 10000);
    assert_string_equal(run_ok("gzip <clean.pcap | %s -", rings).out, want);
    for (const struct disguise *disguise = disguises; disguise->name; disguise++)
        if (strcmp(run_ok("%s %s", rings, disguise_capture(disguise, "clean.pcap")).out, want) != 0)
            fail_msg("%s gives other rings", disguise->name);
}

static void a_capture_that_is_cut_short_gives_no_rings_file(void **state)
{
    run_ok("warptrig gen -o whole.pcap --events 500 --seed 1 && head -c -1 whole.pcap >cut.pcap");
    struct process refused = run("warptrig rings --backend cpu cut.pcap -o rings.csv");
    assert_int_equal(refused.status, 1);
    assert_contains(refused.err, "editcap -F nsecpcap 'cut.pcap' converted.pcap");
    run_ok("test ! -e rings.csv");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(captures_as_people_have_them_give_the_same_rings),
        cmocka_unit_test(a_capture_that_is_cut_short_gives_no_rings_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

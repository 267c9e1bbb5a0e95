/* The square pixels of examples/pixels, through the commands, by geometry and settings alone. */
#include "tests/support/support.h"

#define TRAFFIC "--settings pixels.ini --events 5000 --seed 11"

static void its_rings_match_the_truth_offline_and_live(void **state)
{
    run_ok("cp \"$WARPTRIG_SOURCE\"/examples/pixels/* . && ./make-geometry >pixels.csv");
    run_ok("warptrig gen " TRAFFIC " -o spill.pcap --truth truth.csv");
    json_t *summary = parse_json(
        run_ok("warptrig rings spill.pcap --settings pixels.ini --truth truth.csv -o offline.csv --json")
            .out);
    assert_true(json_at(summary, "quality.efficiency") > 0.95);
    assert_true(json_at(summary, "quality.fakes") < 0.03);
    /* The matching distances are NA62's, and generous here, so these two carry the weight. */
    assert_true(json_at(summary, "quality.radius_rms_mm") < 0.6);
    assert_true(json_at(summary, "quality.centre_rms_mm") < 0.9);

    run_done("warptrig demo " TRAFFIC
             " -o live.csv --backend cpu --priority 0 --set deadline_us=1000000 --speed 0.01");
    run_ok("cut -d, -f-9 live.csv | cmp - offline.csv");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(its_rings_match_the_truth_offline_and_live)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "common/base/error.h"
#include "dpdk-rx/eal_flags.h"
#include "tests/support/captures.h"

#include <string.h>

static struct eal_flags flags;

static int make(const char *user_flags, bool has_huge_pages, unsigned version)
{
    return eal_flags_make(&flags, &(struct eal_wishes){(const char *[]){NULL}, 64 << 20, has_huge_pages, 3,
                                                       version, user_flags});
}

/* All but the words that never change. */
static char *line_of(const char *user_flags, bool has_huge_pages, unsigned version)
{
    assert_int_equal(make(user_flags, has_huge_pages, version), 0);
    char *line = text("%s", "");
    for (int i = 2; i < flags.count; i++)
        if (!strstr(flags.word[i], "prefix=warptrig"))
            line = text("%s%s%s", line, *line ? " " : "", flags.word[i]);
    return line;
}

static void the_users_flags_replace_ours(void **state)
{
    assert_string_equal(line_of("", true, 2211),
                        "--no-telemetry --lcores=0@3 --in-memory --single-file-segments --no-pci");
    assert_string_equal(line_of("-l2 --telemetry --legacy-mem -a 3b:00.0", true, 2211),
                        "--no-shconf -l2 --telemetry --legacy-mem -a 3b:00.0");
    assert_string_equal(line_of("--no-huge  -m 512\t--iova-mode=pa --lcores=1", true, 2211),
                        "--no-telemetry --no-shconf --single-file-segments --no-pci --no-huge -m 512 "
                        "--iova-mode=pa --lcores=1");
    assert_string_equal(
        line_of("--huge-dir /mnt/huge -c 4", true, 2211),
        "--no-telemetry --no-shconf --single-file-segments --no-pci --huge-dir /mnt/huge -c 4");
}

static void small_pages_are_in_no_single_file_from_25_11_on(void **state)
{
    assert_string_equal(line_of("", false, 2511),
                        "--no-telemetry --lcores=0@3 --no-huge --no-shconf --iova-mode=va -m 64 --no-pci");
    assert_contains(line_of("", true, 2511), "--single-file-segments");
    assert_contains(line_of("", false, 2411), "--single-file-segments");
}

static void flags_that_need_huge_pages_say_so(void **state)
{
    const char *const needy[] = {"--socket-mem 256", "--in-memory", "--huge-unlink=always"};
    for (size_t i = 0; i < COUNT_OF(needy); i++) {
        assert_int_equal(make(needy[i], true, 2211), 0);
        assert_int_equal(make(needy[i], false, 2211), -ENOMEM);
        assert_contains(error_message(), "needs huge pages, and 64 MB");
    }
}

static void a_wrong_flag_leaves_the_results_clean(void **state)
{
    fixture_random("some.pcap", 1);
    struct process replay =
        run("warptrig replay some.pcap --port memif:nobody --json --eal '--no-huge -l nonsense'");
    assert_int_not_equal(replay.status, 0);
    assert_string_equal(replay.out, "");
    assert_contains(replay.err, "DPDK did not start");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_users_flags_replace_ours),
        cmocka_unit_test(small_pages_are_in_no_single_file_from_25_11_on),
        cmocka_unit_test(flags_that_need_huge_pages_say_so),
        cmocka_unit_test(a_wrong_flag_leaves_the_results_clean),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

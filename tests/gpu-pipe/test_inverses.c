/* PTX promises less of its approximation than exact_inverse() needs, so each new card must be asked. */
#include "tests/gpu-pipe/inverses.h"
#include "tests/support/gpu.h"

static void every_inverse_is_rounded_as_by_division(void **state)
{
    need_gpu();
    unsigned inexact = 1;
    assert_int_equal(count_inexact_inverses(&inexact), 0);
    assert_int_equal(inexact, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_inverse_is_rounded_as_by_division)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

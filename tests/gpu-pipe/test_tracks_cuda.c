/* CUDA gives the CPU's tracks, bit for bit. Skips without a GPU. */
#include "tests/gpu-pipe/straw_events.h"
#include "tests/support/gpu.h"

#include <stdlib.h>

/* From nothing to a batch that takes every stream more than once, with several events a block. */
static void cuda_agrees_with_the_cpu(void **state)
{
    static const size_t sizes[] = {0, 1, 33, 3001, 600001};
    need_gpu();
    struct event_batch distinct = varied_events(3001, 1);
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        check_batch(BACKEND_CUDA, 1, &distinct, sizes[i]);
    free(distinct.hits);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(cuda_agrees_with_the_cpu)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

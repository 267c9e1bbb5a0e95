/* The library when one allocation fails, for each in turn. A sanitizer's allocator cannot be replaced. */
#include "include/warptrig.h"
#include "tests/support/events.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static long calls_until_failure = -1;

static bool fails_now(void)
{
    if (calls_until_failure < 0 || calls_until_failure--)
        return false;
    errno = ENOMEM;
    return true;
}

void *malloc(size_t size)
{
    static void *(*real)(size_t);
    if (!real)
        *(void **)&real = dlsym(RTLD_NEXT, "malloc");
    return fails_now() ? NULL : real(size);
}

void *realloc(void *ptr, size_t size)
{
    static void *(*real)(void *, size_t);
    if (!real)
        *(void **)&real = dlsym(RTLD_NEXT, "realloc");
    return fails_now() ? NULL : real(ptr, size);
}

static void a_reader_fails_or_has_its_whole_origin(void **state)
{
    write_text("hits.csv", "event,channel\n0,1\n");
    const struct warptrig_input input = {(const char *[]){"hits.csv"}, 1, NULL, -1, -1};
    struct warptrig_reader *whole, *reader;
    assert_int_equal(warptrig_reader_open(&whole, NULL, &input), 0);
    const struct warptrig_origin *wanted = warptrig_reader_origin(whole);

    long failures = 0;
    for (long call = 0, has_failed = true; has_failed; call++) {
        calls_until_failure = call;
        int status = warptrig_reader_open(&reader, NULL, &input);
        has_failed = calls_until_failure < 0;
        calls_until_failure = -1;
        failures += status == -ENOMEM;
        assert_true(!status || status == -ENOMEM);
        assert_true(status || !strcmp(warptrig_reader_origin(reader)->settings, wanted->settings));
        assert_true(status || !strcmp(warptrig_reader_origin(reader)->geometry, wanted->geometry));
        warptrig_reader_close(reader);
    }
    assert_true(failures > 0);
    warptrig_reader_close(whole);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_reader_fails_or_has_its_whole_origin)};
    return cmocka_run_group_tests(tests, use_defaults, NULL);
}

/* What `meson install` gives a user. */
#include "tests/lib/installed.h"

#include <math.h>
#include <string.h>

#define LIBRARY "\"$LD_LIBRARY_PATH/libwarptrig.so\""

static int set_up(void **state)
{
    install();
    return use_defaults(state);
}

static void each_header_compiles_alone_as_c_and_as_cpp(void **state)
{
    run_ok(
        "for header in warptrig.h warptrig_plugin.h; do for language in 'c -std=c99' 'c++ -std=c++11'; do "
        "echo \"#include <$header>\" | $WARPTRIG_CC $(pkg-config --cflags warptrig) -Wall -Wextra -pedantic "
        "-Werror -fsyntax-only -x $language - || exit; done; done");
}

static void the_library_exports_its_header_and_needs_no_dpdk(void **state)
{
    assert_string_equal(run_ok("nm -D --defined-only " LIBRARY
                               " | awk '$2 != \"A\" { sub(/@.*/, \"\", $3); print $3 }' | sort")
                            .out,
                        run_ok("grep -v '^ \\*\\|^/\\*\\|^typedef' \"$PREFIX/include/warptrig.h\" | grep -o "
                               "'warptrig_[a-z_]*(' | "
                               "tr -d '(' | sort -u")
                            .out);
    assert_contains(run_ok("readelf -d " LIBRARY).out, "[libwarptrig.so.1]");
    const char *needs = run_ok("ldd " LIBRARY).out;
    assert_true(!strstr(needs, "librte") && !strstr(needs, "libcuda"));
}

/* The tubes of one disk near a circle, as a line for examples/stream.c. */
static const char *ring_event(float x_mm, float y_mm, float radius_mm)
{
    const char *line = "";
    for (unsigned channel = 0; channel < geometry.channel_count; channel++) {
        const struct tube *tube = &geometry.tube[channel];
        if (tube->state && !tube->disk && fabsf(hypotf(tube->x_mm - x_mm, tube->y_mm - y_mm) - radius_mm) < 2)
            line = text("%s %u", line, channel);
    }
    return line;
}

static void the_example_program_finds_a_ring(void **state)
{
    build_program("stream");
    write_text("menu.ini", "[menu]\nbit4 = slow: radius_mm 140..160\nbit5 =\n");
    const char *out = run_ok("(echo %s; echo; yes 1 | head -9000 | xargs -s 99999) | ./stream menu.ini",
                             ring_event(20, 30, 150))
                          .out;
    assert_contains(out, "event 0: slow\n  ring at 20 30 mm, radius 149 mm\nevent 1:\nevent 2: unjudged\n");

    struct process refused = run("./stream absent.ini </dev/null");
    assert_int_equal(refused.status, 1);
    assert_string_equal(refused.err, "absent.ini: No such file or directory\n");
}

static void the_example_settings_are_all_the_defaults(void **state)
{
    uint64_t defaults = settings_hash(&settings, &geometry);
    run_ok("sed 's/^;//' \"$PREFIX/share/warptrig/warptrig.ini\" >all.ini");
    settings = (struct settings){.model_sections = settings.model_sections};
    assert_int_equal(settings_read(&settings, "all.ini"), 0);
    assert_true(settings_hash(&settings, &geometry) == defaults);
}

static void the_man_page_has_every_command_and_its_flags(void **state)
{
    const char *path = "\"$PREFIX/share/man/man1/warptrig.1\"", *page = run_ok("cat %s", path).out;
    assert_string_equal(run_ok("grep -c '^.SS warptrig' %s", path).out,
                        run_ok("warptrig --help | grep -c '^  '").out);
    assert_contains(page, ".SS warptrig rt check [FLAGS]\n");
    assert_contains(page, ".TP\n\\fB\\-\\-plot\\-events LIST\\fR\n\\&which, as");
}

/* `words` follow "warptrig", and the last is to be completed. */
static const char *completions(const char *words)
{
    return run_ok("bash -c 'source \"$PREFIX/share/bash-completion/completions/warptrig\"; "
                  "COMP_WORDS=(warptrig %s); "
                  "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _warptrig warptrig \"${COMP_WORDS[-1]}\" "
                  "\"${COMP_WORDS[-2]}\"; echo -n ${COMPREPLY[*]}'",
                  words)
        .out;
}

static void the_shell_completes_commands_flags_and_choices(void **state)
{
    assert_string_equal(completions("rin"), "rings");
    assert_string_equal(completions("rt \"\""), "apply check jitter restore");
    assert_string_equal(completions("help rt ch"), "check");
    assert_string_equal(completions("rings a.csv --plo"), "--plot --plot-events");
    assert_string_equal(completions("demo --backend c"), "cpu cuda");
    assert_string_equal(completions("demo --backend = cu"), "cuda");
    assert_string_equal(completions("rings --finder \"\""), "domh fit hough multi pomh");
    assert_string_equal(completions("bench l"), "latency levels");
    assert_string_equal(completions("--v"), "--version");
    assert_string_equal(completions("rings ev"), ""); /* which leaves it to the names of files */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_header_compiles_alone_as_c_and_as_cpp),
        cmocka_unit_test(the_library_exports_its_header_and_needs_no_dpdk),
        cmocka_unit_test(the_example_program_finds_a_ring),
        cmocka_unit_test(the_example_settings_are_all_the_defaults),
        cmocka_unit_test(the_man_page_has_every_command_and_its_flags),
        cmocka_unit_test(the_shell_completes_commands_flags_and_choices),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}

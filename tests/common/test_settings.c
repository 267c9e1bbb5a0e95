#include "common/base/error.h"
#include "common/settings/settings.h"
#include "fpga-sim/settings/models.h"
#include "tests/support/support.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static struct settings settings;
static struct geometry geometry;

static int read_text(const char *content)
{
    write_text("test.ini", content);
    settings_default(&settings);
    return settings_read(&settings, "test.ini");
}

static void a_file_as_people_type_it_reads_as_a_clean_one(void **state)
{
    geometry_default(&geometry);
    assert_int_equal(read_text("[trigger]\nmode = launch\ndeadline_us = 400\n[finder]\nfinder = fit\n"), 0);
    assert_int_equal(settings.trigger.mode, MODE_LAUNCH);
    uint64_t clean = settings_hash(&settings, &geometry);
    const char *const typed[] = {
        "\xef\xbb\xbf[trigger]\r\nmode = launch\r\ndeadline_us = 400\r\n[finder]\r\nfinder = fit",
        "# run 7\n[Trigger]\n  Mode: LAUNCH ; for now\n\tdeadline-us=4e2\n\n[finder]\n finder = \"fit\"\n",
        "[ trigger ]\nmode = launch # for now\ndeadline_us = 400.0\n[finder]\nfinder = 'FIT'  # quick\n",
        "# run 7\r[trigger]\rmode = launch\rdeadline_us = 400\r\r[finder]\rfinder = fit\r",
    };
    for (size_t i = 0; i < COUNT_OF(typed); i++) {
        if (read_text(typed[i]))
            fail_msg("%s", error_message());
        assert_int_equal(settings_hash(&settings, &geometry), clean);
    }

    const char *const encodings[] = {"UTF-16", "UTF-16LE", "UTF-16BE"}; /* the first has a byte order mark */
    for (size_t i = 0; i < COUNT_OF(encodings); i++) {
        run_ok("iconv -t %s test.ini >wide.ini", encodings[i]);
        settings_default(&settings);
        assert_int_equal(settings_read(&settings, "wide.ini"), 0);
        assert_int_equal(settings_hash(&settings, &geometry), clean);
    }

    settings.trigger.lag_frames++;
    assert_int_not_equal(settings_hash(&settings, &geometry), clean);
    settings.trigger.lag_frames--;
    geometry.tube[7].state = TUBE_MASKED;
    assert_int_not_equal(settings_hash(&settings, &geometry), clean);
}

static void a_mistake_is_named_with_its_line(void **state)
{
    const char *const cases[][2] = {
        {"[trigger]\n\ndedline_us = 400\n", "test.ini:3: unknown setting 'dedline_us'"},
        {"[finder]\nmode = launch\n", "test.ini:2: 'mode' belongs under [trigger]"},
        {"[trigger]\nmode = fast\n", "test.ini:2: mode: 'fast' is not one of resident|launch|stream"},
        {"[trigger]\ndeadline_us = 400,5\n", "test.ini:2: deadline_us: '400,5' is not a number"},
        {"[trigger]\ndeadline_us = nan\n", "test.ini:2: deadline_us: nan is outside"},
        {"[network]\nip = 10.1.1\n", "test.ini:2: ip: '10.1.1' is not an IPv4 address"},
        {"[trigger] mode = launch\n", "test.ini:1: a [section] needs a line of its own"},
        {"# run 7\r[trigger]\r\rmode = fast\r", "test.ini:4: mode: 'fast' is not one of"},
        {"[trigger]\r\n\r\nmode = fast", "test.ini:3: mode: 'fast' is not one of"},
        {"[trigger]\nmode launch\n", "test.ini:2: expected [section] or key = value"},
        {"[trigger]\nmode = launch\nmode = stream\n", "test.ini:3: 'mode' was already set on line 2"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(read_text(cases[i][0]), -EINVAL);
        assert_contains(error_message(), cases[i][1]);
    }
}

static void written_settings_read_back_the_same(void **state)
{
    assert_int_equal(
        read_text("[network]\nl0tp_mac = 02:0a:00:00:00:ff\nqueues = 4\n[host]\ncores = 2-5,8\n"), 0);
    assert_int_equal(settings_set(&settings, "geometry", "/maps/run #7.csv"), 0);
    assert_int_equal(settings_set(&settings, "hot_channels", "5, 1600"), 0);
    assert_int_equal(settings_set(&settings, "mask0", ""), 0);
    uint64_t hash = settings_hash(&settings, &geometry);
    FILE *file = fopen("written.ini", "w");
    settings_write(&settings, file);
    fclose(file);
    assert_int_equal(read_text(read_file("written.ini", NULL)), 0);
    assert_int_equal(settings_hash(&settings, &geometry), hash);
}

static void flags_override_the_file_and_paths_start_from_it(void **state)
{
    mkdir("conf", 0700);
    write_text("conf/run.ini", "[detector]\ngeometry = map.csv\n");
    assert_contains(run("warptrig gen -o a.pcap --settings conf/run.ini").err, "conf/map.csv: No such file");
    assert_contains(run("warptrig gen -o a.pcap --geometry my.csv --settings conf/run.ini").err,
                    " my.csv: No such file");
}

static void wrong_usage_gives_one_line_and_status_2(void **state)
{
    const char *const cases[][2] = {
        {"gen", "name the capture"},
        {"gen -o a.pcap --rate fast", "--rate: 'fast' is not a rate"},
        {"gen -o a.pcap --events 1.5", "--events: '1.5' is not a whole number"},
        {"gen -o a.pcap --events 0", "--events: 0 is outside"},
        {"gen -o a.pcap --set nothing=1", "unknown setting 'nothing'"},
        {"gen -o a.pcap extra", "unexpected argument 'extra'"},
        {"demo --backend gpu", "--backend: 'gpu' is not one of auto|cuda|cpu"},
        {"demo --colour", "unknown flag --colour"},
        {"demo --speed", "--speed needs a value"},
        {"run", "name a port"},
        {"rings", "missing INPUT"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct process process = run("warptrig %s", cases[i][0]);
        assert_int_equal(process.status, 2);
        assert_contains(process.err, cases[i][1]);
        assert_ptr_equal(strchr(process.err, '\n'), process.err + strlen(process.err) - 1);
    }
    assert_int_equal(run("ls a.pcap*").status, 2);
}

static void every_command_has_help_with_an_example(void **state)
{
    char *names = run_ok("warptrig --help | sed -nE 's/^  ([a-z0-9]+( [a-z0-9]+)?)  .*/\\1/p'").out;
    assert_contains(names, "demo\n");
    for (char *name; *(name = strsep(&names, "\n"));)
        assert_contains(strstr(run_ok("warptrig %s --help", name).out, "Example:"),
                        text("warptrig %s", name));
}

static void the_manual_lists_every_key_with_its_default(void **state)
{
    const char *manual =
        run_ok("tr -d '\\\\' < \"$WARPTRIG_SOURCE/docs/settings.md\"").out; /* a bar is escaped */
    settings_default(&settings);
    FILE *file = fopen("all.ini", "w");
    settings_write(&settings, file);
    fclose(file);
    char *keys = run_ok("sed -n 's/ = .*//p' all.ini").out;
    assert_contains(keys, "deadline_us\n");
    for (char *key; *(key = strsep(&keys, "\n"));) {
        const struct value_spec *spec = settings_spec(&settings, key);
        const char *cell = strstr(manual, text("\n| `%s`", key)),
                   *initial = spec->initial ? spec->initial : "";
        cell = cell ? cell : strstr(manual, text(", `%s`", key));
        const char *wanted = text(*initial ? "| %s |" : "|%s |", initial);
        if (!cell || strncmp(strchr(cell + 2, '|'), wanted, strlen(wanted)) != 0)
            fail_msg("docs/settings.md needs, under [%s]:\n| `%s` %s %s |",
                     settings_section_name(&settings, key), key, wanted, spec->help);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_as_people_type_it_reads_as_a_clean_one),
        cmocka_unit_test(a_mistake_is_named_with_its_line),
        cmocka_unit_test(written_settings_read_back_the_same),
        cmocka_unit_test(flags_override_the_file_and_paths_start_from_it),
        cmocka_unit_test(wrong_usage_gives_one_line_and_status_2),
        cmocka_unit_test(every_command_has_help_with_an_example),
        cmocka_unit_test(the_manual_lists_every_key_with_its_default),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* `rt apply` and `rt restore`, always on a made-up host. */
#include "rt-config/tune/journal.h"
#include "tests/rt-config/hosts.h"

#include <signal.h>
#include <string.h>

#define APPLY "warptrig rt apply --priority 10 --tasks 2 --sysroot " HOST
#define RESTORE "warptrig rt restore --sysroot " HOST
#define THROTTLING HOST "/proc/sys/kernel/sched_rt_runtime_us"

static void take_copy(void)
{
    run_ok("rm -rf copy && cp -a " HOST " copy");
}

static bool is_as_copied(void)
{
    return !run("diff -r --no-dereference copy " HOST).status;
}

static void without_yes_nothing_changes(void **state)
{
    make_laptop();
    take_copy();
    const char *shown = run_ok(APPLY).out;
    assert_contains(shown, "planned  /proc/sys/kernel/sched_rt_runtime_us: 950000 -> -1\n");
    assert_contains(
        shown,
        "isolcpus=managed_irq,domain,2-3,6-7 nohz_full=2-3,6-7 rcu_nocbs=2-3,6-7 irqaffinity=0-1,4-5\n");
    assert_true(is_as_copied());
}

static void apply_tunes_once_and_restore_undoes_it(void **state)
{
    make_laptop();
    take_copy();
    run_ok(APPLY " --yes");
    assert_string_equal(read_file(THROTTLING, NULL), "-1\n");
    assert_string_equal(read_file(HOST "/proc/irq/120/smp_affinity", NULL), "33\n");
    assert_string_equal(read_file(HOST "/proc/irq/121/smp_affinity", NULL), "01\n");
    assert_string_equal(read_file(HOST CPU_FOLDER "/cpu1/cpufreq/scaling_governor", NULL), "powersave\n");
    assert_null(strstr(run("warptrig rt check --priority 10 --tasks 2 --sysroot " HOST).out, "rt apply"));

    const char *journal = read_file(HOST JOURNAL_PATH, NULL);
    assert_contains(run_ok(APPLY " --yes --json").out, "\"changes\": []");
    assert_string_equal(read_file(HOST JOURNAL_PATH, NULL), journal);

    run_ok(APPLY " --yes --cores 1"); /* changes some files a second time */
    assert_contains(run_ok(RESTORE).out, "transparent_hugepage/enabled: madvise -> always\n");
    assert_true(is_as_copied());
    assert_string_equal(run_ok(RESTORE).out, "Nothing to restore.\n");
}

static void a_tuned_server_needs_nothing(void **state)
{
    make_tuned_server();
    take_copy();
    assert_contains(run_ok(APPLY " --yes").out, "Nothing to change");
    assert_true(is_as_copied());
}

/* A limit on file size kills it at that byte of the journal. */
static void restore_recovers_from_a_kill_at_any_point(void **state)
{
    make_laptop();
    take_copy();
    run_ok(APPLY " --yes");
    size_t journal_bytes;
    read_file(HOST JOURNAL_PATH, &journal_bytes);
    run_ok(RESTORE);
    for (size_t limit = 0; limit < journal_bytes; limit += 47) {
        struct process apply = run("exec prlimit --core=0 --fsize=%zu " APPLY " --yes >/dev/null", limit);
        assert_int_equal(apply.status, 128 + SIGXFSZ);
        assert_false(is_as_copied());
        if (limit % 2)
            run_ok(APPLY " --yes");
        run_ok(RESTORE);
        assert_true(is_as_copied());
    }
}

static void read_only_files_are_reported_and_the_rest_is_done(void **state)
{
    make_laptop();
    run_ok("chmod a-w " THROTTLING);
    take_copy();
    struct process apply = run(APPLY " --yes");
    assert_int_equal(apply.status, 1);
    assert_contains(apply.out, "failed   /proc/sys/kernel/sched_rt_runtime_us: 950000 -> -1 (read-only)\n");
    assert_contains(apply.out, "done     /proc/sys/kernel/numa_balancing");
    assert_contains(apply.err, "1 of 16 changes failed");
    run_ok(RESTORE);
    assert_true(is_as_copied());

    make_container();
    take_copy();
    assert_int_equal(run(APPLY " --yes").status, 1);
    assert_true(is_as_copied());
}

static void a_restore_that_fails_can_be_repeated(void **state)
{
    make_laptop();
    run_ok("cp -a " HOST "/proc/irq/9 " HOST "/proc/irq/10 && " APPLY " --yes");
    run_ok("chmod a-w " THROTTLING " && rm -r " HOST "/proc/irq/10");
    struct process restore = run(RESTORE);
    assert_int_equal(restore.status, 1);
    assert_contains(restore.out, "skipped  /proc/irq/10/");
    run_ok("chmod u+w " THROTTLING " && " RESTORE);
    take_copy();
    make_laptop();
    assert_true(is_as_copied());
}

static void nothing_outside_the_sysroot_is_written(void **state)
{
    make_laptop();
    write_text("outside", "1\n");
    put_link("/proc/sys/kernel/numa_balancing", "../../../../outside");
    assert_contains(run(APPLY " --yes").out, "leads out of");
    put(JOURNAL_PATH, "{\"path\": \"/proc/../../outside\", \"text\": \"2\\n\"}");
    assert_contains(run(RESTORE).out, "leads out of");
    assert_string_equal(read_file("outside", NULL), "1\n");
}

static void nothing_changes_without_a_sound_journal(void **state)
{
    make_laptop();
    assert_contains(run("flock " HOST JOURNAL_PATH " " APPLY " --yes").err, "is at work");
    put(JOURNAL_PATH, "garbage");
    assert_contains(run(APPLY " --yes").err, "journal:1: not an entry");
    assert_contains(run(RESTORE).err, "journal:1: not an entry");
    assert_contains(run("rm -r " HOST "/run && " APPLY " --yes").err, "journal: No such file");
    assert_string_equal(read_file(THROTTLING, NULL), "950000\n");
}

static void the_tuned_profile_also_holds_what_is_right_already(void **state)
{
    make_tuned_server();
    run_ok(APPLY " --tuned tuned.conf");
    const char *profile = read_file("tuned.conf", NULL);
    assert_contains(profile, "[bootloader]\ncmdline=isolcpus=managed_irq,domain,6-7,14-15 ");
    assert_contains(profile, "\nkernel.sched_rt_runtime_us=-1\n");
    assert_contains(profile, "\n" CPU_FOLDER "/cpu7/cpufreq/scaling_governor=performance\n");
    assert_contains(profile, "\nps_blacklist=^warptrig$\n");
    assert_null(strstr(profile, "/proc/"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_yes_nothing_changes),
        cmocka_unit_test(apply_tunes_once_and_restore_undoes_it),
        cmocka_unit_test(a_tuned_server_needs_nothing),
        cmocka_unit_test(restore_recovers_from_a_kill_at_any_point),
        cmocka_unit_test(read_only_files_are_reported_and_the_rest_is_done),
        cmocka_unit_test(a_restore_that_fails_can_be_repeated),
        cmocka_unit_test(nothing_outside_the_sysroot_is_written),
        cmocka_unit_test(nothing_changes_without_a_sound_journal),
        cmocka_unit_test(the_tuned_profile_also_holds_what_is_right_already),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

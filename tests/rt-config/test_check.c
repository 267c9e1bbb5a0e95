#include "tests/rt-config/hosts.h"

#include <string.h>
#include <unistd.h>

#define CHECK "warptrig rt check --sysroot " HOST
#define NODE1_PAGES "/sys/devices/system/node/node1/hugepages/hugepages-2048kB"

static json_t *checks_with(const char *flags)
{
    return json_object_get(parse_json(run(CHECK " --json %s", flags).out), "checks");
}

static const json_t *item(const json_t *checks, const char *name)
{
    for (size_t i = 0; i < json_array_size(checks); i++)
        if (!strcmp(text_at(json_array_get(checks, i), "name"), name))
            return json_array_get(checks, i);
    fail_msg("no check named %s", name);
    return NULL;
}

static char *names_with(const json_t *checks, const char *status)
{
    char *names = text("%s", "");
    for (size_t i = 0; i < json_array_size(checks); i++)
        if (!strcmp(text_at(json_array_get(checks, i), "status"), status))
            names = text("%s%s%s", names, *names ? " " : "", text_at(json_array_get(checks, i), "name"));
    return names;
}

static void a_tuned_server_passes_everything(void **state)
{
    make_tuned_server();
    const char *report = run_ok(CHECK " --strict").out;
    assert_contains(report, "receive and judge on 7, transmit on 6, everything else on 0-5,8-13\n");
    assert_contains(report, "35 pass, 0 warn, 0 fail, 0 unknown\n");
}

/* One file of the tuned server, and what a check must then say. */
static const struct flaw {
    const char *path, *line, *check, *status, *in_fix;
} flaws[] = {
    {"/proc/version", "Linux #1 SMP PREEMPT_DYNAMIC", "preempt_rt", "warn", "linux-image-rt"},
    {CPU_FOLDER "/nohz_full", "7", "nohz_full", "warn", "nohz_full=6-7,14-15 "},
    {CPU_FOLDER "/nohz_full", "7", "rcu_nocbs", "warn", "rcu_nocbs=6-7,14-15 "},
    {"/sys/devices/system/clocksource/clocksource0/current_clocksource", "hpet", "clock_source", "fail",
     "tsc"},
    {"/proc/cpuinfo", "flags\t: tsc constant_tsc nonstop_tsc_s3", "tsc", "warn", "invtsc"},
    {"/proc/sys/kernel/watchdog_cpumask", "0-15", "watchdogs", "warn", "echo 0-5,8-13 >"},
    {CPU_FOLDER "/cpu7/cpufreq/scaling_governor", "schedutil", "governor", "warn", "echo performance >"},
    {CPU_FOLDER "/cpu6/cpuidle/state2/disable", "0", "c_states", "warn", "cpu6/cpuidle/state2/disable"},
    {"/proc/stat", "cpu6 500 0 100 9000 0 0 0 400 0 0", "steal_time", "warn", "pin"},
    {"/proc/irq/30/smp_affinity", "0000,00004000", "irq_affinity", "warn", "echo 3f3f > /proc/irq/30/"},
    {"/proc/cmdline", "isolcpus=6-7,14-15 -- isolcpus=managed_irq", "irq_affinity", "warn", "managed_irq"},
    {"/etc/default/irqbalance", "IRQBALANCE_BANNED_CPULIST=\"7\"", "irqbalance", "warn", "CPULIST=6-7,14-15"},
    {"/etc/sysconfig/irqbalance", "IRQBALANCE_BANNED_CPUS=00c0", "irqbalance", "warn", "systemctl disable"},
    {"/sys/devices/virtual/workqueue/cpumask", "00ff", "workqueues", "warn", "echo 3f >"},
    {"/proc/700/task/701/status", "Cpus_allowed_list:\t6", "other_tasks", "warn", "taskset -apc 0-5,8-13"},
    {NODE1_PAGES "/free_hugepages", "28", "huge_pages", "warn", "echo 612 >"},
    {"/sys/kernel/mm/hugepages/hugepages-2048kB/resv_hugepages", "500", "huge_pages", "warn", "echo 628 >"},
    {"/proc/sys/vm/compact_unevictable_allowed", "1", "compaction", "warn", "echo 0 >"},
    {"/etc/default/irqbalance", "IRQBALANCE_BANNED_CPULIST=", "irqbalance", "warn", "CPULIST=6-7,14-15"},
    {"/etc/default/irqbalance", "IRQBALANCE_BANNED_CPULIST=0-15\nIRQBALANCE_BANNED_CPULIST=7", "irqbalance",
     "warn", "CPULIST=6-7,14-15"},
    {"/proc/850/status", "Name:\tXorg", "gpu_sharing", "fail", "another card"},
    {"/proc/850/status", "Name:\tnvidia-cuda-mps", "gpu_sharing", "fail", "stop MPS"},
    {"/sys/kernel/mm/transparent_hugepage/enabled", "[always] madvise never", "transparent_huge_pages",
     "warn", "echo madvise >"},
    {"/proc/sys/kernel/numa_balancing", "1", "numa_balancing", "warn", "echo 0 >"},
    {"/proc/meminfo", "SwapTotal: 4096 kB", "swap", "warn", "swapoff"},
    {"/proc/self/limits", "Max locked memory  65536  unlimited  bytes", "memlock", "warn",
     "memlock unlimited"},
    {"/sys/fs/cgroup/system.slice/cpu.max", "50000 100000", "cgroup_quota", "fail", "CPUQuota"},
    {NIC "/local_cpulist", "0-3,8-11", "nic_numa", "warn", "among 0-3,8-11"},
    {NIC "/current_link_width", "8", "nic_pcie", "warn", "lanes"},
    {GPU "/numa_node", "-1", "gpu_numa", "unknown", "slot"},
    {GPU "/current_link_speed", "2.5 GT/s PCIe", "gpu_pcie", "warn", "under load"},
    {"/proc/800/status", "Name:\tbash", "gpu_persistence", "warn", "nvidia-persistenced"},
    {"/proc/driver/nvidia/gpus/0000:ca:00.0/information", "Device Minor: 0", "gpu_persistence", "warn",
     "-pm 1"},
};

static void assert_found(const struct flaw *flaws_to_try, size_t count, const char *flags)
{
    for (const struct flaw *flaw = flaws_to_try; flaw < flaws_to_try + count; flaw++) {
        const char *file = text(HOST "%s", flaw->path),
                   *before = access(file, F_OK) ? "" : read_file(file, NULL);
        put(flaw->path, flaw->line);
        const json_t *checks = checks_with(flags);
        assert_string_equal(text_at(item(checks, flaw->check), "status"), flaw->status);
        assert_contains(text_at(item(checks, flaw->check), "fix"), flaw->in_fix);
        write_text(file, before);
    }
}

static void each_flaw_is_found_with_its_fix(void **state)
{
    make_tuned_server();
    assert_found(flaws, COUNT_OF(flaws), "");
    run_ok(CHECK " --strict");
}

static void isolation_and_sched_fifo_have_flaws_of_their_own(void **state)
{
    const struct flaw more[] = {
        {CPU_FOLDER "/isolated", "7,15", "isolcpus", "warn", "isolcpus=managed_irq,domain,6-7,14-15 "},
        {CPU_FOLDER "/isolated", "6-7", "smt_siblings", "warn", "nosmt"},
        {CPU_FOLDER "/isolated", "7,15", "kernel_threads", "fail", "'priority' at 0"},
        {CPU_FOLDER "/isolated", "6-7,14-15", "kernel_threads", "warn", "'priority' at 0"},
        {"/proc/sys/kernel/sched_rt_runtime_us", "950000", "rt_throttling", "warn", "echo -1 >"},
        {"/sys/kernel/debug/sched/fair_server/cpu6/runtime", "50000000", "fair_server", "warn", "echo 0 >"},
        {"/proc/self/limits", "Max realtime priority  9  99", "rtprio", "fail", "rtprio 10"},
    };
    make_tuned_server();
    put("/proc/1/task/1/status", "Cpus_allowed_list:\t0-15"); /* so that only isolcpus isolates */
    assert_found(more, COUNT_OF(more), "--priority 10");
}

static void what_is_in_order_is_not_held_against_the_host(void **state)
{
    make_tuned_server();
    put("/proc/version", "Linux version 4.19.0-27-rt-amd64 #1 SMP PREEMPT RT Debian");
    put("/proc/irq/0/smp_affinity", "ffff");
    put("/proc/irq/0/effective_affinity_list", "0");
    put(NODE1_PAGES "/free_hugepages", "28");
    put("/proc/900/status", "Name:\twarptrig\nHugetlbPages:\t  204800 kB");
    put("/etc/default/irqbalance", "IRQBALANCE_BANNED_CPULIST=1\nIRQBALANCE_BANNED_CPULIST='6-7,14-15'");
    put("/proc/860/status", "Name:\tXorg");
    put_link("/proc/860/fd/5", "../../../dev/nvidia0");
    run_ok(CHECK " --strict");
}

static void the_plan_has_a_core_for_each_loop_of_run(void **state)
{
    make_bare_host(2, 8, 1);
    put(GPU "/class", "0x030200");
    put(GPU "/vendor", "0x10de");
    write_text("four.ini", "[network]\nqueues = 4\n");
    const char *const cases[][2] = {
        {"", "14-15"},
        {"--mode stream", "13-15"},
        {"--input tel62", "13-15"},
        {"--path smart-nic", "15"},
        {"--settings four.ini", "11-15"},
        {"--backend cpu --workers 1", "13-15"},
        {"--backend cpu", "3-15"},
        {"--level l1 --set farm_workers=3", "12-15"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_t *report = parse_json(run(CHECK " --json %s", cases[i][0]).out);
        assert_string_equal(text_at(json_object_get(report, "plan"), "cores"), cases[i][1]);
    }
    assert_contains(run(CHECK " --cores 4-9").out, "judge on 4, transmit on 5, everything else on 0-3,10-15");
}

static void warnings_fail_only_when_strict(void **state)
{
    make_tuned_server();
    put("/proc/sys/kernel/numa_balancing", "1");
    assert_int_equal(run(CHECK).status, 0);
    assert_int_equal(run(CHECK " --strict").status, 1);
}

static void a_stock_laptop_fails_under_sched_fifo(void **state)
{
    make_laptop();
    assert_int_equal(run(CHECK " --priority 10").status, 1);
    const json_t *checks = checks_with("--priority 10 --tasks 2");
    assert_string_equal(names_with(checks, "fail"), "rt_throttling rtprio");
    assert_string_equal(names_with(checks, "pass"),
                        "clock_source tsc spare_core fair_server steal_time cgroup_quota");
    assert_contains(text_at(item(checks, "iommu"), "fix"), "intel_iommu=on");
    assert_string_equal(names_with(checks_with(""), "fail"), "");
}

static void capabilities_lift_the_limits_outside_a_user_namespace(void **state)
{
    make_laptop();
    put("/proc/self/status", "CapEff:\t0000000000804000");
    put("/proc/self/uid_map", "         0          0 4294967295");
    assert_contains(names_with(checks_with("--priority 10"), "pass"), "memlock rtprio");
    put("/proc/self/uid_map", "         0       1000          1");
    assert_contains(names_with(checks_with("--priority 10"), "fail"), "rtprio");
}

static void a_container_fails_for_its_cgroup(void **state)
{
    make_container();
    const json_t *checks = checks_with("--priority 10");
    assert_string_equal(names_with(checks, "fail"), "rt_throttling rtprio cgroup_quota");
    assert_contains(text_at(item(checks, "rtprio"), "found"), "cpu.rt_runtime_us is 0");
    assert_contains(names_with(checks, "unknown"), "irq_affinity");
}

static void what_cannot_be_read_is_unknown(void **state)
{
    run_ok("rm -rf " HOST);
    put(CPU_FOLDER "/online", "0-63");
    const char *report = run(CHECK " --tasks 2").out;
    assert_contains(report, "everything else on 0-61\n");
    assert_contains(report, "4 pass, 0 warn, 0 fail, 31 unknown\n");
}

static void the_users_cores_and_cards_are_judged(void **state)
{
    make_tuned_server();
    assert_string_equal(names_with(checks_with("--cores 0-15"), "fail"), "spare_core");
    assert_contains(text_at(item(checks_with("--cores 6,14"), "smt_siblings"), "found"), "6,14 are one");

    put_link(NIC "/driver", "../../drivers/ice");
    put_link("/sys/class/net/ens1f0/device", "../../../bus/pci/devices/0000:b1:00.0");
    const char *const spellings[] = {"ens1f0", "0000:b1:00.0", "b1:00.0", "00000000:B1:00.0"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        assert_contains(text_at(item(checks_with(text("--nic %s", spellings[i])), "vfio"), "fix"),
                        "--bind=vfio-pci 0000:b1:00.0");
}

static void bad_input_gets_one_message(void **state)
{
    make_laptop();
    const char *const cases[][2] = {
        {"--cores 8", "there is no core 8 here, only 0-7"},
        {"--cores 2..3", "'2..3' is not a list"},
        {"--nic eth9", "'eth9' is neither"},
        {"--gpu 0000:01:00.0", "'0000:01:00.0' is neither"},
        {"--sysroot nowhere", "nowhere: No such file"},
        {"--sysroot " HOST "/proc/version", "Not a directory"},
        {"--sysroot " HOST "/run", "online: no list of cores"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct process check = run(CHECK " %s", cases[i][0]);
        assert_int_equal(check.status, 1);
        assert_string_equal(check.out, "");
        assert_contains(check.err, cases[i][1]);
    }
}

static void this_host_is_judged_as_the_scheduler_treats_it(void **state)
{
    const json_t *checks =
        json_object_get(parse_json(run("warptrig rt check --priority 10 --json").out), "checks");
    assert_string_equal(text_at(item(checks, "rtprio"), "status"),
                        run("chrt --fifo 10 true").status ? "fail" : "pass");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tuned_server_passes_everything),
        cmocka_unit_test(each_flaw_is_found_with_its_fix),
        cmocka_unit_test(isolation_and_sched_fifo_have_flaws_of_their_own),
        cmocka_unit_test(what_is_in_order_is_not_held_against_the_host),
        cmocka_unit_test(the_plan_has_a_core_for_each_loop_of_run),
        cmocka_unit_test(warnings_fail_only_when_strict),
        cmocka_unit_test(a_stock_laptop_fails_under_sched_fifo),
        cmocka_unit_test(capabilities_lift_the_limits_outside_a_user_namespace),
        cmocka_unit_test(a_container_fails_for_its_cgroup),
        cmocka_unit_test(what_cannot_be_read_is_unknown),
        cmocka_unit_test(the_users_cores_and_cards_are_judged),
        cmocka_unit_test(bad_input_gets_one_message),
        cmocka_unit_test(this_host_is_judged_as_the_scheduler_treats_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "common/base/random.h"
#include "tests/rt-config/hosts.h"

#include <stdio.h>

static struct topology topology;

static cpu_set_t cores_of(const char *list)
{
    cpu_set_t cores;
    assert_true(cores_parse_list(&cores, list));
    return cores;
}

static struct rt_plan plan_around(cpu_set_t taken, unsigned wanted, const char *listed)
{
    struct host_settings host = {.priority = 10};
    snprintf(host.cores, sizeof(host.cores), "%s", listed);
    struct rt_plan plan;
    assert_int_equal(topology_plan(&topology, &plan, &host, wanted, taken), 0);
    return plan;
}

static void load(const char *near)
{
    assert_int_equal(topology_load(&topology, HOST, (const char *[]){near, NULL}), 0);
}

#define assert_cores(set, list) assert_string_equal(cores_list(set).text, list)

static void lists_and_masks_come_back_as_they_went(void **state)
{
    struct random random = {1};
    for (int round = 0; round < 200; round++) {
        cpu_set_t cores = {0}, back;
        unsigned count = random_below(&random, CPU_SETSIZE + 1), in_ten = random_below(&random, 11);
        for (unsigned core = 0; core < count; core++)
            if (random_below(&random, 10) < in_ten)
                CPU_SET(core, &cores);
        assert_true(cores_parse_list(&back, cores_list(cores).text) && CPU_EQUAL(&back, &cores));
        assert_true(cores_parse_mask(&back, cores_mask(cores).text) && CPU_EQUAL(&back, &cores));
    }
    assert_string_equal(cores_mask(cores_of("2-5, 8, 33")).text, "2,0000013c");
    const char *const garbled[] = {"a", "1-", "-1", "3-2", "1,,2", "1024", "1.5", "1-2-3", "(null)"};
    for (size_t i = 0; i < COUNT_OF(garbled); i++)
        assert_false(cores_parse_list(&(cpu_set_t){0}, garbled[i]));
}

static void isolated_cores_come_first_and_siblings_stay_idle(void **state)
{
    make_tuned_server();
    put(CPU_FOLDER "/isolated", "2,5,10,13");
    put(CPU_FOLDER "/nohz_full", "2,5,10,13");
    load(NULL);
    struct rt_plan plan = plan_around(cores_of(""), 2, "");
    assert_cores(rt_plan_cores(&plan), "2,5");
    assert_cores(plan.housekeeping, "0-1,3-4,6-9,11-12,14-15");
    assert_int_equal(plan.priority, 10);
}

static void assert_plans_on(const char *cores)
{
    load(NULL);
    struct rt_plan plan = plan_around(cores_of(""), 2, "");
    assert_cores(rt_plan_cores(&plan), cores);
}

static void a_cpuset_partition_isolates(void **state)
{
    make_bare_host(1, 8, 1);
    put("/proc/self/cgroup", "0::/daq.slice/warptrig.service");
    put(CGROUP_FOLDER "/daq.slice/cpuset.cpus.effective", "2-3");
    put(CGROUP_FOLDER "/daq.slice/cpuset.cpus.partition", "isolated invalid (Cpu list not exclusive)");
    assert_plans_on("6-7");
    put(CGROUP_FOLDER "/daq.slice/cpuset.cpus.partition", "isolated");
    assert_plans_on("2-3");

    make_bare_host(1, 8, 1);
    put(CGROUP_FOLDER "/cpuset.cpus.isolated", "3-4");
    assert_plans_on("3-4");
}

static void tickless_cores_that_init_lacks_are_isolated(void **state)
{
    make_bare_host(1, 8, 1);
    put(CPU_FOLDER "/nohz_full", "2-3");
    put("/proc/1/task/1/status", "Cpus_allowed_list:\t0-7");
    assert_plans_on("6-7");
    put("/proc/1/task/1/status", "Cpus_allowed_list:\t0-1,5-7");
    assert_plans_on("2-3");
    assert_cores(topology.isolated, "2-3");
}

static void cores_are_next_to_the_devices(void **state)
{
    make_bare_host(2, 4, 2);
    put(NIC "/local_cpulist", "0-3,8-11");
    load("0000:b1:00.0");
    struct rt_plan plan = plan_around(cores_of(""), 3, "");
    assert_cores(rt_plan_cores(&plan), "1-3");
    assert_int_equal(plan.node, 0);
    assert_int_equal(plan_around(cores_of(""), 1, "5").node, 1);
}

static void on_two_cores_only_the_first_process_has_fifo(void **state)
{
    make_bare_host(1, 2, 1);
    load(NULL);
    struct rt_plan first = plan_around(cores_of(""), 2, ""), second = plan_around(cores_of("1"), 2, "");
    struct rt_plan third = plan_around(cores_of("0-1"), 2, ""), greedy = plan_around(cores_of(""), 2, "0-1");
    assert_cores(rt_plan_cores(&first), "1");
    assert_true(first.priority && !first.yields);
    assert_cores(rt_plan_cores(&second), "0");
    assert_true(!second.priority && second.crowded && !second.yields);
    assert_cores(rt_plan_cores(&third), "0");
    assert_true(!third.priority && third.yields);
    assert_true(greedy.core_count == 2 && !greedy.priority);
}

static void processes_keep_apart_and_leave_a_core_without_fifo(void **state)
{
    struct random random = {2};
    for (int shape = 0; shape < 12; shape++) {
        make_bare_host(1 + shape % 2, 1 + shape / 4, 1 + shape / 2 % 2);
        load(NULL);
        for (int round = 0; round < 20; round++) {
            cpu_set_t taken = {0}, fifo = {0};
            for (int process = 0; process < 5; process++) {
                struct rt_plan plan = plan_around(taken, 1 + random_below(&random, 4), "");
                cpu_set_t own = rt_plan_cores(&plan);
                assert_int_equal(cores_overlap(own, taken), CPU_EQUAL(&taken, &topology.online));
                assert_false(cores_overlap(own, fifo));
                taken = cores_or(taken, own);
                fifo = plan.priority ? cores_or(fifo, own) : fifo;
                assert_true(cores_count(fifo) < cores_count(topology.online));
                assert_true(cores_count(plan.housekeeping) && !cores_overlap(plan.housekeeping, fifo));
            }
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lists_and_masks_come_back_as_they_went),
        cmocka_unit_test(isolated_cores_come_first_and_siblings_stay_idle),
        cmocka_unit_test(a_cpuset_partition_isolates),
        cmocka_unit_test(tickless_cores_that_init_lacks_are_isolated),
        cmocka_unit_test(cores_are_next_to_the_devices),
        cmocka_unit_test(on_two_cores_only_the_first_process_has_fifo),
        cmocka_unit_test(processes_keep_apart_and_leave_a_core_without_fifo),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

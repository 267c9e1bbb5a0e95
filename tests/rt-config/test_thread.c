/* The real threads, on this host. */
#include "common/base/clock.h"
#include "common/base/error.h"
#include "rt-config/thread.h"
#include "rt-config/topology.h"
#include "tests/support/support.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static bool note_thread(void *state)
{
    atomic_int *thread = state;
    if (!*thread)
        *thread = gettid();
    return false;
}

static pid_t await_poll(atomic_int *thread)
{
    while (!*thread)
        clock_sleep_ns(NS_PER_S / 1000);
    return *thread;
}

static struct rt_plan plan_for(unsigned wanted, unsigned priority)
{
    struct rt_plan plan;
    assert_int_equal(rt_plan(&plan, &(struct host_settings){.priority = priority}, wanted, NULL), 0);
    return plan;
}

static char *allowed_line(cpu_set_t cores)
{
    return text("Cpus_allowed_list:\t%s\n", cores_list(cores).text);
}

static void live_threads_have_the_planned_core_and_policy(void **state)
{
    struct rt_plan plan = plan_for(1, 7);
    if (plan.crowded)
        skip_because("no core would be left beside a SCHED_FIFO thread");
    if (run("chrt --fifo 7 true").status)
        skip_because("this host refuses SCHED_FIFO");
    cpu_set_t polled = rt_plan_cores(&plan);
    assert_int_equal(sched_setaffinity(0, sizeof(polled), &polled), 0); /* as DPDK might */

    atomic_int thread = 0;
    struct rt_crew *crew;
    assert_int_equal(rt_start(&crew, &plan, &(struct rt_task){"rx0", note_thread, &thread}, 1), 0);
    char *status = read_file(text("/proc/self/task/%d/status", await_poll(&thread)), NULL);
    char *stat = read_file(text("/proc/self/task/%d/stat", thread), NULL);
    char *own_status = read_file("/proc/thread-self/status", NULL);
    struct rt_threads report;
    rt_stop(crew, &report);

    assert_contains(status, "Name:\trx0\n");
    assert_contains(status, allowed_line(polled));
    assert_contains(own_status, allowed_line(plan.housekeeping));
    assert_false(cores_overlap(polled, plan.housekeeping));
    for (int field = 1; field < 40; field++) /* proc(5): 40 is the priority, 41 the policy */
        strsep(&stat, " ");
    assert_int_equal(strtol(stat, &stat, 10), 7);
    assert_int_equal(strtol(stat, NULL, 10), SCHED_FIFO);
    assert_true(report.thread[0].is_fifo);
    assert_int_equal(report.thread[0].core, plan.core[0]);
}

static void tasks_take_turns_on_one_core(void **state)
{
    struct rt_plan plan = plan_for(1, 0);
    atomic_int thread[2] = {0};
    struct rt_task tasks[] = {{"rx0", note_thread, &thread[0]}, {"tx", note_thread, &thread[1]}};
    struct rt_crew *crew;
    assert_int_equal(rt_start(&crew, &plan, tasks, 2), 0);
    assert_int_equal(await_poll(&thread[0]), await_poll(&thread[1]));
    struct rt_threads report;
    rt_stop(crew, &report);
    assert_int_equal(report.count, 1);
    assert_string_equal(report.thread[0].tasks, "rx0+tx");
    assert_false(report.thread[0].is_fifo);
}

static void by_default_the_kernels_threads_may_run(void **state)
{
    json_t *core = json_array_get(
        json_object_get(parse_json(run("taskset -c 0-1023 warptrig rt jitter --seconds 0.01 --json").out),
                        "cores"),
        0);
    assert_string_equal(text_at(core, "policy"), "other");

    struct rt_plan plan = plan_for(1, 0);
    atomic_int thread = 0;
    struct rt_crew *crew;
    assert_int_equal(rt_start(&crew, &plan, &(struct rt_task){"rx0", note_thread, &thread}, 1), 0);
    int nice = getpriority(PRIO_PROCESS, await_poll(&thread));
    struct rt_threads report;
    rt_stop(crew, &report);
    assert_int_equal(report.thread[0].nice, nice);
    assert_int_equal(nice, plan.crowded ? getpriority(PRIO_PROCESS, 0)
                                        : strtol(run("nice -n -40 nice").out, NULL, 10));
}

static void the_notice_names_the_threads_that_lack_sched_fifo(void **state)
{
    int core = sched_getcpu(); /* the only one, so that none is left */
    struct process trigger =
        start("exec taskset -c %d warptrig run --port memif:t%d --backend cpu --priority 10 --cores %d", core,
              getpid(), core);
    await_message(&trigger, "ready on");
    kill(trigger.pid, SIGINT);
    finish(&trigger);
    assert_contains(trigger.err, "warptrig: rx0+find+tx: going on without SCHED_FIFO");
    assert_contains(trigger.err, text("rx0+find+tx on core %d (normal, nice ", core));
}

static void a_second_process_plans_around_the_first(void **state)
{
    struct rt_plan first = plan_for(1, 10);
    if (first.crowded)
        skip_because("this host has no two free cores");
    /* With every core in its affinity, so that only the claim keeps it away. */
    json_t *second =
        parse_json(run("taskset -c 0-1023 warptrig rt jitter --seconds 0.01 --tasks 1 --json").out);
    cpu_set_t polled = rt_plan_cores(&first);
    assert_false(
        CPU_ISSET((int)json_at(json_array_get(json_object_get(second, "cores"), 0), "core"), &polled));
}

static void *wait_for_lock(void *lock)
{
    pthread_mutex_lock(lock);
    pthread_mutex_unlock(lock);
    return NULL;
}

static void planning_moves_threads_that_exist_already(void **state)
{
    pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    pthread_t helper;
    assert_int_equal(pthread_create(&helper, NULL, wait_for_lock, &lock), 0);
    cpu_set_t affinity;
    memset(&affinity, 0xff, sizeof(affinity));
    assert_int_equal(pthread_setaffinity_np(helper, sizeof(affinity), &affinity), 0);
    struct rt_plan plan = plan_for(1, 0);
    pthread_getaffinity_np(helper, sizeof(affinity), &affinity);
    pthread_mutex_unlock(&lock);
    pthread_join(helper, NULL);
    assert_true(CPU_EQUAL(&affinity, &plan.housekeeping));
}

enum residence { RESIDENT, ABSENT, LOCK_GRANTED };

static enum residence residence_without_locking(void)
{
    unsigned char resident[512];
    size_t bytes = sizeof(resident) * getpagesize();
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){0, 0});
    if ((!geteuid() && setuid(65534)) || memory_make_resident())
        return LOCK_GRANTED;
    return mincore(memory, bytes, resident) || memchr(resident, 0, sizeof(resident)) ? ABSENT : RESIDENT;
}

static void memory_is_faulted_in_where_it_cannot_be_locked(void **state)
{
    pid_t child = fork();
    if (!child)
        _exit(residence_without_locking());
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    if (WEXITSTATUS(status) == LOCK_GRANTED)
        skip_because("mlockall() cannot be made to fail, as under a sanitizer");
    assert_int_equal(status, RESIDENT);
}

static void a_thread_that_cannot_start_is_an_error(void **state)
{
    struct rt_plan plan = plan_for(1, 0);
    plan.core[plan.core_count++] = CPU_SETSIZE - 1;
    atomic_int thread = 0;
    struct rt_task tasks[] = {{"rx0", note_thread, &thread}, {"tx", note_thread, &thread}};
    struct rt_crew *crew;
    assert_int_equal(rt_start(&crew, &plan, tasks, 2), -EINVAL);
    assert_contains(error_message(), "starting tx on core 1023");
    assert_int_equal(thread, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(live_threads_have_the_planned_core_and_policy),
        cmocka_unit_test(tasks_take_turns_on_one_core),
        cmocka_unit_test(by_default_the_kernels_threads_may_run),
        cmocka_unit_test(the_notice_names_the_threads_that_lack_sched_fifo),
        cmocka_unit_test(a_second_process_plans_around_the_first),
        cmocka_unit_test(planning_moves_threads_that_exist_already),
        cmocka_unit_test(memory_is_faulted_in_where_it_cannot_be_locked),
        cmocka_unit_test(a_thread_that_cannot_start_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "rt-config/thread.h"

#include "common/base/error.h"
#include "rt-config/sysroot.h"

#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

struct member {
    alignas(CACHE_LINE_BYTES) atomic_bool has_polled;
    struct rt_crew *crew;
    pthread_t thread;
    const struct rt_task *tasks;
    size_t task_count;
    struct rt_thread report; /* but for the names, written by the thread and read once it is joined */
};

struct rt_crew {
    atomic_bool stopping;
    bool yields, crowded;
    int wake_latency; /* /dev/cpu_dma_latency, or -1 */
    sem_t go;
    struct rt_task tasks[RT_TASKS_MAX];
    size_t count;
    struct member member[RT_TASKS_MAX];
};

static void poll_until_stopped(struct member *member)
{
    const struct rt_task *first = member->tasks, *end = first + member->task_count;
    const atomic_bool *stopping = &member->crew->stopping;
    const bool yields = member->crew->yields;
    /* Relaxed, as the join publishes the results. */
    while (!atomic_load_explicit(stopping, memory_order_relaxed)) {
        bool worked = false;
        for (const struct rt_task *task = first; task < end; task++)
            worked |= task->poll(task->state);
        if (!atomic_load_explicit(&member->has_polled, memory_order_relaxed))
            member->has_polled = true;
        if (yields && !worked)
            sched_yield();
    }
}

static void *member_main(void *state)
{
    struct member *member = state;
    while (sem_wait(&member->crew->go))
        continue;
    if (!member->crew->crowded)
        setpriority(PRIO_PROCESS, gettid(), PRIO_MIN);
    struct rusage before, after;
    getrusage(RUSAGE_THREAD, &before);
    poll_until_stopped(member);
    getrusage(RUSAGE_THREAD, &after);
    struct rt_thread *report = &member->report;
    report->core = sched_getcpu();
    report->is_fifo = sched_getscheduler(0) == SCHED_FIFO;
    report->nice = getpriority(PRIO_PROCESS, gettid());
    report->page_faults = after.ru_minflt + after.ru_majflt - before.ru_minflt - before.ru_majflt;
    report->involuntary_switches = after.ru_nivcsw - before.ru_nivcsw;
    return NULL;
}

/* The thread waits for `go`. Signals are left to the other threads. */
static int add_member(struct rt_crew *crew, unsigned core, size_t first_task, size_t end_task)
{
    struct member *member = &crew->member[crew->count];
    *member =
        (struct member){.crew = crew, .tasks = crew->tasks + first_task, .task_count = end_task - first_task};
    for (size_t i = 0, length = 0; i < member->task_count; i++)
        length += sprintf(member->report.tasks + length, "%s%.12s", i ? "+" : "", member->tasks[i].name);

    cpu_set_t affinity = cores_only(core);
    sigset_t signals;
    sigfillset(&signals);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setaffinity_np(&attributes, sizeof(affinity), &affinity);
    pthread_attr_setsigmask_np(&attributes, &signals);
    int code = pthread_create(&member->thread, &attributes, member_main, member);
    pthread_attr_destroy(&attributes);
    if (code)
        return FAIL(code, "starting %s on core %u: %s", member->report.tasks, core, strerror(code));
    crew->count++;
    pthread_setname_np(member->thread, PATH("%.15s", member->report.tasks));
    return 0;
}

/* Keeps every core out of sleep states for as long as the file stays open. */
static int hold_wake_latency(void)
{
    const int32_t latency_us = 0;
    int file = open("/dev/cpu_dma_latency", O_WRONLY | O_CLOEXEC);
    if (file >= 0 && write(file, &latency_us, sizeof(latency_us)) < 0) {
        close(file);
        return -1;
    }
    return file;
}

static bool set_priority(const struct rt_crew *crew, unsigned priority)
{
    struct sched_param parameter = {.sched_priority = priority};
    for (size_t i = 0; priority && i < crew->count; i++)
        if (pthread_setschedparam(crew->member[i].thread, SCHED_FIFO, &parameter))
            return false;
    return true;
}

static atomic_bool *shared_notice;

void rt_share_notice(atomic_bool *given)
{
    shared_notice = given;
}

static void enter_real_time(struct rt_crew *crew, const struct rt_plan *plan)
{
    const char *fifo = "";
    if (plan->denied_fifo)
        fifo = ", SCHED_FIFO (no core would be left for anything else)";
    else if (!set_priority(crew, plan->priority))
        fifo = ", SCHED_FIFO (not permitted)";
    const char *memory = memory_make_resident() ? "" : ", locked memory";
    crew->wake_latency = hold_wake_latency();
    struct path missing =
        path_of("%s%s%s", fifo, memory, crew->wake_latency < 0 ? ", /dev/cpu_dma_latency" : "");
    if (!missing.text[0] || (shared_notice && atomic_exchange(shared_notice, true)))
        return;
    struct path names = {""};
    for (size_t i = 0; i < crew->count; i++)
        names = path_of("%s%s%s", names.text, i ? ", " : "", crew->member[i].report.tasks);
    fprintf(stderr, "warptrig: %s: going on without %s; see 'warptrig rt check'\n", names.text,
            missing.text + strlen(", "));
}

int rt_start(struct rt_crew **started, const struct rt_plan *plan, const struct rt_task *tasks, size_t count)
{
    assert(count <= RT_TASKS_MAX && plan->core_count);
    struct rt_crew *crew = allocate(1, sizeof(*crew));
    crew->yields = plan->yields;
    crew->crowded = plan->crowded;
    crew->wake_latency = -1;
    sem_init(&crew->go, false, 0);
    memcpy(crew->tasks, tasks, count * sizeof(*tasks));
    plan_move_threads(plan); /* again, since DPDK pins the thread that starts it */

    int status = 0;
    size_t threads = MIN(count, plan->core_count);
    for (size_t i = 0; i < threads && !status; i++)
        status = add_member(crew, plan->core[i], i * count / threads, (i + 1) * count / threads);
    if (status)
        crew->stopping = true;
    else
        enter_real_time(crew, plan);
    for (size_t i = 0; i < crew->count; i++)
        sem_post(&crew->go);
    if (status)
        rt_stop(crew, NULL);
    *started = status ? NULL : crew;
    return status;
}

bool rt_has_polled(struct rt_crew *crew)
{
    for (size_t i = 0; i < crew->count; i++)
        if (!crew->member[i].has_polled)
            return false;
    for (size_t i = 0; i < crew->count; i++)
        crew->member[i].has_polled = false;
    return true;
}

void rt_stop(struct rt_crew *crew, struct rt_threads *threads)
{
    crew->stopping = true;
    for (size_t i = 0; i < crew->count; i++) {
        pthread_join(crew->member[i].thread, NULL);
        if (threads)
            threads->thread[i] = crew->member[i].report;
    }
    if (threads)
        threads->count = crew->count;
    if (crew->wake_latency >= 0)
        close(crew->wake_latency);
    munlockall();
    sem_destroy(&crew->go);
    free(crew);
}

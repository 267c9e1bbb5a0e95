#include "trigger/l0/helpers.h"

#include "common/base/error.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* A helper with no work stays awake for about as long as a nap would last. */
enum { YIELDS_BEFORE_A_NAP = 200, NAP_NS = 100000 };

struct shared_task {
    alignas(CACHE_LINE_BYTES) atomic_bool is_taken;
    struct pipe_task task;
};

struct helpers {
    unsigned task_count, thread_count;
    pthread_t *threads;
    atomic_uint threads_begun;
    atomic_bool is_stopping;
    alignas(CACHE_LINE_BYTES) unsigned turn; /* the caller's */
    struct shared_task shared[];
};

/* Each thread begins at another task, and at the next one each time, so that all advance together. */
static bool poll_any(struct helpers *helpers, unsigned first)
{
    for (unsigned i = 0; i < helpers->task_count; i++) {
        struct shared_task *shared = &helpers->shared[(first + i) % helpers->task_count];
        if (atomic_load_explicit(&shared->is_taken, memory_order_relaxed) ||
            atomic_exchange_explicit(&shared->is_taken, true, memory_order_acquire))
            continue;
        bool worked = shared->task.poll(shared->task.state);
        atomic_store_explicit(&shared->is_taken, false, memory_order_release);
        if (worked)
            return true;
    }
    return false;
}

static void *help(void *state)
{
    struct helpers *helpers = state;
    unsigned first = ++helpers->threads_begun;
    for (unsigned idle = 0; !helpers->is_stopping;) {
        idle = poll_any(helpers, first++) ? 0 : MIN(idle + 1, YIELDS_BEFORE_A_NAP);
        if (idle == YIELDS_BEFORE_A_NAP)
            clock_sleep_ns(NAP_NS);
        else if (idle)
            sched_yield();
    }
    return NULL;
}

int helpers_start(struct helpers **started, struct pipe *pipe, unsigned queues, unsigned tasks_a_queue,
                  unsigned threads)
{
    unsigned count = queues * tasks_a_queue;
    struct helpers *helpers = *started = allocate(1, sizeof(*helpers) + count * sizeof(struct shared_task));
    helpers->task_count = count;
    for (unsigned i = 0; i < count; i++)
        helpers->shared[i].task = pipe_task(pipe, i % queues, i / queues);
    helpers->threads = allocate(threads, sizeof(pthread_t));
    for (; helpers->thread_count < threads; helpers->thread_count++) {
        int code = pthread_create(&helpers->threads[helpers->thread_count], NULL, help, helpers);
        if (code)
            return FAIL(code, "starting a finder's thread: %s", strerror(code));
    }
    return 0;
}

void helpers_stop(struct helpers *helpers)
{
    if (!helpers)
        return;
    helpers->is_stopping = true;
    for (unsigned i = 0; i < helpers->thread_count; i++)
        pthread_join(helpers->threads[i], NULL);
    free(helpers->threads);
    free(helpers);
}

void helpers_join_in(struct helpers *helpers)
{
    if (!poll_any(helpers, helpers->turn++) && helpers->thread_count)
        sched_yield(); /* the awaited task's thread may need this core */
}

/* Works through a series of jobs, such as batches, on several threads, and finishes them in order. Jobs count
 * from 0. One thread, the owner, adds and awaits them. */
#pragma once

#include "common/base/base.h"

#include <pthread.h>

enum { BATCH_THREADS_MAX = 256, BATCH_JOBS_MAX = 2 * BATCH_THREADS_MAX };

struct batch_threads {
    /* The owner sets these, and zeroes the rest, which on Linux initialises the lock and the conditions. The
     * functions give 0, or -errno with a message. */
    int (*work)(void *state, uint64_t job);   /* for many jobs at once */
    int (*finish)(void *state, uint64_t job); /* then for one at a time, in order; may be NULL */
    void *state;
    unsigned threads_max; /* besides the owner's; they start as they are needed */
    bool owner_works;     /* while it waits; it always does if no thread could start */

    pthread_mutex_t lock;
    pthread_cond_t job_added, job_finished;
    uint64_t added, begun, finished;
    bool worked[BATCH_JOBS_MAX]; /* and waiting to be finished */
    uint64_t failed_job;         /* the earliest, so that what is reported does not depend on timing */
    int status;
    char message[1024]; /* an error's message belongs to its thread */
    bool closing;
    unsigned thread_count;
    pthread_t thread[BATCH_THREADS_MAX];
};

/* Waits for the jobs that have begun, and drops the others. */
void batch_threads_close(struct batch_threads *threads);

/* Adds the next job; at most BATCH_JOBS_MAX may be unfinished. After the last for now the owner would only
 * wait, so it does the jobs that have not begun itself, which spares waking a thread. */
void batch_threads_add(struct batch_threads *threads, bool is_last);

/* Waits until the first `count` jobs are over. Fails as the earliest of them that failed; no later job is
 * finished. */
int batch_threads_await(struct batch_threads *threads, uint64_t count);

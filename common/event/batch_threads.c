#include "common/event/batch_threads.h"

#include "common/base/error.h"

#include <stdio.h>

/* The caller holds the lock, which is let go during the step. */
static void run_step(struct batch_threads *threads, int (*step)(void *, uint64_t), uint64_t job)
{
    if (!step || (threads->status && job >= threads->failed_job))
        return;
    pthread_mutex_unlock(&threads->lock);
    int status = step(threads->state, job);
    pthread_mutex_lock(&threads->lock);
    if (status && (!threads->status || job < threads->failed_job)) {
        threads->failed_job = job;
        threads->status = status;
        snprintf(threads->message, sizeof(threads->message), "%s", error_message());
    }
}

/* No thread waits for its turn to finish: whoever finds the oldest job worked finishes it, and those ready
 * behind it. */
static void run_job(struct batch_threads *threads)
{
    uint64_t job = threads->begun++;
    run_step(threads, threads->work, job);
    threads->worked[job % BATCH_JOBS_MAX] = true;
    while (threads->worked[threads->finished % BATCH_JOBS_MAX]) {
        threads->worked[threads->finished % BATCH_JOBS_MAX] =
            false; /* keeps other threads out of this loop */
        run_step(threads, threads->finish, threads->finished);
        threads->finished++;
        pthread_cond_signal(&threads->job_finished);
    }
}

static void *run_jobs(void *state)
{
    struct batch_threads *threads = state;
    pthread_mutex_lock(&threads->lock);
    while (!threads->closing)
        if (threads->begun < threads->added)
            run_job(threads);
        else
            pthread_cond_wait(&threads->job_added, &threads->lock);
    pthread_mutex_unlock(&threads->lock);
    return NULL;
}

void batch_threads_add(struct batch_threads *threads, bool is_last)
{
    pthread_mutex_lock(&threads->lock);
    uint64_t unfinished = ++threads->added - threads->finished;
    while (is_last && threads->begun < threads->added)
        run_job(threads);
    pthread_mutex_unlock(&threads->lock);
    if (is_last)
        return;
    pthread_cond_signal(&threads->job_added);
    if (threads->thread_count < MIN(unfinished, threads->threads_max))
        threads->thread_count +=
            !pthread_create(&threads->thread[threads->thread_count], NULL, run_jobs, threads);
}

int batch_threads_await(struct batch_threads *threads, uint64_t count)
{
    pthread_mutex_lock(&threads->lock);
    while (threads->finished < count)
        if (threads->begun < threads->added && (threads->owner_works || !threads->thread_count))
            run_job(threads);
        else
            pthread_cond_wait(&threads->job_finished, &threads->lock);
    int status =
        threads->status && threads->failed_job < count ? FAIL(-threads->status, "%s", threads->message) : 0;
    pthread_mutex_unlock(&threads->lock);
    return status;
}

void batch_threads_close(struct batch_threads *threads)
{
    pthread_mutex_lock(&threads->lock);
    threads->closing = true;
    pthread_mutex_unlock(&threads->lock);
    pthread_cond_broadcast(&threads->job_added);
    while (threads->thread_count)
        pthread_join(threads->thread[--threads->thread_count], NULL);
}

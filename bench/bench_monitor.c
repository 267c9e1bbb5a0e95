/* What the monitor costs the data path: the demo without it, and with it while a client polls. */
#include "bench/http_client.h"
#include "bench/trial.h"
#include "common/base/clock.h"
#include "trigger/monitor/server.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A tail differs from run to run, so runs without and with the monitor alternate, and medians are compared.
 */
enum { ROUNDS = 3 };

/* As often as five open pages would ask for the state. Each poll fetches the metrics too. */
enum { POLLS_A_SECOND = 10 };

/* The CPU back end runs far below speed 1, so its spills get fewer events. */
enum { CPU_EVENTS_DIVISOR = 25 };

struct poller {
    uint16_t port;
    atomic_bool stopping;
    unsigned answers;
};

static void *keep_polling(void *state)
{
    static const char *const paths[] = {"/state.json", "/metrics"};
    struct poller *poller = state;
    for (; !poller->stopping; clock_sleep_ns(NS_PER_S / POLLS_A_SECOND))
        for (size_t i = 0; i < COUNT_OF(paths); i++) {
            char *body;
            poller->answers +=
                client_ask(&(struct request){.port = poller->port, .path = paths[i]}, &body) == 200;
            free(body);
        }
    return NULL;
}

static int run_polled(const struct bench *bench, struct trial *trial, uint16_t port, json_t *rows)
{
    struct poller poller = {.port = port};
    pthread_t thread;
    int code = pthread_create(&thread, NULL, keep_polling, &poller);
    if (code)
        return FAIL(code, "starting the client: %s", strerror(code));
    int status = trial_run(bench, trial, rows);
    poller.stopping = true;
    pthread_join(thread, NULL);
    if (status)
        return status;
    json_object_set_new(trial->row, "client_answers", json_integer(poller.answers));
    return poller.answers ? 0 : FAIL(EIO, "the monitor never answered its client");
}

static double median_of_three(const double *values)
{
    static_assert(ROUNDS == 3, "see the name");
    return fmax(fmin(values[0], values[1]), fmin(fmax(values[0], values[1]), values[2]));
}

static int run_rounds(const struct bench *bench, uint16_t port, json_t *results)
{
    bool uses_gpu;
    int status = trial_uses_gpu(bench, &uses_gpu);
    char events[32] = "";
    if (!uses_gpu)
        snprintf(events, sizeof(events), " --events %ju", (uintmax_t)bench->events / CPU_EVENTS_DIVISOR);
    struct trial without = {.name = "without"}, polled = {.name = "polled"};
    snprintf(without.flags, sizeof(without.flags), "--spills %ju%s", (uintmax_t)bench->spills, events);
    snprintf(polled.flags, sizeof(polled.flags), "%.100s --monitor --monitor-ip 127.0.0.1 --monitor-port %u",
             without.flags, port);

    json_t *rows = bench_add_rows(results, "monitor");
    struct trial trials[2 * ROUNDS];
    double without_tails_us[ROUNDS], polled_tails_us[ROUNDS];
    for (size_t round = 0; round < ROUNDS; round++) {
        if (status || (status = trial_run(bench, &without, rows)) ||
            (status = run_polled(bench, &polled, port, rows)))
            return status;
        trials[2 * round] = without;
        trials[2 * round + 1] = polled;
        without_tails_us[round] = without.p99_9_us;
        polled_tails_us[round] = polled.p99_9_us;
    }
    double without_us = median_of_three(without_tails_us), polled_us = median_of_three(polled_tails_us);
    json_object_set_new(results, "monitor_p99_9_us",
                        json_pack("{sf sf}", "without", without_us, "polled", polled_us));
    if (!bench->prints)
        return 0;
    printf("\nLatency on %s at speed %g, without the monitor and with a client polling it:\n",
           trials[0].device, trials[0].speed);
    trial_print(trials, COUNT_OF(trials));
    printf("Median p99.9: %.1f us without, %.1f us polled: %+.1f%%\n", without_us, polled_us,
           100 * (polled_us / without_us - 1));
    return 0;
}

/* Reserves a free port by binding it without listening: the kernel then gives it to no one else, and the demo
 * can still listen on it. */
int bench_monitor(const struct bench *bench, json_t *results)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int fd = server_bind(&address);
    if (fd < 0)
        return fd;
    int status = run_rounds(bench, ntohs(address.sin_port), results);
    close(fd);
    return status;
}

#include "bench/trial.h"

#include "bench/chain/account.h"
#include "gpu-pipe/backend/device.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Names the file descriptor to which the demo writes its struct chain_result. Both ends are one binary. */
#define RESULT_VARIABLE "WARPTRIG_TRIAL_FD"

#define IN_OWN_NAMESPACE                                                                               \
    "unshare --net sh -c 'ip link add boards type veth peer name trigger && ip link set boards up && " \
    "ip link set trigger up && exec \"$@\" --port trigger --sender-port boards' sh "

int trial_uses_gpu(const struct bench *bench, bool *uses_gpu)
{
    struct gpu_device device;
    enum backend backend = bench->settings->finder.backend;
    int status = gpu_choose_backend(&backend, &device, 0);
    *uses_gpu = backend == BACKEND_CUDA;
    return status;
}

bool trial_hand_back(const struct chain_result *result)
{
    const char *fd = getenv(RESULT_VARIABLE);
    if (!fd)
        return false;
    static struct chain_result copy;
    copy = *result;
    /* Its only pointers, which would mean nothing there. Trials use neither the card nor L1. */
    copy.trigger.card = NULL;
    copy.trigger.lines = (struct line_totals){0};
    return pwrite(atoi(fd), &copy, sizeof(copy), 0) == sizeof(copy);
}

/* Leaves the demo's last line as the error message, which says why if it gave no result. */
static int run_demo(const struct bench *bench, const struct trial *trial, int result_fd)
{
    FILE *settings = fdopen(memfd_create("settings", 0), "w");
    if (!settings)
        return error_from_errno("the demo's settings");
    settings_write(bench->settings, settings);
    fflush(settings);

    /* The user's text reaches the shell as a variable, and so stays text. */
    setenv("WARPTRIG_GEOMETRY", bench->settings->detector.geometry, true);
    char command[1024], line[2048];
    snprintf(command, sizeof(command),
             "export " RESULT_VARIABLE
             "=%d; exec %s/proc/%d/exe demo --same-spills --settings /proc/self/fd/%d "
             "${WARPTRIG_GEOMETRY:+--geometry \"$WARPTRIG_GEOMETRY\"} --seed %ju --set monitor=no %s 2>&1",
             result_fd, trial->through_kernel ? IN_OWN_NAMESPACE : "", getpid(), fileno(settings),
             (uintmax_t)bench->seed, trial->flags);
    FILE *output = popen(command, "re");
    fclose(settings); /* the demo has inherited it */
    if (!output)
        return error_from_errno("starting the demo");
    error_set("it ended without a word");
    while (fgets(line, sizeof(line), output))
        error_set("%.*s", (int)strcspn(line, "\n"), line);
    pclose(output);
    return 0;
}

static void keep_figures(struct trial *trial, const struct chain_result *result)
{
    const struct histogram *latency = &result->replay.latency;
    struct account account = account_of(result);
    snprintf(trial->device, sizeof(trial->device), "%s", result->trigger.device);
    trial->speed = result->speed;
    trial->rate_hz = account.rate_hz;
    trial->p50_us = histogram_percentile_ns(latency, 50) / 1e3;
    trial->p99_us = histogram_percentile_ns(latency, 99) / 1e3;
    trial->p99_9_us = histogram_percentile_ns(latency, 99.9) / 1e3;
    trial->max_us = latency->max_ns / 1e3;
    trial->loss = !result->trigger.ran ? "" : account.nothing_lost ? "none" : "SOME";
    trial->stages = result->stages;
}

int trial_run(const struct bench *bench, struct trial *trial, json_t *rows)
{
    static struct chain_result result;
    int result_fd = memfd_create("result", 0);
    if (result_fd < 0)
        return error_from_errno("the demo's result");
    int status = run_demo(bench, trial, result_fd);
    if (!status && pread(result_fd, &result, sizeof(result), 0) != sizeof(result))
        status = FAIL(ECHILD, "demo %s: %s", trial->flags, error_message());
    close(result_fd);
    if (status)
        return status;

    keep_figures(trial, &result);
    trial->row = account_json(&result);
    json_object_update_new(trial->row, json_pack("{ss ss}", "name", trial->name, "flags", trial->flags));
    json_array_append_new(rows, trial->row);
    return 0;
}

void trial_print(const struct trial *trials, size_t count)
{
    printf("%-10s %8s %8s %8s %8s %8s  %-5s %s\n", "", "MHz", "p50, us", "p99", "p99.9", "max", "loss",
           "flags of the demo");
    for (const struct trial *trial = trials; trial < trials + count; trial++)
        printf("%-10s %8.3f %8.1f %8.1f %8.1f %8.1f  %-5s %s\n", trial->name, trial->rate_hz / 1e6,
               trial->p50_us, trial->p99_us, trial->p99_9_us, trial->max_us, trial->loss, trial->flags);
}

#include "bench/trial.h"

#include "common/base/json.h"
#include "gpu-pipe/backend/device.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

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

/* The summary is the line of JSON. Without one, the last line is the demo's message. */
static int read_summary(const char *command, json_t **summary)
{
    FILE *output = popen(command, "re");
    if (!output)
        return error_from_errno("starting the demo");
    char *line = NULL;
    size_t room = 0;
    for (*summary = NULL; getline(&line, &room, output) > 0;)
        if (line[0] == '{' && !*summary)
            *summary = json_loads(line, 0, NULL);
        else
            error_set("%.*s", (int)strcspn(line, "\n"), line);
    free(line);
    pclose(output);
    return *summary ? 0 : -ECHILD;
}

int trial_run(const struct bench *bench, const struct trial *trial, json_t *rows, json_t **row)
{
    FILE *settings = fdopen(memfd_create("settings", 0), "w");
    if (!settings)
        return error_from_errno("the demo's settings");
    settings_write(bench->settings, settings);
    fflush(settings);

    /* The user's text reaches the shell as a variable, and so stays text. */
    setenv("WARPTRIG_GEOMETRY", bench->settings->detector.geometry, true);
    char command[1024];
    snprintf(command, sizeof(command),
             "exec %s/proc/%d/exe demo --json --settings /proc/self/fd/%d "
             "${WARPTRIG_GEOMETRY:+--geometry \"$WARPTRIG_GEOMETRY\"} --seed %ju --set monitor=no %s 2>&1",
             trial->through_kernel ? IN_OWN_NAMESPACE : "", getpid(), fileno(settings),
             (uintmax_t)bench->seed, trial->flags);
    error_set("it ended without a word");
    int status = read_summary(command, row);
    fclose(settings);
    if (status)
        return FAIL(-status, "demo %s: %s", trial->flags, error_message());
    json_object_update_new(*row, json_pack("{ss ss}", "name", trial->name, "flags", trial->flags));
    json_array_append_new(rows, *row);
    return 0;
}

double trial_latency_us(const json_t *row, const char *percentile)
{
    return number_at(json_object_get(row, "latency_us"), percentile);
}

void trial_print(const json_t *rows)
{
    printf("%-10s %8s %8s %8s %8s %8s  %-5s %s\n", "", "MHz", "p50, us", "p99", "p99.9", "max", "loss",
           "flags of the demo");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i), *whole = json_object_get(row, "nothing_lost");
        printf("%-10s %8.3f %8.1f %8.1f %8.1f %8.1f  %-5s %s\n", text_at(row, "name"),
               number_at(row, "rate_hz") / 1e6, trial_latency_us(row, "p50"), trial_latency_us(row, "p99"),
               trial_latency_us(row, "p99_9"), trial_latency_us(row, "max"),
               !whole                ? ""
               : json_is_true(whole) ? "none"
                                     : "SOME",
               text_at(row, "flags"));
    }
}

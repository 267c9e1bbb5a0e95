#include "trigger/needs.h"

#include "gpu-pipe/live/pipe.h"
#include "rt-config/topology.h"

static long queues_of(const struct trigger_shape *shape)
{
    return 1L << shape->settings->network.queues_log2;
}

/* The receivers, the transmitter and, for raw hits, the framer. The card receives the board stream itself. */
static long level0_fixed_tasks(const struct trigger_shape *shape)
{
    bool is_raw = settings_input(shape->settings) != INPUT_BOARDS;
    return (shape->with_card && !is_raw ? 0 : queues_of(shape)) + 1 + is_raw;
}

unsigned trigger_pipe_tasks(const struct trigger_shape *shape, long cores)
{
    long wanted = pipe_tasks_for(&shape->settings->trigger, shape->on_gpu, queues_of(shape));
    return MIN(wanted, MAX((cores - level0_fixed_tasks(shape)) / queues_of(shape), 1));
}

int trigger_count_tasks(unsigned *tasks, const struct trigger_shape *shape, const char *root)
{
    /* The cgroup's cores, and not the affinity's, which shrinks once `rt apply`'s plan has been isolated. */
    struct topology topology;
    int status = topology_load(&topology, root, NULL);
    if (status)
        return status;
    const struct settings *settings = shape->settings;
    long cores =
        settings->host.cores[0] ? RT_TASKS_MAX : cores_count(topology.allowed) - 1L - shape->cores_for_others;
    long queues = queues_of(shape), asked = settings->farm.farm_workers;
    long wanted = shape->level == LEVEL_L0
                      ? level0_fixed_tasks(shape) + queues * trigger_pipe_tasks(shape, cores)
                      : queues + (asked ? asked : MAX(cores - queues, 1));
    *tasks = MIN(wanted, RT_TASKS_MAX);
    return 0;
}

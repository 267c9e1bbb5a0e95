#include "dpdk-rx/meter.h"

#include <rte_cycles.h>

static bool poll_metered(void *state)
{
    struct meter *meter = state;
    uint64_t start = rte_rdtsc();
    bool worked = meter->task.poll(meter->task.state);
    if (worked)
        meter->cycles += rte_rdtsc() - start;
    return worked;
}

struct rt_task meter_task(struct meter *meter, struct rt_task task)
{
    meter->task = task;
    return (struct rt_task){task.name, poll_metered, meter};
}

#include "cli/rt_target.h"

#include "cli/senders.h"
#include "trigger/needs.h"

#include <stdlib.h>
#include <string.h>

const char *const target_setting_flags[] = {"input",  "backend", "mode",     "workers",
                                            "queues", "cores",   "priority", NULL};

int target_from(struct rt_target *target, const struct invocation *invocation)
{
    static char root[PATH_MAX];
    const struct target_options *options = invocation->options;
    const struct settings *settings = &invocation->settings;
    *target = (struct rt_target){"",
                                 &settings->host,
                                 options->tasks,
                                 &options->nic,
                                 options->gpu,
                                 settings->finder.backend == BACKEND_CPU,
                                 options->tasks};
    if (!options->sysroot[0])
        return 0;
    if (!realpath(PATH("%s/", options->sysroot), root))
        return error_from_errno(options->sysroot);
    target->root = strcmp(root, "/") ? root : "";
    return 0;
}

int target_settle(struct rt_target *target, struct rt_devices *devices, const char *cores_root,
                  const struct invocation *invocation)
{
    const struct target_options *options = invocation->options;
    const struct settings *settings = &invocation->settings;
    int status = rt_find_devices(devices, target);
    if (status || target->tasks)
        return status;
    /* A GPU on the bus is taken for usable: asking CUDA would disturb a running trigger, and the driver may
     * be yet to come. */
    bool may_use_gpu = devices->gpu_count && (target->root[0] || HAVE_CUDA);
    struct trigger_shape shape = {
        settings, options->level, settings->finder.backend == BACKEND_CUDA || may_use_gpu,
        options->path == PATH_SMART_NIC, cores_for_senders(settings, options->level, options->path)};
    status = trigger_count_tasks(&target->tasks, &shape, cores_root);
    target->cores = settings->host.cores[0] ? RT_TASKS_MAX : target->tasks; /* all that are listed */
    return status;
}

int target_audit(struct rt_report *report, const struct invocation *invocation)
{
    struct rt_target target;
    struct rt_devices devices;
    int status = target_from(&target, invocation);
    if (!status)
        status = target_settle(&target, &devices, target.root, invocation);
    return status ? status : rt_audit(report, &target);
}

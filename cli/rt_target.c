#include "cli/rt_target.h"

#include <stdlib.h>
#include <string.h>

const char *const target_setting_flags[] = {"cores", "priority", NULL};

int target_from(struct rt_target *target, const struct invocation *invocation)
{
    static char root[PATH_MAX];
    const struct target_options *options = invocation->options;
    const struct host_settings *host = &invocation->settings.host;
    unsigned tasks = options->tasks ? options->tasks : host->cores[0] ? RT_TASKS_MAX : 2;
    *target = (struct rt_target){"", host, tasks, &options->nic, options->gpu};
    if (!options->sysroot[0])
        return 0;
    if (!realpath(PATH("%s/", options->sysroot), root))
        return error_from_errno(options->sysroot);
    target->root = strcmp(root, "/") ? root : "";
    return 0;
}

int target_audit(struct rt_report *report, const struct invocation *invocation)
{
    struct rt_target target;
    int status = target_from(&target, invocation);
    return status ? status : rt_audit(report, &target);
}

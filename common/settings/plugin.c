#include "common/settings/plugin.h"

#include "common/base/error.h"

#include <dlfcn.h>
#include <string.h>

#define QUOTED(name) #name
#define SYMBOL(name) QUOTED(name)

static int choose_kernel(struct finder_settings *finder, const char *path)
{
    if (finder->backend == BACKEND_CUDA)
        return FAIL(EINVAL, "%s: a plugin's kernel runs on the CPU; for the GPU, build it in with -Dkernel",
                    path);
    if (strcmp(finder->finder, value_find(finder_settings_table, "finder")->initial) != 0 &&
        strcmp(finder->finder, FINDER_CUSTOM_NAME) != 0)
        return FAIL(EINVAL, "%s has a kernel, so the finder cannot be %s", path, finder->finder);
    finder->backend = BACKEND_CPU;
    snprintf(finder->finder, sizeof(finder->finder), FINDER_CUSTOM_NAME);
    return 0;
}

int plugin_load(struct settings *settings, const char *path)
{
    char file[2 + VALUE_TEXT_BYTES]; /* without a slash, the system's libraries would be searched */
    snprintf(file, sizeof(file), "%s%s", strchr(path, '/') ? "" : "./", path);
    void *plugin = dlopen(file, RTLD_NOW);
    if (!plugin)
        return FAIL(ENOEXEC, "%s", dlerror());

    settings->network.decode = dlsym(plugin, SYMBOL(warptrig_decode));
    const size_t *state_bytes = dlsym(plugin, SYMBOL(warptrig_state_bytes));
    settings->network.decoder_state_bytes = state_bytes ? *state_bytes : 0;
    settings->finder.kernel = dlsym(plugin, SYMBOL(warptrig_kernel));
    settings->finder.crowd_kernel = dlsym(plugin, SYMBOL(warptrig_crowd_kernel));
    if (settings->finder.crowd_kernel && !settings->finder.kernel)
        return FAIL(ENOEXEC, "%s: warptrig_crowd_kernel() needs a warptrig_kernel() for the small events",
                    path);
    if (!settings->network.decode && !settings->finder.kernel)
        return FAIL(ENOEXEC,
                    "%s: defines neither warptrig_decode() nor warptrig_kernel() as this version's "
                    "warptrig_plugin.h declares them",
                    path);
    if (settings->network.decode && settings->network.queues_log2)
        return FAIL(EINVAL, "%s: a plugin's packets need queues = 1", path);
    return settings->finder.kernel ? choose_kernel(&settings->finder, path) : 0;
}

#include "cli/reread.h"

#include "common/input/input.h"
#include "fpga-sim/settings/models.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* As they were at the start. */
static struct {
    const char *settings_path, *plugin_path; /* each may be NULL */
    struct stat plugin;
} known;

static int read_file_alone(struct settings *settings)
{
    settings_default(settings);
    if (known.settings_path && input_is_pipe(known.settings_path))
        return FAIL(ESPIPE, "%s is no regular file, so it cannot be read again", known.settings_path);
    return known.settings_path ? settings_read(settings, known.settings_path) : 0;
}

void reread_open(const struct invocation *invocation, struct reading_of_settings *first)
{
    const struct settings *settings = &invocation->settings;
    first->whole = *settings;
    known.settings_path = command_settings_path(invocation);
    read_file_alone(&first->file_alone); /* if this fails, so will each reload */

    Dl_info plugin;
    void *code =
        settings->network.decode ? (void *)settings->network.decode : (void *)settings->finder.kernel;
    if (code && dladdr(code, &plugin) && !stat(plugin.dli_fname, &known.plugin))
        known.plugin_path = plugin.dli_fname;
}

static int check_plugin(void)
{
    struct stat now;
    const struct stat *then = &known.plugin;
    if (!known.plugin_path ||
        (!stat(known.plugin_path, &now) && now.st_ino == then->st_ino && now.st_size == then->st_size &&
         !memcmp(&now.st_mtim, &then->st_mtim, sizeof(now.st_mtim))))
        return 0;
    return FAIL(EBUSY, "the plugin %s has changed, which needs a restart", known.plugin_path);
}

static int check_overridden(const struct reading_of_settings *last, const struct reading_of_settings *next)
{
    char *texts[] = {settings_text(&last->file_alone), settings_text(&next->file_alone),
                     settings_text(&next->whole)};
    int status = 0;
    for (char *before = texts[0], *now = texts[1], *used = texts[2]; before && now && used && !status;) {
        const char *line_before = strsep(&before, "\n"), *line = strsep(&now, "\n"),
                   *line_used = strsep(&used, "\n");
        if (strcmp(line, line_before) != 0 && strcmp(line, line_used) != 0)
            status = FAIL(EBUSY, "'%.*s' has changed in the file, but a flag overrides it",
                          (int)strcspn(line, " "), line);
    }
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        free(texts[i]);
    return status;
}

static int check_keys(const struct settings *last, const struct settings *next)
{
    static struct settings allowed;
    allowed = *last;
    allowed.menu = next->menu;
    allowed.physics = next->physics;
    memcpy(allowed.detector.geometry, next->detector.geometry, sizeof(allowed.detector.geometry));
    const char *key = settings_first_difference(&allowed, next);
    return key ? FAIL(EBUSY,
                      "'%s' needs a restart: only [menu], [physics] and the geometry can change in a run",
                      key)
               : 0;
}

int reread(const struct invocation *invocation, const struct reading_of_settings *last,
           struct reading_of_settings *next)
{
    int status = check_plugin();
    if (status || (status = read_file_alone(&next->file_alone)) ||
        (status = command_reread_settings(invocation, &next->whole)))
        return status;
    next->whole.straws.map = last->whole.straws.map;
    return (status = check_keys(&last->whole, &next->whole)) ? status : check_overridden(last, next);
}

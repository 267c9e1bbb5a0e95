#include "cli/reload.h"

#include "common/input/input.h"
#include "formats/csv/geometry_csv.h"
#include "fpga-sim/settings/models.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static atomic_bool wanted;

/* As they were at the start, or at the last reload that was applied. */
static struct {
    const char *settings_path, *plugin_path; /* each may be NULL */
    struct settings whole, file_alone;
    struct stat plugin;
} known;

static void want_reload(int signal_number)
{
    (void)signal_number;
    wanted = true;
}

static int read_file_alone(struct settings *settings)
{
    settings_default(settings);
    if (known.settings_path && input_is_pipe(known.settings_path))
        return FAIL(ESPIPE, "%s is no regular file, so it cannot be read again", known.settings_path);
    return known.settings_path ? settings_read(settings, known.settings_path) : 0;
}

void reload_listen(const struct invocation *invocation, const char *settings_path)
{
    const struct settings *settings = &invocation->settings;
    known.whole = *settings;
    known.settings_path = settings_path;
    read_file_alone(&known.file_alone); /* if this fails, so will each reload */

    Dl_info plugin;
    void *code =
        settings->network.decode ? (void *)settings->network.decode : (void *)settings->finder.kernel;
    if (code && dladdr(code, &plugin) && !stat(plugin.dli_fname, &known.plugin))
        known.plugin_path = plugin.dli_fname;
    signal(SIGHUP, want_reload);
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

static int check_geometry(const struct settings *settings, const struct geometry *in_force)
{
    static struct geometry now;
    const char *path = settings->detector.geometry;
    if (input_is_pipe(path))
        return 0;
    if (geometry_load(&now, path))
        return FAIL(EBUSY, "the geometry cannot be compared: %s", error_message());
    return settings_hash(settings, &now) == settings_hash(settings, in_force)
               ? 0
               : FAIL(EBUSY, "the geometry in %s has changed, which needs a restart", path);
}

static int check_overridden(const struct settings *file_alone, const struct settings *whole)
{
    char *texts[] = {settings_text(&known.file_alone), settings_text(file_alone), settings_text(whole)};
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

static int check_keys(const struct settings *next)
{
    static struct settings allowed;
    allowed = known.whole;
    allowed.menu = next->menu;
    allowed.physics = next->physics;
    const char *key = settings_first_difference(&allowed, next);
    return key ? FAIL(EBUSY, "'%s' needs a restart: only [menu] and [physics] can change in a run", key) : 0;
}

static bool changes_lines(const struct settings *next, enum menu_level level)
{
    for (int line = 0; line < MENU_LINES; line++)
        if (strcmp(next->menu.line[level][line].text, known.whole.menu.line[level][line].text) != 0)
            return true;
    return false;
}

static int offer(struct trigger *trigger, const struct invocation *invocation)
{
    static struct settings next, file_alone;
    if (trigger->config.record_path)
        return FAIL(EBUSY, "a recording is kept with one set of settings");
    int status = check_plugin();
    if (status || (status = read_file_alone(&file_alone)) ||
        (status = command_reread_settings(invocation, &next)))
        return status;
    next.straws.map = known.whole.straws.map;
    if ((status = check_keys(&next)) || (status = check_overridden(&file_alone, &next)) ||
        (status = check_geometry(&next, trigger->config.geometry)) ||
        (status = trigger_offer_settings(trigger, &next)))
        return status;

    /* One file may serve both levels, so the other's lines are no mistake. */
    bool is_level1 = trigger->steps->level == LEVEL_L1;
    const char *remark = !settings_first_difference(&known.whole, &next) ? ", but are the same as the old"
                         : !changes_lines(&next, is_level1 ? MENU_L0 : MENU_L2) ? ""
                         : is_level1 ? ", but for the bit lines, which are for --level l0"
                                     : ", but for the accept lines, which are for --level l1";
    fprintf(stderr, "warptrig: the new settings apply from the next spill%s\n", remark);
    known.whole = next;
    known.file_alone = file_alone;
    return 0;
}

void reload_if_wanted(struct trigger *trigger, const struct invocation *invocation)
{
    if (atomic_exchange(&wanted, false) && offer(trigger, invocation))
        fprintf(stderr, "warptrig: the settings stay as they were: %s\n", error_message());
}

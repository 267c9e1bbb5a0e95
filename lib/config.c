#include "common/base/error.h"
#include "common/settings/plugin.h"
#include "formats/csv/geometry_csv.h"
#include "fpga-sim/settings/models.h"
#include "lib/internal.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

struct warptrig_config {
    struct settings settings;
    char plugin[VALUE_TEXT_BYTES];
};

const char *warptrig_version(void)
{
    return WARPTRIG_VERSION;
}

const char *warptrig_error(void)
{
    return error_message();
}

/* The caller's locale may write numbers with a comma. Files and defaults do not. */
static locale_t enter_c_locale(void)
{
    return uselocale(newlocale(LC_ALL_MASK, "C", NULL));
}

static void leave_c_locale(locale_t callers)
{
    freelocale(uselocale(callers));
}

/* Of the defaults, for NULL. On the heap, as the caller's stack may be small. */
static struct warptrig_config *copy_of(const struct warptrig_config *original)
{
    struct warptrig_config *config = calloc(1, sizeof(*config));
    if (!config) {
        error_set("no room for a configuration");
    } else if (original) {
        *config = *original;
    } else {
        locale_t callers = enter_c_locale();
        settings_default(&config->settings);
        leave_c_locale(callers);
    }
    return config;
}

struct warptrig_config *warptrig_config_new(void)
{
    return copy_of(NULL);
}

void warptrig_config_free(struct warptrig_config *config)
{
    free(config);
}

/* Without a key, `text` names a file. */
static int change(struct warptrig_config *config, const char *key, const char *text)
{
    if (!config)
        return FAIL_NULL("configuration");
    struct warptrig_config *draft = copy_of(config);
    if (!draft)
        return -ENOMEM;
    locale_t callers = enter_c_locale();
    int status = key ? settings_set(&draft->settings, key, text) : settings_read(&draft->settings, text);
    leave_c_locale(callers);
    if (!status)
        *config = *draft;
    free(draft);
    return status;
}

int warptrig_config_read(struct warptrig_config *config, const char *path)
{
    return path ? change(config, NULL, path) : FAIL_NULL("settings file's name");
}

int warptrig_config_set(struct warptrig_config *config, const char *key, const char *value)
{
    return key && value ? change(config, key, value) : FAIL_NULL("setting's key or value");
}

int warptrig_config_plugin(struct warptrig_config *config, const char *path)
{
    if (!config)
        return FAIL_NULL("configuration");
    if (!path || !path[0] || strlen(path) >= sizeof(config->plugin))
        return FAIL(EINVAL, "the plugin's name is missing or too long");
    snprintf(config->plugin, sizeof(config->plugin), "%s", path);
    return 0;
}

static int open_with(struct warptrig_finder **opened, struct warptrig_config *draft,
                     struct geometry *geometry)
{
    struct settings *settings = &draft->settings;
    int status = draft->plugin[0] ? plugin_load(settings, draft->plugin) : 0;
    if (status || (status = geometry_load(geometry, settings->detector.geometry)))
        return status;
    struct warptrig_finder *finder = allocate(1, sizeof(*finder));
    pthread_mutex_init(&finder->gpu, NULL);
    for (unsigned line = 0; line < MENU_LINES; line++)
        memcpy(finder->line_name[line], settings->menu.line[MENU_L0][line].name, MENU_NAME_BYTES);
    channel_set_add(&finder->live, geometry, TUBE_LIVE);
    status = settings_menu(&finder->menu, settings, MENU_L0);
    if (!status)
        status = finder_open(&finder->engine, &settings->finder, geometry, 1);
    if (status)
        warptrig_finder_close(finder);
    *opened = status ? NULL : finder;
    return status;
}

int warptrig_finder_open(struct warptrig_finder **finder, const struct warptrig_config *config)
{
    *finder = NULL;
    struct warptrig_config *draft = copy_of(config);
    struct geometry geometry = {0};
    locale_t callers = enter_c_locale();
    int status = draft ? open_with(finder, draft, &geometry) : FAIL(ENOMEM, "no room for a finder");
    leave_c_locale(callers);
    geometry_release(&geometry);
    free(draft);
    return status;
}

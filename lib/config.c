#include "common/base/error.h"
#include "common/settings/plugin.h"
#include "fpga-sim/settings/models.h"
#include "lib/internal.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

/* A key and its value; or, with an empty key, the name of a settings file. */
struct change {
    struct change *next;
    const char *text;
    char key[];
};

/* The changes are kept, so that they can be laid on top of stored settings too. */
struct warptrig_config {
    struct change *first;
    struct settings settings; /* the defaults with all of them */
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
int library_call(int (*work)(void *state), void *state)
{
    locale_t callers = uselocale(newlocale(LC_ALL_MASK, "C", NULL));
    int status = survive_out_of_memory(work, state);
    freelocale(uselocale(callers));
    return status;
}

static int set_defaults(void *settings)
{
    settings_default(settings);
    return 0;
}

struct warptrig_config *warptrig_config_new(void)
{
    struct warptrig_config *config = calloc(1, sizeof(*config));
    if (config)
        library_call(set_defaults, &config->settings);
    else
        error_set("no room for a configuration");
    return config;
}

void warptrig_config_free(struct warptrig_config *config)
{
    for (struct change *change; config && (change = config->first); free(change))
        config->first = change->next;
    free(config);
}

static int apply(struct settings *settings, const char *key, const char *text)
{
    return key[0] ? settings_set(settings, key, text) : settings_read(settings, text);
}

struct request {
    struct warptrig_config *config;
    const char *key, *text;
    struct settings *draft; /* on the heap, as the caller's stack may be small */
};

static int try_change(void *state)
{
    struct request *request = state;
    request->draft = allocate(1, sizeof(*request->draft));
    *request->draft = request->config->settings;
    int status = apply(request->draft, request->key, request->text);
    if (status)
        return status;
    struct change **last = &request->config->first;
    while (*last)
        last = &(*last)->next;
    size_t key_bytes = strlen(request->key) + 1, text_bytes = strlen(request->text) + 1;
    *last = allocate(1, sizeof(**last) + key_bytes + text_bytes);
    (*last)->text = memcpy(mempcpy((*last)->key, request->key, key_bytes), request->text, text_bytes);
    request->config->settings = *request->draft;
    return 0;
}

static int change(struct warptrig_config *config, const char *key, const char *text)
{
    struct request request = {config, key, text, NULL};
    int status = config ? library_call(try_change, &request) : FAIL_NULL("configuration");
    free(request.draft);
    return status;
}

int warptrig_config_read(struct warptrig_config *config, const char *path)
{
    return path ? change(config, "", path) : FAIL_NULL("settings file's name");
}

int warptrig_config_set(struct warptrig_config *config, const char *key, const char *value)
{
    if (!key || !value)
        return FAIL_NULL("setting's key or value");
    return key[0] ? change(config, key, value) : FAIL(EINVAL, "unknown setting ''");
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

const char *library_plugin(const struct warptrig_config *config)
{
    return config ? config->plugin : "";
}

static int load_plugin(const struct warptrig_config *config, struct settings *settings)
{
    return library_plugin(config)[0] ? plugin_load(settings, config->plugin) : 0;
}

static int lay_changes(const void *context, struct settings *settings)
{
    const struct warptrig_config *config = context;
    int status = 0;
    for (const struct change *change = config ? config->first : NULL; change && !status;
         change = change->next)
        status = apply(settings, change->key, change->text);
    return status ? status : load_plugin(config, settings);
}

struct given_settings library_given(const struct warptrig_config *config)
{
    return (struct given_settings){lay_changes, config};
}

int library_settings(struct settings *settings, const struct warptrig_config *config)
{
    if (config)
        *settings = config->settings;
    else
        settings_default(settings);
    return load_plugin(config, settings);
}

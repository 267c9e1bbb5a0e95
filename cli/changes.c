#include "cli/changes.h"

#include "cli/reread.h"
#include "common/input/input.h"
#include "formats/csv/channel_names.h"
#include "formats/csv/geometry_csv.h"

#include <stdlib.h>
#include <string.h>

struct configuration {
    struct reading_of_settings read;
    struct geometry read_geometry;
    json_t *orders; /* "masked" has a boolean by channel, and "downscales" a factor by line */

    struct settings settings; /* with the orders, as the next */
    struct geometry geometry;
};

static const struct invocation *invoked;
static struct configuration in_force, prepared;

/* What the trigger was built with must stay until it has been built with something else. */
static struct {
    struct settings settings;
    struct geometry geometry;
} built[2];
static unsigned built_last;

static void copy(struct configuration *to, const struct configuration *from)
{
    to->read = from->read;
    to->settings = from->settings;
    geometry_copy(&to->read_geometry, &from->read_geometry);
    geometry_copy(&to->geometry, &from->geometry);
    json_decref(to->orders);
    to->orders = json_deep_copy(from->orders);
}

static json_t *orders_of(const struct configuration *configuration, const char *kind)
{
    return json_object_get(configuration->orders, kind);
}

static int find_line(const struct settings *settings, const char *name)
{
    for (int line = 0; line < MENU_LINES; line++)
        if (name[0] && !strcmp(settings->menu.line[MENU_L2][line].name, name))
            return line;
    return -1;
}

static int set_downscale(struct settings *settings, int line, const char *factor)
{
    const char *text = settings->menu.line[MENU_L2][line].text;
    int length = strcspn(text, "/");
    while (text[length - 1] == ' ')
        length--;
    return settings_set(settings, PATH("accept%d", line), PATH("%.*s /%s", length, text, factor));
}

/* An order goes once the files say the same, or no longer have its channel or its line. */
static int follow_orders(struct configuration *own)
{
    const char *name;
    json_t *order, *spare;
    own->settings = own->read.whole;
    json_object_foreach_safe (orders_of(own, "downscales"), spare, name, order) {
        int line = find_line(&own->settings, name);
        if (line < 0 ||
            (json_int_t)own->settings.menu.line[MENU_L2][line].downscale == json_integer_value(order))
            json_object_del(orders_of(own, "downscales"), name);
        else if (set_downscale(&own->settings, line, PATH("%lld", json_integer_value(order))))
            return -EINVAL;
    }
    geometry_copy(&own->geometry, &own->read_geometry);
    json_object_foreach_safe (orders_of(own, "masked"), spare, name, order) {
        struct channel_range range;
        enum tube_state state = json_is_true(order) ? TUBE_MASKED : TUBE_LIVE;
        if (channels_parse(&range, name, &own->geometry) || own->geometry.tube[range.first].state == state)
            json_object_del(orders_of(own, "masked"), name);
        else
            own->geometry.tube[range.first].state = state;
    }
    if (!json_object_size(orders_of(own, "masked")))
        return 0;
    /* So it is checked as a file is, and is the very geometry that its stored copy will give. */
    char *text = geometry_text(&own->geometry);
    int status = geometry_parse(&own->geometry, "the geometry with those masks", text);
    free(text);
    return status;
}

static size_t count_orders(const struct configuration *own)
{
    return json_object_size(orders_of(own, "masked")) + json_object_size(orders_of(own, "downscales"));
}

#define ORDERS_END "the files end %zu of the masks and downscales from 'ctl'"

static void keep_orders(struct runs *runs)
{
    json_decref(runs->orders);
    runs->orders = json_deep_copy(in_force.orders);
}

static void note_built(unsigned index, const struct configuration *configuration)
{
    built[index].settings = configuration->settings;
    geometry_copy(&built[index].geometry, &configuration->geometry);
}

int changes_open(const struct invocation *invocation, struct trigger_config *config)
{
    invoked = invocation;
    reread_open(invocation, &in_force.read);
    in_force.orders = json_pack("{s{} s{}}", "masked", "downscales");
    json_object_update(in_force.orders, config->runs->orders);
    const size_t kept = count_orders(&in_force);
    int status = geometry_load(&in_force.read_geometry, invocation->settings.detector.geometry);
    if (status || (status = follow_orders(&in_force)))
        return status;
    if (kept > count_orders(&in_force))
        fprintf(stderr, "warptrig: " ORDERS_END "\n", kept - count_orders(&in_force));
    size_t masks = json_object_size(orders_of(&in_force, "masked")),
           downscales = json_object_size(orders_of(&in_force, "downscales"));
    if (masks || downscales)
        fprintf(stderr, "warptrig: still in force from 'ctl': masks of %zu channels, and %zu downscales\n",
                masks, downscales);
    keep_orders(config->runs);
    note_built(built_last, &in_force);
    config->settings = &built[built_last].settings;
    config->geometry = &built[built_last].geometry;
    return 0;
}

static bool changes_line(enum menu_level level, int line)
{
    return strcmp(prepared.read.whole.menu.line[level][line].text,
                  in_force.read.whole.menu.line[level][line].text) != 0;
}

int changes_prepare_reload(const struct trigger *trigger, struct path *words)
{
    copy(&prepared, &in_force);
    int status = reread(invoked, &in_force.read, &prepared.read);
    const char *geometry = prepared.read.whole.detector.geometry;
    if (status || (!input_is_pipe(geometry) && (status = geometry_load(&prepared.read_geometry, geometry))))
        return status;

    /* One file may serve both levels, so the other's lines are no mistake. */
    bool is_level1 = trigger->steps->level == LEVEL_L1, changes_others = false;
    for (int line = 0; line < MENU_LINES; line++) {
        changes_others |= changes_line(is_level1 ? MENU_L0 : MENU_L2, line);
        if (changes_line(MENU_L2, line)) /* the later word counts */
            json_object_del(orders_of(&prepared, "downscales"),
                            prepared.read.whole.menu.line[MENU_L2][line].name);
    }
    if ((status = follow_orders(&prepared)))
        return status;
    *words = path_of("the new settings%s apply from the next spill%s",
                     changes_need_rebuild() ? " and geometry" : "",
                     changes_are_none() ? ", but are the same as the old"
                     : !changes_others  ? ""
                     : is_level1        ? ", but for the bit lines, which are for --level l0"
                                        : ", but for the accept lines, which are for --level l1");
    size_t ended = count_orders(&in_force) - count_orders(&prepared);
    if (ended)
        *words = path_of("%s; " ORDERS_END, words->text, ended);
    return 0;
}

int changes_prepare_mask(const char *channels, bool masks, struct path *words)
{
    copy(&prepared, &in_force);
    const struct geometry *geometry = &in_force.geometry;
    char *list = strdup(channels), *rest = list;
    int status = 0;
    unsigned named = 0;
    for (const char *item; !status && (item = strtok_r(rest, ", \t\r\n", &rest));) {
        struct channel_range range;
        status = channels_parse(&range, item, geometry);
        for (unsigned channel = range.first; !status && channel <= range.last; channel++, named++)
            if (geometry_state(geometry, channel) != TUBE_ABSENT)
                json_object_set_new(orders_of(&prepared, "masked"), channel_name(geometry, channel).text,
                                    json_boolean(masks));
    }
    free(list);
    if (status || !named)
        return status ? status : FAIL(EINVAL, "no channel was named");
    if ((status = follow_orders(&prepared)))
        return status;
    *words = path_of("%s %.200s%s (%d more, and %u are live)", masks ? "masked" : "unmasked", channels,
                     strlen(channels) > 200 ? "..." : "",
                     abs((int)prepared.geometry.tube_count - (int)geometry->tube_count),
                     prepared.geometry.tube_count);
    return 0;
}

int changes_prepare_downscale(const struct trigger *trigger, const char *name, const char *factor,
                              struct path *words)
{
    if (trigger->steps->level == LEVEL_L0)
        return FAIL(EINVAL, "at L0 the trigger processor's masks do the downscaling; this is for --level l1");
    copy(&prepared, &in_force);
    int line = find_line(&prepared.settings, name);
    if (line < 0)
        return FAIL(EINVAL, "the menu has no accept line '%s' ('warptrig ctl status' lists them)", name);
    if (set_downscale(&prepared.settings, line, factor))
        return -EINVAL;
    json_int_t value = prepared.settings.menu.line[MENU_L2][line].downscale;
    json_object_set_new(orders_of(&prepared, "downscales"), name, json_integer(value));
    *words = path_of("%s is downscaled by %lld", name, value);
    return follow_orders(&prepared);
}

bool changes_need_rebuild(void)
{
    return settings_hash(&in_force.settings, &prepared.geometry) !=
           settings_hash(&in_force.settings, &in_force.geometry);
}

bool changes_are_none(void)
{
    return !settings_first_difference(&in_force.settings, &prepared.settings) && !changes_need_rebuild();
}

static int rebuild(struct trigger *trigger, uint64_t *from_spill)
{
    static struct settings old_settings;
    unsigned next = !built_last;
    note_built(next, &prepared);
    old_settings = in_force.settings;
    int status = trigger_rebuild(trigger, &built[next].settings, &built[next].geometry, &old_settings);
    built_last = status ? built_last : next;
    *from_spill = trigger->spills;
    return status;
}

int changes_apply(struct trigger *trigger, uint64_t *from_spill)
{
    int status = changes_are_none() ? 0
                 : changes_need_rebuild()
                     ? rebuild(trigger, from_spill)
                     : trigger->steps->offer_settings(trigger, &prepared.settings, from_spill);
    if (status)
        return status;
    copy(&in_force, &prepared);
    keep_orders(trigger->runs);
    return 0;
}

json_t *changes_json(enum level level)
{
    json_t *downscales = json_object();
    for (const struct menu_line *line = in_force.settings.menu.line[MENU_L2];
         level == LEVEL_L1 && line < in_force.settings.menu.line[MENU_L2] + MENU_LINES; line++)
        if (line->name[0])
            json_object_set_new(downscales, line->name, json_integer(line->downscale));
    char *masked = channels_text(&in_force.geometry, TUBE_MASKED);
    json_t *object =
        json_pack("{ss so so}", "masked", masked, "downscales", downscales, "settings_hash",
                  json_sprintf("%016jx", (uintmax_t)settings_hash(&in_force.settings, &in_force.geometry)));
    free(masked);
    return object;
}

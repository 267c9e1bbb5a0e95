#include "cli/stored_settings.h"

#include "formats/csv/geometry_csv.h"
#include "formats/csv/straw_map_csv.h"
#include "fpga-sim/settings/models.h"
#include "trigger/l0/recording.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Stands for the geometry's path while the given settings are laid on, to show whether they name one. */
#define NOT_GIVEN "\n"

/* One set, as it lies in a file. */
struct stored {
    const char *path;
    const char *settings, *geometry; /* texts; the second is NULL where the settings name it by its path */
    const char *capture;             /* NULL for a file of accepted events */
    const char *straw_map;           /* a text; NULL for the built-in one */
};

/* One set, with the given settings on top. */
struct resolved {
    struct settings settings;
    struct geometry geometry; /* if has_geometry */
    bool has_geometry;        /* the command needs one, and none was given */
    bool lacks_plugin;
    struct straw_map straw_map; /* that the settings may point to */
};

/* The path in the settings counted from where the run was started, which is not known any more. */
static int find_geometry(char found[VALUE_TEXT_BYTES], const char *name, const struct stored *stored)
{
    const char *slash = strrchr(stored->path, '/');
    int folder = slash ? slash + 1 - stored->path : 0;
    char places[3][2 * VALUE_TEXT_BYTES];
    snprintf(places[0], sizeof(*places), "%.*s%s", name[0] == '/' ? 0 : folder, stored->path, name);
    snprintf(places[1], sizeof(*places), stored->capture ? "%s.geometry.csv" : "%s",
             stored->capture ? stored->capture : name);
    snprintf(places[2], sizeof(*places), "%.*s%s", folder, stored->path, basename(name));
    for (size_t i = 0; i < COUNT_OF(places); i++)
        if (!access(places[i], F_OK) && snprintf(found, VALUE_TEXT_BYTES, "%s", places[i]) < VALUE_TEXT_BYTES)
            return 0;
    return FAIL(ENOENT,
                "%s names its geometry only as %s, which is not there: give that file with --geometry",
                stored->path, name);
}

static int load_geometry(struct resolved *resolved, const char *name, const struct stored *stored)
{
    char *path = resolved->settings.detector.geometry;
    if (stored->geometry) {
        snprintf(path, VALUE_TEXT_BYTES, "%s", stored->path);
        return geometry_parse(&resolved->geometry, path, stored->geometry);
    }
    int status = name[0] ? find_geometry(path, name, stored) : 0;
    return status ? status : geometry_load(&resolved->geometry, path);
}

/* Unless one was given. A recording is of L0, which reads no straws, and so has none. */
static int take_straw_map(struct resolved *resolved, const struct stored *stored, bool was_named)
{
    struct straw_settings *straws = &resolved->settings.straws;
    if (strcmp(straws->straw_map, NOT_GIVEN) != 0)
        return 0;
    straws->straw_map[0] = '\0';
    if (!stored->straw_map)
        return was_named && !stored->capture
                   ? FAIL(ENOENT,
                          "%s lacks the straw_map that its settings name: give it with --set straw_map=CSV",
                          stored->path)
                   : 0;
    snprintf(straws->straw_map, VALUE_TEXT_BYTES, "%s", stored->path);
    straws->map = &resolved->straw_map;
    return straw_map_parse(&resolved->straw_map, stored->path, stored->straw_map);
}

/* A plugin is code, and runs only where the user names it. One that is named brings its own conditions. */
static void leave_plugin_to_user(struct resolved *resolved, const struct settings *in_force)
{
    struct finder_settings *finder = &resolved->settings.finder;
    bool was_custom = !strcmp(finder->finder, FINDER_CUSTOM_NAME);
    resolved->lacks_plugin = was_custom && strcmp(in_force->finder.finder, FINDER_CUSTOM_NAME) != 0;
    if (was_custom || in_force->finder.kernel)
        snprintf(finder->finder, sizeof(finder->finder), "%s", settings_own_spec("finder")->initial);
    if (in_force->network.decode)
        resolved->settings.network.queues_log2 = 0;
}

static int resolve(struct resolved *resolved, const struct invocation *invocation,
                   const struct stored *stored)
{
    struct settings *settings = &resolved->settings;
    bool sends = command_has_flag(invocation, "port") || command_has_flag(invocation, "from");
    settings_default(settings);
    if (settings_take_stored(settings, stored->settings, sends ? SCOPE_EVENTS : SCOPE_RUN))
        return FAIL(EINVAL, "the settings stored in %s: %s", stored->path, error_message());
    leave_plugin_to_user(resolved, &invocation->settings);

    char name[VALUE_TEXT_BYTES], *path = settings->detector.geometry;
    memcpy(name, path, sizeof(name));
    memcpy(path, NOT_GIVEN, sizeof(NOT_GIVEN));
    bool names_straw_map = settings->straws.straw_map[0];
    memcpy(settings->straws.straw_map, NOT_GIVEN, sizeof(NOT_GIVEN));
    int status = command_lay_given(invocation, settings);
    if (!status)
        status = take_straw_map(resolved, stored, names_straw_map);
    bool is_given = strcmp(path, NOT_GIVEN) != 0;
    if (!is_given)
        path[0] = '\0';
    resolved->has_geometry = !is_given && command_has_flag(invocation, "geometry");
    return status || !resolved->has_geometry ? status : load_geometry(resolved, name, stored);
}

static bool is_in_force(const struct geometry *geometry, const struct settings *settings)
{
    static struct geometry in_force;
    if (geometry_load(&in_force, settings->detector.geometry))
        return false;
    char *a = geometry_text(geometry), *b = geometry_text(&in_force);
    bool same = !strcmp(a, b);
    free(a);
    free(b);
    return same;
}

/* Resolves a later set, and fails unless a run that began with the invocation's settings can go on with it.
 */
static int resolve_later(struct resolved *later, const struct invocation *invocation,
                         const struct stored *stored)
{
    static struct settings wanted;
    const struct settings *in_force = &invocation->settings;
    int status = resolve(later, invocation, stored);
    if (status)
        return status;
    wanted = stored->capture ? later->settings : *in_force;
    wanted.detector = later->settings.detector;
    wanted.finder = later->settings.finder;
    wanted.straws = later->settings.straws;
    if (wanted.straws.map && in_force->straws.map) /* the same map may go by two names */
        snprintf(wanted.straws.straw_map, VALUE_TEXT_BYTES, "%s",
                 memcmp(wanted.straws.map, in_force->straws.map, sizeof(struct straw_map)) != 0
                     ? ""
                     : in_force->straws.straw_map);
    memcpy(wanted.detector.geometry, in_force->detector.geometry, VALUE_TEXT_BYTES);
    const char *key = later->has_geometry && !is_in_force(&later->geometry, in_force)
                          ? "geometry"
                          : settings_first_difference(in_force, &wanted);
    if (!key)
        return 0;
    return FAIL(
        EINVAL,
        "%s holds events that were stored with another '%s' than reading began with: read each file by "
        "itself and by its name, or give one for all with --set %s=...",
        stored->path, key, key);
}

static struct stored stored_in(const struct mep_reader *reader)
{
    return (struct stored){reader->path, reader->settings.text, reader->geometry.text, NULL,
                           reader->straw_map.text};
}

int stored_settings_follow(const struct invocation *invocation, const struct mep_reader *reader,
                           struct settings *settings)
{
    static struct resolved later;
    struct stored stored = stored_in(reader);
    int status = resolve_later(&later, invocation, &stored);
    *settings = later.settings;
    return status;
}

static void say(const struct resolved *resolved, const struct invocation *invocation,
                const struct stored *stored)
{
    const char *path = resolved->settings.detector.geometry;
    fprintf(stderr, "warptrig: with the settings%s stored in %s",
            resolved->has_geometry && stored->geometry ? " and the geometry" : "", stored->path);
    if (resolved->has_geometry && !stored->geometry)
        fprintf(stderr, " and the %s%s", path[0] ? "geometry in " : "built-in geometry", path);
    if (command_gives_settings(invocation))
        fputs(", and those given on top", stderr);
    fputs(resolved->lacks_plugin ? "; not with its custom finder, which takes --plugin or --finder custom\n"
                                 : "\n",
          stderr);
}

struct adoption {
    struct invocation *invocation;
    bool has_first, has_burst;
};

static int take(struct adoption *adoption, const struct stored *stored)
{
    static struct resolved first, later;
    struct invocation *invocation = adoption->invocation;
    if (adoption->has_first) /* a command without a geometry judges no events, and may mix their sources */
        return command_has_flag(invocation, "geometry") ? resolve_later(&later, invocation, stored) : 0;
    int status = resolve(&first, invocation, stored);
    if (status)
        return status;
    adoption->has_first = true;
    say(&first, invocation, stored);
    invocation->settings = first.settings;
    if (first.has_geometry)
        geometry_provide(first.settings.detector.geometry, &first.geometry);
    return 0;
}

/* Reads it to its end, since files may have been joined. Damage is left for the command to report. */
static int take_accepted(struct adoption *adoption, const char *path, bool only_describes)
{
    struct mep_reader *reader = NULL;
    int status = mep_reader_open(&reader, path, NULL);
    if (!status)
        reader->choice = adoption->invocation->settings.input.only_burst;
    for (int item; !status && (item = mep_reader_next(reader)) > 0;) {
        adoption->has_burst |= item == MEP_ITEM_BURST || (item == MEP_ITEM_SETTINGS && reader->is_in_burst);
        if (item != MEP_ITEM_SETTINGS)
            continue;
        struct stored stored = stored_in(reader);
        status = take(adoption, &stored);
        if (only_describes)
            break;
    }
    mep_reader_close(reader);
    return only_describes ? 0 : status;
}

static int take_recording(struct adoption *adoption, const char *capture)
{
    const char *path = recording_settings_path(capture);
    if (access(path, F_OK))
        return 0;
    FILE *file = fopen(path, "re");
    if (!file)
        return error_from_errno(path);
    char *text = NULL;
    size_t room = 0;
    ssize_t length = getdelim(&text, &room, '\0', file);
    int status =
        ferror(file) ? error_from_errno(path)
        : length <= 0 || !feof(file)
            ? FAIL(EINVAL, "%s, which holds the recording's settings, is empty or no UTF-8 text", path)
            : take(adoption, &(struct stored){path, text, NULL, capture, NULL});
    free(text);
    fclose(file);
    return status;
}

int stored_settings_adopt(struct invocation *invocation, const struct paths *inputs, bool only_describes)
{
    struct adoption adoption = {.invocation = invocation};
    const bool chooses = invocation->settings.input.only_burst.has_burst;
    int status = 0;
    for (size_t i = 0; !status && i < inputs->count; i++) {
        const char *path = strcmp(inputs->item[i], "-") ? inputs->item[i] : "/dev/stdin";
        if (chooses && !mep_is_accepted_file(path))
            return FAIL(EUSAGE, "--burst chooses among accepted events, and %s is no file of them", path);
        status = mep_is_accepted_file(path) ? take_accepted(&adoption, path, only_describes)
                                            : take_recording(&adoption, path);
    }
    return status || !chooses || adoption.has_burst
               ? status
               : FAIL(ENODATA, "the input holds no such burst ('warptrig inspect' lists those that it does)");
}

#include "trigger/files/adoption.h"

#include "common/base/error.h"
#include "formats/csv/geometry_csv.h"
#include "formats/csv/straw_map_csv.h"
#include "pcap-replay/capture/notes.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Stands for a path while the given settings are laid on, to show whether they name one. */
#define NOT_GIVEN "\n"

/* One set, as it lies in a file. */
struct stored {
    const char *path;
    const char *settings, *geometry; /* texts; the second is NULL where the settings name it by its path */
    const char *capture;             /* NULL for a file of accepted events */
    const char *straw_map;           /* a text; NULL for the built-in one */
};

int given_settings_lay(struct given_settings given, struct settings *settings)
{
    uint64_t *mtu = &settings->network.mtu, mtu_before = *mtu;
    *mtu = 0;
    int status = given.lay(given.context, settings);
    if (!*mtu) /* a TEL62's slice may not fit an ordinary frame */
        *mtu = settings->input.input == INPUT_TEL62 ? MTU_MAX : mtu_before;
    return status;
}

int given_settings_lay_apart(struct given_settings given, struct settings *settings, bool *names_geometry)
{
    char *path = memcpy(settings->detector.geometry, NOT_GIVEN, sizeof(NOT_GIVEN));
    int status = given_settings_lay(given, settings);
    *names_geometry = strcmp(path, NOT_GIVEN) != 0;
    if (!*names_geometry)
        path[0] = '\0';
    return status;
}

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

static int resolve(struct resolved *resolved, const struct adoption *adoption, const struct stored *stored)
{
    struct settings *settings = &resolved->settings;
    settings_init(settings, adoption->settings->model_sections);
    if (settings_take_stored(settings, stored->settings, adoption->scope))
        return FAIL(EINVAL, "the settings stored in %s: %s", stored->path, error_message());
    leave_plugin_to_user(resolved, adoption->settings);

    char name[VALUE_TEXT_BYTES];
    memcpy(name, settings->detector.geometry, sizeof(name));
    bool names_straw_map = settings->straws.straw_map[0], is_given;
    memcpy(settings->straws.straw_map, NOT_GIVEN, sizeof(NOT_GIVEN));
    int status = given_settings_lay_apart(adoption->given, settings, &is_given);
    if (!status)
        status = take_straw_map(resolved, stored, names_straw_map);
    resolved->has_geometry = !is_given && adoption->needs_geometry;
    resolved->holds_geometry = stored->geometry;
    return status || !resolved->has_geometry ? status : load_geometry(resolved, name, stored);
}

int adoption_geometry(const struct adoption *adoption, struct geometry *geometry)
{
    if (!adoption->path[0] || !adoption->first.has_geometry)
        return geometry_load(geometry, adoption->settings->detector.geometry);
    geometry_copy(geometry, &adoption->first.geometry);
    return 0;
}

static bool is_in_force(const struct adoption *adoption, const struct geometry *geometry)
{
    struct geometry in_force = {0};
    bool same = !adoption_geometry(adoption, &in_force);
    if (same) {
        char *a = geometry_text(geometry), *b = geometry_text(&in_force);
        same = !strcmp(a, b);
        free(a);
        free(b);
    }
    geometry_release(&in_force);
    return same;
}

/* Resolves a later set, and fails unless a run that began with the settings in force can go on with it. */
static int resolve_later(struct adoption *adoption, const struct stored *stored)
{
    struct resolved *later = &adoption->later;
    struct settings *wanted = &adoption->wanted;
    const struct settings *in_force = adoption->settings;
    int status = resolve(later, adoption, stored);
    if (status)
        return status;
    *wanted = stored->capture ? later->settings : *in_force;
    wanted->detector = later->settings.detector;
    wanted->finder = later->settings.finder;
    wanted->straws = later->settings.straws;
    if (wanted->straws.map && in_force->straws.map) /* the same map may go by two names */
        snprintf(wanted->straws.straw_map, VALUE_TEXT_BYTES, "%s",
                 memcmp(wanted->straws.map, in_force->straws.map, sizeof(struct straw_map)) != 0
                     ? ""
                     : in_force->straws.straw_map);
    memcpy(wanted->detector.geometry, in_force->detector.geometry, VALUE_TEXT_BYTES);
    const char *key = later->has_geometry && !is_in_force(adoption, &later->geometry)
                          ? "geometry"
                          : settings_first_difference(in_force, wanted);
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

int adoption_follow(struct adoption *adoption, const struct mep_reader *reader, struct settings *settings)
{
    struct stored stored = stored_in(reader);
    int status = resolve_later(adoption, &stored);
    *settings = adoption->later.settings;
    return status;
}

static int take(struct adoption *adoption, const struct stored *stored)
{
    if (adoption->path[0]) /* a command without a geometry judges no events, and may mix their sources */
        return adoption->needs_geometry ? resolve_later(adoption, stored) : 0;
    int status = resolve(&adoption->first, adoption, stored);
    if (status)
        return status;
    snprintf(adoption->path, sizeof(adoption->path), "%s", stored->path);
    *adoption->settings = adoption->first.settings;
    return 0;
}

/* Reads it to its end, since files may have been joined. Damage is left for the command to report. */
static int take_accepted(struct adoption *adoption, const char *path)
{
    struct mep_reader *reader = NULL;
    int status = mep_reader_open(&reader, path, NULL);
    if (!status)
        reader->choice = adoption->settings->input.only_burst;
    for (int item; !status && (item = mep_reader_next(reader)) > 0;) {
        adoption->has_burst |= item == MEP_ITEM_BURST || (item == MEP_ITEM_SETTINGS && reader->is_in_burst);
        if (item != MEP_ITEM_SETTINGS)
            continue;
        struct stored stored = stored_in(reader);
        status = take(adoption, &stored);
        if (adoption->only_describes)
            break;
    }
    mep_reader_close(reader);
    return adoption->only_describes ? 0 : status;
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

int adoption_take(struct adoption *adoption, struct paths inputs)
{
    const bool chooses = adoption->settings->input.only_burst.has_burst;
    int status = 0;
    for (size_t i = 0; !status && i < inputs.count; i++) {
        const char *path = path_of_input(inputs.item[i]);
        if (chooses && !mep_is_accepted_file(path))
            return FAIL(EUSAGE, "--burst chooses among accepted events, and %s is no file of them", path);
        status = mep_is_accepted_file(path) ? take_accepted(adoption, path) : take_recording(adoption, path);
    }
    return status || !chooses || adoption->has_burst
               ? status
               : FAIL(ENODATA, "the input holds no such burst ('warptrig inspect' lists those that it does)");
}

void adoption_release(struct adoption *adoption)
{
    geometry_release(&adoption->first.geometry);
    geometry_release(&adoption->later.geometry);
}

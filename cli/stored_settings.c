#include "cli/stored_settings.h"

#include "formats/csv/geometry_csv.h"
#include "trigger/files/adoption.h"

static struct adoption adoption;

static void say(const struct invocation *invocation)
{
    const struct resolved *first = &adoption.first;
    const char *path = first->settings.detector.geometry;
    fprintf(stderr, "warptrig: with the settings%s stored in %s",
            first->has_geometry && first->holds_geometry ? " and the geometry" : "", adoption.path);
    if (first->has_geometry && !first->holds_geometry)
        fprintf(stderr, " and the %s%s", path[0] ? "geometry in " : "built-in geometry", path);
    if (command_gives_settings(invocation))
        fputs(", and those given on top", stderr);
    fputs(first->lacks_plugin ? "; not with its custom finder, which takes --plugin or --finder custom\n"
                              : "\n",
          stderr);
}

int stored_settings_adopt(struct invocation *invocation, const struct paths *inputs, bool only_describes)
{
    bool sends = command_has_flag(invocation, "port") || command_has_flag(invocation, "from");
    adoption.given = command_given(invocation);
    adoption.settings = &invocation->settings;
    adoption.scope = sends ? SCOPE_EVENTS : SCOPE_RUN;
    adoption.needs_geometry = command_has_flag(invocation, "geometry");
    adoption.only_describes = only_describes;
    adoption.path[0] = '\0';
    adoption.has_burst = false;
    int status = adoption_take(&adoption, *inputs);
    if (adoption.path[0])
        say(invocation);
    if (adoption.path[0] && adoption.first.has_geometry)
        geometry_provide(adoption.first.settings.detector.geometry, &adoption.first.geometry);
    return status;
}

int stored_settings_follow(const struct mep_reader *reader, struct settings *settings)
{
    return adoption_follow(&adoption, reader, settings);
}

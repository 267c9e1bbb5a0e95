#include "cli/reload.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static atomic_bool wanted;

static void want_reload(int signal_number)
{
    (void)signal_number;
    wanted = true;
}

void reload_listen(void)
{
    signal(SIGHUP, want_reload);
}

static int check(const struct invocation *invocation, const char *obstacle, enum menu_level level,
                 struct settings *next, struct menu *menu)
{
    if (obstacle)
        return FAIL(EBUSY, "%s", obstacle);
    int status = command_reread_settings(invocation, next);
    if (status)
        return status;

    struct settings *allowed = allocate(1, sizeof(*allowed));
    *allowed = invocation->settings;
    allowed->menu = next->menu;
    allowed->physics = next->physics;
    const char *key = settings_first_difference(allowed, next);
    free(allowed);
    return key ? FAIL(EBUSY, "'%s' needs a restart: only [menu] and [physics] can change in a run", key)
               : menu_make(menu, next, level);
}

bool reload_take(const struct invocation *invocation, const char *obstacle, enum menu_level level,
                 struct settings *next, struct menu *menu)
{
    if (!atomic_exchange(&wanted, false))
        return false;
    int status = check(invocation, obstacle, level, next, menu);
    if (status)
        reload_report(status);
    return !status;
}

void reload_report(int status)
{
    if (status)
        fprintf(stderr, "warptrig: the settings stay as they were: %s\n", error_message());
    else
        fputs("warptrig: the new settings apply from the next spill\n", stderr);
}

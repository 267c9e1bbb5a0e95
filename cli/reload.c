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

static int offer(struct trigger *trigger, const struct invocation *invocation)
{
    static struct settings next, allowed;
    if (trigger->config.record_path)
        return FAIL(EBUSY, "a recording is kept with one set of settings");
    int status = command_reread_settings(invocation, &next);
    if (status)
        return status;
    allowed = invocation->settings;
    allowed.menu = next.menu;
    allowed.physics = next.physics;
    const char *key = settings_first_difference(&allowed, &next);
    return key ? FAIL(EBUSY, "'%s' needs a restart: only [menu] and [physics] can change in a run", key)
               : trigger_offer_settings(trigger, &next);
}

void reload_if_wanted(struct trigger *trigger, const struct invocation *invocation)
{
    if (!atomic_exchange(&wanted, false))
        return;
    if (offer(trigger, invocation))
        fprintf(stderr, "warptrig: the settings stay as they were: %s\n", error_message());
    else
        fputs("warptrig: the new settings apply from the next spill\n", stderr);
}

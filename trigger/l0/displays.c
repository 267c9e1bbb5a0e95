#include "trigger/l0/displays.h"

#include "rt-config/sysroot.h"

#include <string.h>

int displays_open(struct level0 *level0)
{
    const struct trigger_config *config = &level0->trigger.config;
    struct monitor_config monitor = {
        .settings = config->settings,
        .geometry = &level0->finder_geometry,
        .frame_rings = level0->frame_rings,
        .device = pipe_device_name(level0->pipe),
        .input = config->card ? config->card : config->ports.item[0],
        .speed = config->speed,
    };
    return config->settings->monitor.monitor ? monitor_open(&level0->monitor, &monitor) : 0;
}

static void take_reading(const struct level0 *level0, struct reading *reading)
{
    const char *fault = watch_fault(level0->watch) ? watch_fault(level0->watch) : level0->card_outage;
    const char *down = link_states_first_down(&level0->trigger.links);
    struct path outage = path_of("the link of %s is down", down ? down : "");
    fault = fault || !down ? fault : outage.text;
    *reading = (struct reading){
        .books = datapath_books(level0->datapath),
        .state = fault                                  ? STATE_FAULT
                 : datapath_is_choked(level0->datapath) ? STATE_CHOKED
                 : datapath_in_spill(level0->datapath)  ? STATE_SPILL
                 : level0->trigger.spills               ? STATE_BETWEEN_SPILLS
                                                        : STATE_WAITING,
        .spills = level0->trigger.spills,
        .links = level0->trigger.links,
    };
    reading->at_ns = clock_ns();
    snprintf(reading->fault, sizeof(reading->fault), "%.511s", fault ? fault : "");

    const struct settings *settings = level0_settings(level0);
    settings_menu(&reading->menu, settings, MENU_L0); /* which has succeeded for the pipe */
    reading->lines = menu_names_of(&settings->menu, MENU_L0);
}

void displays_update(struct level0 *level0)
{
    if (clock_ns() < level0->next_reading_ns)
        return;
    level0->next_reading_ns = clock_ns() + NS_PER_S / READINGS_A_SECOND;
    bool on_terminal = status_line_is_wanted();
    if (!on_terminal && !level0->monitor)
        return;
    struct reading reading;
    take_reading(level0, &reading);
    if (level0->monitor)
        monitor_post(level0->monitor, &reading);
    if (on_terminal) {
        status_line_show(&level0->status_line, &reading);
        fflush(stderr); /* it ends with no newline */
    }
}

void displays_close(struct level0 *level0)
{
    status_line_erase(&level0->status_line);
    monitor_close(level0->monitor);
}

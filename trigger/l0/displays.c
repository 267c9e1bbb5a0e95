#include "trigger/l0/displays.h"

#include <string.h>

int displays_open(struct trigger *trigger)
{
    const struct trigger_config *config = &trigger->config;
    struct monitor_config monitor = {
        .settings = config->settings,
        .geometry = config->geometry,
        .rings = trigger->rings,
        .device = pipe_device_name(trigger->pipe),
        .input = trigger->card ? config->settings->card.card : config->ports.item[0],
        .speed = config->speed,
    };
    return config->settings->monitor.monitor ? monitor_open(&trigger->monitor, &monitor) : 0;
}

static void take_reading(const struct trigger *trigger, struct reading *reading)
{
    const char *fault = watch_fault(trigger->watch) ? watch_fault(trigger->watch) : trigger->card_outage;
    *reading = (struct reading){
        .books = datapath_books(trigger->datapath),
        .state = fault                                   ? STATE_FAULT
                 : datapath_is_choked(trigger->datapath) ? STATE_CHOKED
                 : datapath_in_spill(trigger->datapath)  ? STATE_SPILL
                 : trigger->spills                       ? STATE_BETWEEN_SPILLS
                                                         : STATE_WAITING,
        .spills = trigger->spills,
    };
    reading->at_ns = clock_ns();
    snprintf(reading->fault, sizeof(reading->fault), "%s", fault ? fault : "");

    const struct settings *settings = trigger_settings(trigger);
    menu_make(&reading->menu, settings, MENU_L0); /* which has succeeded for the pipe */
    for (int line = 0; line < MENU_LINES; line++)
        memcpy(reading->line_name[line], settings->menu.line[MENU_L0][line].name, MENU_NAME_BYTES);
}

void displays_update(struct trigger *trigger)
{
    if (clock_ns() < trigger->next_reading_ns)
        return;
    trigger->next_reading_ns = clock_ns() + NS_PER_S / READINGS_A_SECOND;
    bool on_terminal = status_line_is_wanted();
    if (!on_terminal && !trigger->monitor)
        return;
    struct reading reading;
    take_reading(trigger, &reading);
    if (trigger->monitor)
        monitor_post(trigger->monitor, &reading);
    if (on_terminal)
        status_line_show(&trigger->status_line, &reading);
}

void displays_close(struct trigger *trigger)
{
    status_line_erase(&trigger->status_line);
    monitor_close(trigger->monitor);
}

#include "trigger/l0/displays.h"

int displays_open(struct level0 *level0)
{
    const struct trigger_config *config = &level0->trigger.config;
    if (level0->monitor)
        return monitor_set_geometry(level0->monitor, &level0->finder_geometry);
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

static const char *fault_of(const struct level0 *level0)
{
    if (watch_fault(level0->watch))
        return watch_fault(level0->watch);
    if (level0->trigger.failure)
        return level0->trigger.failure_text;
    if (burst_csv_has_failed(&level0->rings_csv))
        return "the rings of -o cannot be written";
    return level0->card_outage;
}

static void take_reading(const struct level0 *level0, struct reading *reading)
{
    *reading = (struct reading){
        .books = datapath_books(level0->datapath),
        .spills = level0->trigger.spills,
        .burst = runs_shown_burst(level0->trigger.runs),
        .is_run_stopped = !runs_are_taking(level0->trigger.runs),
        .links = level0->trigger.links,
        .packets_unrecorded = level0->recording ? recording_missed(level0->recording) : 0,
    };
    unusable_cause(&reading->books, &level0->trigger.strays, LEVEL_L0, reading->unusable);
    reading_finish(reading, fault_of(level0), datapath_is_choked(level0->datapath),
                   datapath_in_spill(level0->datapath));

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
    level0->monitor = NULL;
}

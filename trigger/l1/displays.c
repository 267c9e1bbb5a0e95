#include "trigger/l1/displays.h"

#include "trigger/l1/level1.h"

int farm_monitor_open(struct monitor **opened, const struct level1 *level1)
{
    const struct trigger_config *config = &level1->trigger.config;
    struct monitor_config monitor = {
        .settings = config->settings,
        .sources = &level1->sources,
        .device = farm_backend(level1->farm) == BACKEND_CUDA ? "GPU" : "CPU",
        .input = config->ports.item[0],
        .speed = config->speed,
    };
    return config->settings->monitor.monitor ? monitor_open(opened, &monitor) : 0;
}

static const char *fault_of(const struct level1 *level1)
{
    if (level1->trigger.failure)
        return level1->trigger.failure_text;
    if (burst_files_have_failed(&level1->files))
        return "the accepted events or the tracks cannot be written";
    return farm_fault(level1->farm);
}

void farm_monitor_update(struct monitor *monitor, const struct level1 *level1)
{
    if (!monitor || !monitor_wants_reading(monitor))
        return;
    struct reading reading = {
        .spills = level1->trigger.spills,
        .burst = runs_shown_burst(level1->trigger.runs),
        .is_run_stopped = !runs_are_taking(level1->trigger.runs),
        .links = level1->trigger.links,
        .lines = menu_names_of(&farm_settings_in_force(level1->farm)->menu, MENU_L2),
        .line_totals = json_object(),
    };
    for (size_t i = 0; i < level1->lines.count; i++)
        json_object_set_new(reading.line_totals, level1->lines.line[i].name,
                            json_integer(level1->lines.line[i].events));
    farm_books(level1->farm, &reading.books);
    unusable_cause(&reading.books, &level1->trigger.strays, LEVEL_L1, reading.unusable);
    /* Events that wait for a silent board have begun no burst yet, and leave the books out of balance. */
    reading_finish(&reading, fault_of(level1), false,
                   farm_bursts_under_way(level1->farm) || !books_balance(&reading.books));
    monitor_post(monitor, &reading);
}

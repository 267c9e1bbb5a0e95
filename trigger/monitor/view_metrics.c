/* /metrics. docs/monitor.md lists them. */
#include "formats/wire/mtp.h"
#include "rt-config/sysroot.h"
#include "trigger/books/table.h"
#include "trigger/monitor/metrics.h"
#include "trigger/monitor/view.h"

#include <string.h>

static void write_run(FILE *file, const struct view *view)
{
    const struct reading *reading = &view->trend.latest;
    const struct run_facts *run = &view->run;
    metrics_family(file, "info", "What is running; always 1.");
    metrics_value(file, "info", 1, "version", WARPTRIG_VERSION, "finder", json_string_value(run->finder),
                  "device", json_string_value(run->device), "input", json_string_value(run->input),
                  "geometry", json_string_value(run->geometry), NULL);
    metrics_single(file, "start_time_seconds", "When the run began, in Unix time.", run->started_ms / 1e3);
    metrics_single(file, "speed_ratio", "Below 1, frames and deadlines are stretched.", run->speed);
    metrics_reading_age(file, reading->at_ns);
    metrics_family(file, "state", "1 for the state that the trigger is in.");
    for (unsigned state = 0; state < STATE_COUNT; state++)
        metrics_value(file, "state", state == reading->state, "state",
                      value_choice_name(TRIGGER_STATE_NAMES, state), NULL);
    metrics_single(file, "alarm_level", "0 without an alarm, 1 for an amber one, 2 for a red one.",
                   MAX((int)view->alarms.tone - TONE_CALM, 0));
    metrics_spills(file, reading->spills);
    metrics_links(file, &reading->links);
}

static void write_books(FILE *file, const struct reading *reading)
{
    const struct books *books = &reading->books;
    metrics_books(file, books, LEVEL_L0);
    metrics_family(file, "menu_events_total", "Events that set a bit of the menu.");
    for (unsigned line = 0; line < MENU_LINES; line++)
        if (reading->lines.name[line][0])
            metrics_value(file, "menu_events_total", books->lines[line], "bit",
                          PATH("%u", PRIMITIVE_MENU_SHIFT + line), "name", reading->lines.name[line], NULL);
}

static void write_by_board(FILE *file, const struct view *view, const char *name, const char *help,
                           const double value[BOARDS_MAX])
{
    metrics_family(file, name, help);
    for (unsigned board = 0; board < BOARDS_MAX; board++)
        if (trend_has_board(&view->trend, board) && !isnan(value[board]))
            metrics_value(file, name, value[board], "board", PATH("%u", board), NULL);
}

static void write_boards(FILE *file, const struct view *view)
{
    double lacking[BOARDS_MAX], silent[BOARDS_MAX], dead[BOARDS_MAX], hot[BOARDS_MAX], unsound[BOARDS_MAX],
        offset_s[BOARDS_MAX];
    for (unsigned board = 0; board < BOARDS_MAX; board++) {
        lacking[board] = view->trend.latest.books.lacking[board];
        silent[board] = trend_board_state(&view->trend, board) == BOARD_STATE_SILENT;
        dead[board] = detector_channels(view->detector, board, CHANNEL_DEAD);
        hot[board] = detector_channels(view->detector, board, CHANNEL_HOT);
        unsound[board] = trend_board_state(&view->trend, board) == BOARD_STATE_UNSOUND;
        offset_s[board] = (double)view->detector->offsets_ns[board] / NS_PER_S;
    }
    write_by_board(file, view, "board_frames_lacking_total", "Frames built without that board's data.",
                   lacking);
    write_by_board(file, view, "board_silent", "1 if most of the latest frames lacked that board.", silent);
    write_by_board(file, view, "board_unsound", "1 if it was unsound in most of the latest frames.", unsound);
    write_by_board(file, view, "board_offset_seconds", "How late its hits are, by the recent sample.",
                   offset_s);
    write_by_board(file, view, "board_dead_channels", "Dead channels, by the recent sample.", dead);
    write_by_board(file, view, "board_hot_channels", "Hot channels, by the recent sample.", hot);
}

static void write_latency(FILE *file, const struct view *view)
{
    const struct trend *trend = &view->trend;
    metrics_histogram(file, "own_latency_seconds", "From a frame's last packet in hand to its answer sent.",
                      &trend->latency, trend->latency_sum_ns);
    metrics_single(file, "latency_budget_seconds", "The whole budget.", (double)view->budget_ns / NS_PER_S);
    metrics_single(file, "frames_over_budget_total", "Frames whose own latency alone took the budget.",
                   trend_count_from(&trend->latency, view->budget_ns));
}

static void write_level1(FILE *file, const struct trend *trend)
{
    const struct books *books = &trend->latest.books;
    metrics_books(file, books, LEVEL_L1);
    metrics_family(file, "l1_events_lacking_total", "Events without that sender's fragment.");
    for (unsigned i = 0; i < trend->sources->count; i++)
        metrics_value(file, "l1_events_lacking_total", books->lacking[i], "sender",
                      books_sender_name(i, trend->sources).text, NULL);
    metrics_family(file, "l2_menu_events_total",
                   "Events that a line accepted, in the spills that have ended.");
    const char *name;
    json_t *events;
    json_object_foreach (trend->latest.line_totals, name, events)
        metrics_value(file, "l2_menu_events_total", json_integer_value(events), "name", name, NULL);
}

void view_write_metrics(FILE *file, void *context)
{
    const struct view *view = context;
    write_run(file, view);
    if (!view->detector) {
        write_level1(file, &view->trend);
        return;
    }
    write_books(file, &view->trend.latest);
    write_latency(file, view);
    write_boards(file, view);
    metrics_single(file, "events_sampled_total", "Events that the monitor has looked into.",
                   view->detector->sampler.events);
}

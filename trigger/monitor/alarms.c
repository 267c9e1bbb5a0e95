#include "trigger/monitor/alarms.h"

#include "trigger/books/table.h"

#include <stdarg.h>
#include <string.h>

enum { MINUTE_S = 60, NAMES_IN_TITLE = 2, NAMES_IN_NOTE = 8 };

__attribute__((format(printf, 4, 5))) static void raise_alarm(struct alarms *alarms, enum tone tone,
                                                              const char *title, const char *format, ...)
{
    assert(alarms->count < COUNT_OF(alarms->alarm));
    struct alarm *alarm = &alarms->alarm[alarms->count++];
    alarm->tone = tone;
    snprintf(alarm->title, sizeof(alarm->title), "%s", title);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(alarm->note, sizeof(alarm->note), format, arguments);
    va_end(arguments);
}

static bool was_within(const struct trend *trend, int64_t then_ns, int64_t seconds)
{
    return then_ns && trend->latest.at_ns - then_ns < seconds * NS_PER_S;
}

struct board_list {
    unsigned count, of;
    char names[NAMES_IN_NOTE * (sizeof(struct mep_sender_name) + 2) + 8];
};

static struct board_list boards_in(const struct trend *trend, enum board_state state)
{
    struct board_list list = {0};
    char *end = list.names;
    for (unsigned board = 0; board < MEP_SOURCES_MAX; board++) {
        list.of += trend_has_board(trend, board);
        if (!trend_has_board(trend, board) || trend_board_state(trend, board) != state)
            continue;
        if (list.count++ <= NAMES_IN_NOTE)
            end = stpcpy(stpcpy(end, list.count > 1 ? ", " : ""),
                         list.count > NAMES_IN_NOTE ? "..." : books_sender_name(board, trend->sources).text);
    }
    return list;
}

static void tell_boards(struct alarms *alarms, const struct trend *trend, enum board_state state,
                        const char *meaning)
{
    struct board_list list = boards_in(trend, state);
    if (!list.count)
        return;
    char title[sizeof(alarms->alarm->title)], names[sizeof(list.names) + 2] = "";
    const char *word = value_choice_name(BOARD_STATE_NAMES, state);
    if (list.count > 1 && list.count == list.of) {
        snprintf(title, sizeof(title), "All boards %s", word);
    } else if (list.count <= NAMES_IN_TITLE) {
        snprintf(title, sizeof(title), "Board%s %.34s %s", list.count > 1 ? "s" : "", list.names, word);
    } else {
        snprintf(title, sizeof(title), "%u boards %s", list.count, word);
        snprintf(names, sizeof(names), "%s: ", list.names);
    }
    bool has_ended = trend->latest.state == STATE_BETWEEN_SPILLS;
    raise_alarm(alarms, TONE_BAD, title, "%s%s%s", names, meaning, has_ended ? ", as of the last spill" : "");
}

/* Names the most frequent loss of `books`, and the boards that have had gaps. */
static void tell_loss(struct alarms *alarms, enum tone tone, const char *title, const char *when,
                      const struct trend *trend, const struct books *books)
{
    const char *what = "";
    uint64_t most = 0;
    for (const struct counter_row *row = counter_table[trend_level(trend)]; row->name; row++)
        if (row->gravity == COUNTS_LOSS && counter_row_value(row, books) > most) {
            most = counter_row_value(row, books);
            what = row->what;
        }
    struct board_list gaps = boards_in(trend, BOARD_STATE_GAPS);
    raise_alarm(alarms, tone, title, "%s, %ju %s%s%s", when, (uintmax_t)most, what,
                gaps.count > 1 ? "; gaps on boards "
                : gaps.count   ? "; gaps on board "
                               : "",
                gaps.names);
}

static void find_present(struct alarms *alarms, const struct trend *trend, const struct books *now)
{
    const struct reading *reading = &trend->latest;
    if (reading->fault[0])
        raise_alarm(alarms, TONE_BAD, "Fault", "%s", reading->fault);
    if (link_states_first_down(&reading->links))
        raise_alarm(alarms, TONE_BAD, "Link down", "the link of %s is down",
                    link_states_first_down(&reading->links));
    tell_boards(alarms, trend, BOARD_STATE_SILENT, "events are not judged without every board");
    tell_boards(alarms, trend, BOARD_STATE_UNSOUND, "out of time or short of hits, so events are not judged");
    if (reading->state == STATE_CHOKED)
        raise_alarm(alarms, TONE_BAD, "Choked", "frames are being shed");
    bool judges_none = !books_events_judged(now) && books_events_unjudged(now) + books_events_shed(now);
    if (books_show_loss(now))
        tell_loss(alarms, TONE_BAD, judges_none ? "Nothing judged" : "Losing data", "just now", trend, now);
}

void alarms_find(struct alarms *alarms, const struct trend *trend, int64_t budget_ns)
{
    const struct reading *reading = &trend->latest;
    struct interval now = trend_interval(trend, ALARM_NOW_S * READINGS_A_SECOND, 0),
                    minute = trend_interval(trend, TREND_POINTS, 0);
    alarms->count = 0;
    find_present(alarms, trend, &now.books);
    bool is_explained = alarms->count;

    if (was_within(trend, trend->unrecorded_ns, MINUTE_S))
        raise_alarm(alarms, was_within(trend, trend->unrecorded_ns, ALARM_NOW_S) ? TONE_BAD : TONE_WARN,
                    "Recording has gaps", "it lacks %ju packets", (uintmax_t)reading->packets_unrecorded);
    if (reading->is_run_stopped)
        raise_alarm(alarms, TONE_WARN, "Run stopped", "nothing is kept until 'warptrig ctl start'");
    if (reading->unusable[0])
        raise_alarm(alarms, TONE_WARN, "No usable packet", "%s", reading->unusable);
    if (!is_explained && !was_within(trend, trend->judging_ns, ALARM_NOW_S))
        raise_alarm(alarms, TONE_WARN, "Nothing judged", "the spill has brought no verdict for %.0f s",
                    (double)(reading->at_ns - trend->judging_ns) / NS_PER_S);
    if (!is_explained && books_show_loss(&minute.books))
        tell_loss(alarms, TONE_WARN, "Data was lost", "in the last minute", trend, &minute.books);
    if (!link_states_first_down(&reading->links) && was_within(trend, trend->link_down_ns, MINUTE_S))
        raise_alarm(alarms, TONE_WARN, "Link was down", "in the last minute");
    if (!reading->fault[0] && was_within(trend, trend->fault_ns, MINUTE_S))
        raise_alarm(alarms, TONE_WARN, "Fault has passed", "in the last minute; the log has its reason");
    uint64_t late = trend_count_from(&trend->recent_latency, budget_ns);
    if (late)
        raise_alarm(alarms, TONE_WARN, "Late answers", "%ju of the latest frames took over the budget",
                    (uintmax_t)late);

    struct interval second = trend_interval(trend, READINGS_A_SECOND, 0);
    alarms->tone = alarms->count                                                         ? alarms->alarm->tone
                   : reading->state == STATE_SPILL && books_events_judged(&second.books) ? TONE_GOOD
                                                                                         : TONE_CALM;
}

#include "trigger/l1/candidates_csv.h"

#include "common/base/clock.h"

#include <string.h>

/* The menu sees the masks one at a time; a row has them all. */
enum { QUANTITY_COLUMNS = offsetof(union quantities, l0_mask) / sizeof(float) };
static_assert(QUANTITY_COLUMNS + 1 == QUANTITY_COUNT, "every other quantity has its column");

const char *candidates_csv_columns(void)
{
#define QUANTITY_NAME(name) #name,
    static const char *const names[] = {L2_QUANTITIES(QUANTITY_NAME)};
    static char columns[1024];
    char *end = stpcpy(columns, "event,time_ns,fate,lines,l0_masks");
    for (int i = 0; i < QUANTITY_COLUMNS; i++)
        end += sprintf(end, ",%s", names[i]);
    stpcpy(end, ",track_x_mm,track_y_mm,track_time_ns,track_chi2,track_hits");
    return columns;
}

static char *put_event(char *text, const struct settings *settings, const struct mep_event *event,
                       const struct l0tp_trigger *trigger)
{
    text +=
        sprintf(text, "%u,%.2f,%s,", event->number, trigger->time_fine * FINE_NS, mep_fate_name(event->fate));
    for (unsigned lines = event->lines; lines; lines &= lines - 1) {
        text = stpcpy(text, settings->menu.line[MENU_L2][__builtin_ctz(lines)].name);
        text = stpcpy(text, lines & (lines - 1) ? " " : "");
    }
    return text + sprintf(text, ",%u", trigger->masks);
}

/* Fields are empty for what was not measured, and throughout without `values`. */
static char *put_values(char *text, const float *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        text += values && isfinite(values[i]) ? sprintf(text, ",%.7g", values[i]) : sprintf(text, ",");
    return text;
}

static char *put_track(char *text, const struct track *track)
{
    enum { VALUES = 5 };
    return put_values(
        text,
        track ? (float[VALUES]){track->x_mm, track->y_mm, track->time_ns, track->chi2, track->hits} : NULL,
        VALUES);
}

char *candidates_csv_event(char *text, const struct settings *settings, const struct mep_event *event,
                           const struct level_work *work, size_t index)
{
    const struct level_verdict *verdict = &work->verdicts[index];
    const struct event_tracks *tracks = &work->tracks[index];
    unsigned count =
        mep_fate_is_unjudged(event->fate) || event->fate == MEP_SPECIAL ? 0 : verdict->candidate_count;
    for (unsigned i = 0; i < MAX(count, 1); i++) {
        text = put_event(text, settings, event, &work->batch.event[index].trigger);
        text = put_values(text, count ? verdict->candidate[i].value : NULL, QUANTITY_COLUMNS);
        text = put_track(text, count && tracks->count ? &tracks->track[i] : NULL);
        *text++ = '\n';
    }
    return text;
}

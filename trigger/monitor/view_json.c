/* What the page asks for: detector.json once, and state.json twice a second. */
#include "common/geometry/channel_health.h"
#include "formats/wire/mtp.h"
#include "trigger/books/table.h"
#include "trigger/monitor/view.h"

#include <string.h>

/* So many bins of the latency make one bar: 8 bars to a factor of two. */
enum { BAR_BINS = 1 << (HISTOGRAM_SUB_BITS - 3) };

json_t *view_text(const char *text)
{
    json_t *string = json_string(text);
    if (string)
        return string;
    char ascii[VALUE_TEXT_BYTES];
    size_t length = strnlen(text, sizeof(ascii));
    for (size_t i = 0; i < length; i++)
        ascii[i] = text[i] & 0x80 ? '?' : text[i];
    return json_stringn(ascii, length);
}

unsigned view_channels(const struct view *view, unsigned board, int health)
{
    unsigned count = 0, each = view->geometry->board_channels;
    for (unsigned channel = board * each; channel < (board + 1) * each; channel++)
        count += view->geometry->tube[channel].state == TUBE_LIVE && view->health[channel] == health;
    return count;
}

static void write_json(FILE *file, json_t *object)
{
    json_dumpf(object, file, JSON_COMPACT | JSON_REAL_PRECISION(6));
    json_decref(object);
}

void view_write_detector(FILE *file, void *context)
{
    const struct view *view = context;
    const struct geometry *geometry = view->geometry;
    json_t *tubes = json_array();
    for (unsigned channel = 0; channel < geometry->channel_count; channel++) {
        const struct tube *tube = &geometry->tube[channel];
        if (tube->state != TUBE_ABSENT)
            json_array_append_new(tubes, json_pack("{si sf sf si sb}", "channel", channel, "x", tube->x_mm,
                                                   "y", tube->y_mm, "disk", tube->disk, "masked",
                                                   tube->state == TUBE_MASKED));
    }
    write_json(file, json_pack("{sf si so}", "pitch_mm", geometry->pitch_mm, "board_channels",
                               geometry->board_channels, "tubes", tubes));
}

static double age_s(int64_t then_ns)
{
    return (double)(clock_ns() - then_ns) / NS_PER_S;
}

/* Oldest first: how long ago each interval ended, its events a second, and those of them not judged. */
static json_t *history_json(const struct trend *trend)
{
    json_t *points = json_array();
    for (unsigned back = MIN(trend->readings, TREND_POINTS) - 1; back; back--) {
        struct interval step = trend_interval(trend, back, back - 1);
        uint64_t lost = books_events_unjudged(&step.books) + books_events_shed(&step.books);
        json_array_append_new(points, json_pack("[fff]", age_s(step.end_ns),
                                                step.books.events_in / step.seconds, lost / step.seconds));
    }
    return points;
}

static json_t *bit_json(int bit, const char *name, const struct interval *now, uint64_t events_now,
                        const struct books *busy, uint64_t events_busy)
{
    uint64_t answered = busy->events_judged + books_events_unjudged(busy);
    return json_pack("{si ss sf sf}", "bit", bit, "name", name, "rate_hz", events_now / now->seconds, "share",
                     fmin((double)events_busy / MAX(answered, 1), 1));
}

static json_t *bits_json(const struct trend *trend, const struct interval *now)
{
    const struct books *busy = &trend->busy.books;
    json_t *bits = json_array();
    for (int line = 0; line < MENU_LINES; line++)
        if (trend->latest.lines.name[line][0])
            json_array_append_new(bits, bit_json(PRIMITIVE_MENU_SHIFT + line, trend->latest.lines.name[line],
                                                 now, now->books.lines[line], busy, busy->lines[line]));
    json_array_append_new(bits,
                          bit_json(__builtin_ctz(PRIMITIVE_UNJUDGED), "unjudged", now,
                                   books_events_unjudged(&now->books), busy, books_events_unjudged(busy)));
    return bits;
}

static json_t *latency_json(const struct view *view)
{
    const struct histogram *recent = &view->trend.recent_latency;
    json_t *latency = histogram_json_us(recent), *bars = json_array();
    for (size_t first = BAR_BINS; first < HISTOGRAM_BINS; first += BAR_BINS) {
        json_int_t count = 0;
        for (size_t bin = first; bin < first + BAR_BINS; bin++)
            count += recent->bin[bin];
        if (count)
            json_array_append_new(bars, json_pack("[ffI]", histogram_bin_top_ns(first - 1) / 1e3,
                                                  histogram_bin_top_ns(first + BAR_BINS - 1) / 1e3, count));
    }
    json_object_update_new(latency,
                           json_pack("{sI sI sf so}", "frames", (json_int_t)recent->count, "over_budget",
                                     (json_int_t)trend_count_from(recent, view->budget_ns), "budget",
                                     view->budget_ns / 1e3, "bars", bars));
    return latency;
}

static json_t *losses_json(const struct books *books, const struct books *minute)
{
    json_t *losses = json_array();
    for (const struct counter_row *row = counter_table[LEVEL_L0]; row->name; row++)
        if (row->unit && counter_row_value(row, books))
            json_array_append_new(losses, json_pack("{ss ss ss sI sI sb}", "unit", row->unit, "reason",
                                                    row->name, "what", row->what, "count",
                                                    (json_int_t)counter_row_value(row, books), "last_minute",
                                                    (json_int_t)counter_row_value(row, minute), "harmless",
                                                    row->gravity == COUNTS_ROUTINE));
    return losses;
}

static json_t *run_json(const struct run_facts *run)
{
    return json_pack("{ss sO sO sO sO sf sf sI}", "version", WARPTRIG_VERSION, "finder", run->finder,
                     "device", run->device, "input", run->input, "geometry", run->geometry, "speed",
                     run->speed, "deadline_us", run->deadline_us, "started_ms", run->started_ms);
}

static json_t *boards_json(const struct view *view)
{
    json_t *boards = json_array();
    for (unsigned board = 0; board < BOARDS_MAX; board++)
        if (view->geometry->board_mask >> board & 1)
            json_array_append_new(
                boards,
                json_pack("{si ss sI si si}", "board", board, "state",
                          value_choice_name(BOARD_STATE_NAMES, trend_board_state(&view->trend, board)),
                          "frames_lacking", (json_int_t)view->trend.latest.books.lacking[board], "dead",
                          view_channels(view, board, CHANNEL_DEAD), "hot",
                          view_channels(view, board, CHANNEL_HOT)));
    return boards;
}

static json_t *counts_json(const uint32_t *counts, size_t length)
{
    json_t *array = json_array();
    for (size_t i = 0; i < length; i++)
        json_array_append_new(array, json_integer(counts[i]));
    return array;
}

static json_t *spectrum_json(const struct spectrum *spectrum)
{
    return json_pack("{sf sf si so}", "low", spectrum->low, "high", spectrum->high, "outside",
                     spectrum->outside, "bins", counts_json(spectrum->bin, SPECTRUM_BINS));
}

static json_t *sample_json(const struct view *view)
{
    const struct sample *sample = &view->sampler.recent;
    unsigned sound = 0;
    for (unsigned board = 0; board < BOARDS_MAX; board++)
        sound += view_channels(view, board, CHANNEL_SOUND);
    return json_pack("{si so si so so so so}", "events", sample->events, "hits",
                     counts_json(sample->hits, view->geometry->channel_count), "sound", sound, "dead",
                     channel_health_json(view->geometry, view->health, CHANNEL_DEAD), "hot",
                     channel_health_json(view->geometry, view->health, CHANNEL_HOT), "radius_mm",
                     spectrum_json(&sample->radius_mm), "missing_mass2_gev2",
                     spectrum_json(&sample->missing_mass2_gev2));
}

static json_t *ring_json(const struct apparatus *apparatus, const struct ring *ring)
{
    union quantities pion;
    quantities_set_ring(&pion, apparatus, ring);
    return json_pack("{sf sf sf si sf sb}", "x", ring->x_mm, "y", ring->y_mm, "radius_mm", ring->radius_mm,
                     "hits", ring->hits, "momentum_gev", pion.momentum_gev, "electron",
                     ring->radius_mm >= apparatus->electron_radius_mm);
}

static json_t *event_json(const struct view *view)
{
    const struct reading *reading = &view->trend.latest;
    const struct sampled_event *event = &view->sampler.shown;
    if (!view->sampler.events)
        return json_null();
    json_t *hits = json_array(), *rings = json_array(), *lines = json_array();
    for (unsigned i = 0; i < event->hit_count; i++)
        json_array_append_new(hits, json_integer(event->hits[i].channel));
    for (unsigned i = 0; i < event->rings.count; i++)
        json_array_append_new(rings, ring_json(&reading->menu.apparatus, &event->rings.ring[i]));
    for (uint32_t set = menu_lines_of_rings(&reading->menu, event->hit_count, &event->rings); set;
         set &= set - 1)
        json_array_append_new(lines, json_string(reading->lines.name[__builtin_ctz(set)]));
    return json_pack("{sf so so so}", "age_s", age_s(view->sampler.shown_ns), "hits", hits, "rings", rings,
                     "lines", lines);
}

void view_write_state(FILE *file, void *context)
{
    const struct view *view = context;
    const struct trend *trend = &view->trend;
    const struct reading *reading = &trend->latest;
    struct interval now = trend_interval(trend, 1, 0), minute = trend_interval(trend, TREND_POINTS, 0);
    json_t *state =
        json_pack("{so sf ss so sI sf}", "run", run_json(&view->run), "age_s", age_s(reading->at_ns), "state",
                  value_choice_name(TRIGGER_STATE_NAMES, reading->state), "fault", view_text(reading->fault),
                  "spills", (json_int_t)reading->spills, "idle_s", age_s(trend->busy.end_ns));
    json_object_set_new(state, "books", books_json(&reading->books, NULL));
    json_object_set_new(state, "last_minute", books_json(&minute.books, NULL));
    json_object_set_new(state, "events_hz", json_real(now.books.events_in / now.seconds));
    json_object_set_new(state, "rings_hz", json_real(now.books.rings / now.seconds));
    json_object_set_new(state, "history", history_json(trend));
    json_object_set_new(state, "bits", bits_json(trend, &now));
    json_object_set_new(state, "latency_us", latency_json(view));
    json_object_set_new(state, "losses", losses_json(&reading->books, &minute.books));
    json_object_set_new(state, "boards", boards_json(view));
    json_object_set_new(state, "sample", sample_json(view));
    json_object_set_new(state, "event", event_json(view));
    json_object_set_new(state, "electron_radius_mm", json_real(reading->menu.apparatus.electron_radius_mm));
    write_json(file, state);
}

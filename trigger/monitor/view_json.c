/* What the page asks for: state.json twice a second, and detector.json for each geometry. */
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

static void write_json(FILE *file, json_t *object)
{
    json_dumpf(object, file, JSON_COMPACT | JSON_REAL_PRECISION(6));
    json_decref(object);
}

void view_write_detector(FILE *file, void *context)
{
    const struct view *view = context;
    const struct geometry *geometry = &view->detector->geometry;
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

static json_t *bar_json(const char *name, double rate_hz, uint64_t events, uint64_t of_events)
{
    return json_pack("{ss sf sf}", "name", name, "rate_hz", rate_hz, "share",
                     fmin((double)events / MAX(of_events, 1), 1));
}

static json_t *with_bit(json_t *bar, int bit)
{
    json_object_set_new(bar, "bit", json_integer(bit));
    return bar;
}

/* L2's lines take few events, so their shares are of the last minute, and L0's of the latest reading. */
static json_t *bits_json(const struct trend *trend, const struct interval *now)
{
    struct interval past =
        trend->sources ? trend_interval(trend, MIN(trend->readings_of_lines, TREND_POINTS), 0) : trend->busy;
    uint64_t unjudged = books_events_unjudged(&past.books),
             events = books_events_judged(&past.books) + unjudged;
    json_t *bits = json_array();
    for (int line = 0; line < MENU_LINES; line++) {
        const char *name = trend->latest.lines.name[line];
        if (!name[0])
            continue;
        json_t *bar = bar_json(name, now->books.lines[line] / now->seconds, past.books.lines[line], events);
        json_array_append_new(bits, trend->sources ? bar : with_bit(bar, PRIMITIVE_MENU_SHIFT + line));
    }
    if (!trend->sources)
        json_array_append_new(bits,
                              with_bit(bar_json("unjudged", books_events_unjudged(&now->books) / now->seconds,
                                                unjudged, events),
                                       __builtin_ctz(PRIMITIVE_UNJUDGED)));
    return bits;
}

static json_t *fates_json(const struct interval *now, const struct books *minute)
{
    json_t *fates = json_array();
    for (enum mep_fate fate = 0; fate < MEP_FATE_COUNT; fate++) {
        json_t *bar = bar_json(mep_fate_name(fate), now->books.events[fate] / now->seconds,
                               minute->events[fate], minute->events_in);
        json_object_set_new(bar, "is_loss", json_boolean(fate >= MEP_INCOMPLETE));
        json_array_append_new(fates, bar);
    }
    return fates;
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

static json_t *losses_json(const struct trend *trend, const struct books *minute)
{
    json_t *losses = json_array();
    for (const struct counter_row *row = counter_table[trend_level(trend)]; row->name; row++) {
        json_int_t count = counter_row_value(row, &trend->latest.books);
        if (row->what && !row->senders && count)
            json_array_append_new(losses, json_pack("{ss sI sI sb}", "what", row->what, "count", count,
                                                    "last_minute", (json_int_t)counter_row_value(row, minute),
                                                    "harmless", row->gravity == COUNTS_ROUTINE));
    }
    return losses;
}

static json_t *alarms_json(const struct alarms *alarms)
{
    json_t *array = json_array();
    for (const struct alarm *alarm = alarms->alarm; alarm < alarms->alarm + alarms->count; alarm++)
        json_array_append_new(array,
                              json_pack("{ss ss so}", "tone", value_choice_name(TONE_NAMES, alarm->tone),
                                        "title", alarm->title, "note", view_text(alarm->note)));
    return array;
}

static json_t *links_json(const struct link_states *links)
{
    json_t *array = json_array();
    for (const struct link_state *link = links->link; link < links->link + links->count; link++)
        json_array_append_new(array, json_pack("{so sb sI}", "name", view_text(link->name), "is_up",
                                               link->is_up, "outages", (json_int_t)link->outages));
    return array;
}

static json_t *run_json(const struct run_facts *run)
{
    return json_pack("{ss sO sO sO sO sf sf sI}", "version", WARPTRIG_VERSION, "finder", run->finder,
                     "device", run->device, "input", run->input, "geometry", run->geometry, "speed",
                     run->speed, "deadline_us", run->deadline_us, "started_ms", run->started_ms);
}

static json_t *board_json(const struct view *view, unsigned board)
{
    const struct trend *trend = &view->trend;
    const struct detector *detector = view->detector;
    json_t *object = json_pack("{ss ss sI}", "name", books_sender_name(board, trend->sources).text, "state",
                               value_choice_name(BOARD_STATE_NAMES, trend_board_state(trend, board)),
                               "lacking", (json_int_t)trend_lacking(&trend->latest.books, board));
    if (detector) /* a NaN becomes null */
        json_object_update_new(object, json_pack("{si si so?}", "dead",
                                                 detector_channels(detector, board, CHANNEL_DEAD), "hot",
                                                 detector_channels(detector, board, CHANNEL_HOT), "offset_ns",
                                                 json_real(detector->offsets_ns[board])));
    return object;
}

static json_t *boards_json(const struct view *view)
{
    json_t *boards = json_array();
    for (unsigned board = 0; board < MEP_SOURCES_MAX; board++)
        if (trend_has_board(&view->trend, board))
            json_array_append_new(boards, board_json(view, board));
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

static json_t *sample_json(const struct detector *detector)
{
    const struct sample *sample = &detector->sampler.recent;
    unsigned sound = 0;
    for (unsigned board = 0; board < BOARDS_MAX; board++)
        sound += detector_channels(detector, board, CHANNEL_SOUND);
    return json_pack("{si so si so so so so}", "events", sample->events, "hits",
                     counts_json(sample->hits, detector->geometry.channel_count), "sound", sound, "dead",
                     channel_health_json(&detector->geometry, detector->health, CHANNEL_DEAD), "hot",
                     channel_health_json(&detector->geometry, detector->health, CHANNEL_HOT), "radius_mm",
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
    const struct sampled_event *event = &view->detector->sampler.shown;
    if (!view->detector->sampler.recent.events)
        return json_null();
    json_t *hits = json_array(), *rings = json_array(), *lines = json_array();
    for (unsigned i = 0; i < event->hit_count; i++)
        json_array_append_new(hits, json_integer(event->hits[i].channel));
    for (unsigned i = 0; i < event->rings.count; i++)
        json_array_append_new(rings, ring_json(&reading->menu.apparatus, &event->rings.ring[i]));
    for (uint32_t set = menu_lines_of_rings(&reading->menu, event->hit_count, &event->rings); set;
         set &= set - 1)
        json_array_append_new(lines, json_string(reading->lines.name[__builtin_ctz(set)]));
    return json_pack("{sf so so so}", "age_s", age_s(view->detector->sampler.shown_ns), "hits", hits, "rings",
                     rings, "lines", lines);
}

static void add_level0(json_t *state, const struct view *view, const struct interval *now)
{
    json_object_set_new(state, "detector", json_integer(view->detectors));
    json_object_set_new(state, "rings_hz", json_real(now->books.rings / now->seconds));
    json_object_set_new(state, "latency_us", latency_json(view));
    json_object_set_new(state, "sample", sample_json(view->detector));
    json_object_set_new(state, "event", event_json(view));
    json_object_set_new(state, "electron_radius_mm",
                        json_real(view->trend.latest.menu.apparatus.electron_radius_mm));
}

static json_t *events_json(const struct books *books)
{
    return json_pack("{sI sI sI sI sb}", "in", (json_int_t)books->events_in, "judged",
                     (json_int_t)books_events_judged(books), "unjudged",
                     (json_int_t)books_events_unjudged(books), "shed", (json_int_t)books_events_shed(books),
                     "lost_anything", books_show_loss(books));
}

void view_write_state(FILE *file, void *context)
{
    const struct view *view = context;
    const struct trend *trend = &view->trend;
    const struct reading *reading = &trend->latest;
    struct interval now = trend_interval(trend, 1, 0), minute = trend_interval(trend, TREND_POINTS, 0);
    json_t *state =
        json_pack("{so ss sf ss ss sI sf}", "run", run_json(&view->run), "level",
                  value_choice_name(LEVEL_NAMES, trend_level(trend)), "age_s", age_s(reading->at_ns), "state",
                  value_choice_name(TRIGGER_STATE_NAMES, reading->state), "tone",
                  value_choice_name(TONE_NAMES, view->alarms.tone), "spills", (json_int_t)reading->spills,
                  "idle_s", age_s(trend->busy.end_ns));
    json_object_set_new(state, "numbers",
                        json_pack("{sI sI}", "run", (json_int_t)reading->burst.run, "burst",
                                  (json_int_t)reading->burst.burst));
    json_object_set_new(state, "alarms", alarms_json(&view->alarms));
    json_object_set_new(state, "books", books_json(&reading->books, trend->sources));
    json_object_set_new(state, "events", events_json(&reading->books));
    json_object_set_new(state, "last_minute", events_json(&minute.books));
    json_object_set_new(state, "packets_hz", json_real(now.books.packets_in / now.seconds));
    json_object_set_new(state, "judged_hz", json_real(books_events_judged(&now.books) / now.seconds));
    json_object_set_new(state, "history", history_json(trend));
    json_object_set_new(state, "bits", bits_json(trend, &now));
    json_object_set_new(state, "losses", losses_json(trend, &minute.books));
    json_object_set_new(state, "boards", boards_json(view));
    json_object_set_new(state, "links", links_json(&reading->links));
    if (view->detector)
        add_level0(state, view, &now);
    else
        json_object_set_new(state, "fates", fates_json(&now, &minute.books));
    write_json(file, state);
}

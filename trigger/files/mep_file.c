/* The RICH's events in a file of MEPs. Those of a file of accepted events are built already. */
#include "common/base/error.h"
#include "common/input/input.h"
#include "formats/accepted/reader.h"
#include "formats/csv/geometry_csv.h"
#include "formats/events/event_file.h"
#include "formats/mep/tel62.h"
#include "trigger/l1/events/builder.h"

#include <stdlib.h>
#include <string.h>

/* The RICH's fragments are a small part of an event. */
enum { WINDOW_BYTES = 1 << 24 };

struct mep_file {
    struct mep_reader *reader;
    struct mep_sources sources;
    struct books books;
    struct mep_builder *builder;
    bool has_event, ended;
    struct board_event tel62;
    uint8_t meps[BOARDS_MAX * MEP_BYTES_MAX];
};

static int by_time(const void *left, const void *right)
{
    const struct loose_hit *a = left, *b = right;
    return a->time_fine != b->time_fine ? a->time_fine - b->time_fine : (int)(a->channel - b->channel);
}

/* Boards read several periods around the trigger, and so see other particles too. If the hits span more than
 * an event can, keeps the fullest span that starts near the trigger. Returns how many it left out. */
static unsigned keep_timely(struct loose_event *event)
{
    struct loose_hit *hit = event->hit;
    unsigned count = event->count, first = 0, kept = 0;
    if (!count || count > EVENT_HITS_MAX)
        return 0;
    qsort(hit, count, sizeof(*hit), by_time);
    if (hit[count - 1].time_fine - hit[0].time_fine <= UINT8_MAX)
        return 0;
    for (unsigned from = 0, to = 0; from < count; from++) {
        while (to < count && hit[to].time_fine - hit[from].time_fine <= UINT8_MAX)
            to++;
        if (hit[from].time_fine >= -PERIOD_FINE / 2 && hit[from].time_fine < PERIOD_FINE &&
            to - from > kept) {
            first = from;
            kept = to - from;
        }
    }
    for (unsigned i = 0; i < kept; i++)
        hit[i] = hit[first + i];
    event->count = kept;
    return count - kept;
}

/* Decodes a fragment of the RICH, and counts what is remarkable in it. */
static int examine(struct event_file *file, const struct mep_fragment *fragment)
{
    struct mep_file *state = file->state;
    struct board_event *tel62 = &state->tel62;
    if (tel62_decode(fragment, tel62)) {
        error_set("event %u: %s", fragment->event, error_message());
        return mep_reader_refuse(state->reader);
    }
    file->remarks.special_fragments += tel62->special;
    if (state->sources.place[MEP_SOURCE_RICH][fragment->sub_id])
        file->remarks.error_fragments += tel62->errors;
    else
        for (unsigned i = 0; i < tel62->edge_count; i++) /* unknown or masked */
            event_file_admit(file, fragment->sub_id * BOARD_CHANNELS + tel62->edge[i].channel);
    return 0;
}

/* The first event decides, so that all rows have the same columns. */
static void name_event(struct event_file *file, size_t index, uint32_t number, const struct burst_id *burst)
{
    struct mep_file *state = file->state;
    file->has_bursts |= burst && !state->has_event;
    state->has_event = true;
    if (file->has_bursts && file->numbers)
        file->numbers[index] = number;
    if (file->has_bursts && file->bursts)
        file->bursts[index] = burst ? *burst : BURST_UNKNOWN;
}

/* Its fragments have been examined. A special trigger makes no event. `burst` is NULL unless it was stored.
 */
static void add_event(struct event_file *file, const struct mep_event *event, const struct burst_id *burst,
                      struct event_batch *batch)
{
    struct mep_file *state = file->state;
    struct board_event *tel62 = &state->tel62;
    struct mep_fragment fragments[MEP_FRAGMENTS_MAX];
    struct loose_event loose;
    uint32_t board_mask = 0;
    loose.count = 0;
    loose.origin_fine = (int64_t)event->timestamp * PERIOD_FINE;
    mep_event_fragments(event, fragments);
    for (const struct mep_fragment *part = fragments; part < fragments + event->fragment_count; part++) {
        if (!state->sources.place[part->source][part->sub_id] || tel62_decode(part, tel62))
            continue;
        if (tel62->special)
            return;
        board_mask |= (uint32_t)(part->timestamp == event->timestamp) << part->sub_id;
        for (const struct edge *edge = tel62->edge; edge < tel62->edge + tel62->edge_count; edge++)
            loose_add(file, &loose, part->sub_id * BOARD_CHANNELS + edge->channel, edge->time_fine);
    }
    if (file->hit_times)
        file->remarks.untimely_hits += keep_timely(&loose);
    name_event(file, batch->count, event->number, burst);
    loose_finish(file, &loose, board_mask == file->geometry->board_mask ? EVENT_WHOLE : EVENT_INCOMPLETE,
                 batch);
}

static int take_stored(struct event_file *file, const struct mep_event *event, struct event_batch *batch)
{
    const struct mep_file *state = file->state;
    struct mep_fragment fragments[MEP_FRAGMENTS_MAX];
    mep_event_fragments(event, fragments);
    bool is_judged = event->fate == MEP_ACCEPTED; /* any other may have been kept with its damage */
    for (unsigned i = 0; i < event->fragment_count; i++)
        if (fragments[i].source == MEP_SOURCE_RICH && examine(file, &fragments[i]) && is_judged)
            return -EINVAL;
    add_event(file, event, &state->reader->burst.id, batch);
    return 0;
}

static int take_packet(struct event_file *file)
{
    struct mep_file *state = file->state;
    const struct mep *mep = &state->reader->mep;
    file->remarks.foreign_packets += mep->source != MEP_SOURCE_RICH;
    for (unsigned i = 0; mep->source == MEP_SOURCE_RICH && i < mep->fragment_count; i++)
        if (examine(file, &mep->fragment[i]))
            return -EINVAL;
    mep_builder_add(state->builder, state->reader->packet, state->reader->length, 0);
    return 0;
}

/* A pipe cannot be read ahead for its geometry, so the built-in one may be in use only for want of it. */
static int check_piped_geometry(const struct event_file *file, const char *stored)
{
    if (!stored || !input_is_pipe(file->paths.item[0]))
        return 0;
    struct geometry built_in = {0};
    geometry_default(&built_in);
    char *fallback = geometry_text(&built_in), *in_use = geometry_text(file->geometry);
    bool is_wrong = !strcmp(in_use, fallback) && strcmp(in_use, stored) != 0;
    free(fallback);
    free(in_use);
    geometry_release(&built_in);
    return is_wrong ? FAIL(EINVAL,
                           "%s has its own geometry, which cannot be taken from a pipe: name the file, or "
                           "give --geometry",
                           file->path)
                    : 0;
}

/* What does not fit is left out, and the text then ends with dots. */
static void add_shortfall(struct event_file *file)
{
    struct mep_file *state = file->state;
    char lacks[MEP_SHORTFALL_BYTES], *all = file->remarks.shortfall;
    mep_reader_shortfall(state->reader, lacks);
    if (!lacks[0])
        return;
    int used = strlen(all), room = sizeof(file->remarks.shortfall) - used;
    int length = file->paths.count == 1
                     ? snprintf(all, room, "%s", lacks)
                     : snprintf(all + used, room, "%s%s: %s", used ? "; " : "", file->path, lacks);
    if (length >= room)
        memcpy(all + used + room - sizeof("..."), "...", sizeof("..."));
}

/* The builder carries on, since an event's fragments may lie in two files. */
static int end_file(struct event_file *file)
{
    struct mep_file *state = file->state;
    add_shortfall(file);
    int status = event_file_next(file, &mep_format);
    if ((state->ended = !status))
        mep_builder_flush(state->builder);
    if (status <= 0)
        return status;
    struct mep_reader *earlier = state->reader;
    state->reader = NULL;
    status = mep_reader_open(&state->reader, file->path, file->file);
    if (!status && !file->only_burst.has_burst) /* a burst is chosen by its number in its own file */
        mep_reader_number_after(state->reader, earlier);
    mep_reader_close(earlier);
    return status;
}

static int read_on(struct event_file *file, struct event_batch *batch)
{
    struct mep_file *state = file->state;
    state->reader->choice = file->only_burst;
    int item = mep_reader_next(state->reader);
    if (item == MEP_ITEM_PACKET)
        return take_packet(file);
    if (item == MEP_ITEM_EVENT)
        return take_stored(file, &state->reader->event, batch);
    if (item == MEP_ITEM_SETTINGS)
        return check_piped_geometry(file, state->reader->geometry.text);
    return item == MEP_ITEM_END ? end_file(file) : MIN(item, 0);
}

static int begin(struct event_file *file)
{
    struct mep_file *state = file->state;
    struct mep_builder_config config = {
        .sources = &state->sources, .window_events = MEP_WINDOW_EVENTS, .window_bytes = WINDOW_BYTES};
    if (geometry_check_boards(file->geometry))
        return -ERANGE;
    int status = mep_sources_parse(&state->sources, "rich", file->geometry);
    if (!status && !(status = mep_reader_open(&state->reader, file->path, file->file)))
        state->builder = mep_builder_open(&config, &state->books);
    return status;
}

static int read_meps(struct event_file *file, struct event_batch *batch)
{
    struct mep_file *state = file->state;
    int status = state->builder ? 0 : begin(file);
    while (!status && batch_has_room(batch)) {
        struct mep_event event;
        enum mep_news news = mep_builder_take(state->builder, 0, &event);
        if (news == MEP_EVENT) {
            mep_builder_copy(state->builder, state->meps);
            event.meps = state->meps;
            add_event(file, &event, NULL, batch);
        } else if (news == MEP_NOTHING) {
            if (state->ended)
                break;
            status = read_on(file, batch);
        }
    }
    file->remarks.dropped_fragments =
        state->books.fragments_duplicate + state->books.fragments_conflicting + state->books.fragments_late;
    file->remarks.stray_packets = state->books.packets[PACKET_WILD];
    return status;
}

static void close_meps(struct event_file *file)
{
    struct mep_file *state = file->state;
    mep_builder_close(state->builder);
    mep_reader_close(state->reader);
}

const struct event_format mep_format = {".mep", false, sizeof(struct mep_file), read_meps, close_meps};

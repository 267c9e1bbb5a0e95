#include "formats/mep/unpack.h"

#include "common/base/error.h"
#include "common/geometry/geometry.h"
#include "formats/mep/l0tp_record.h"

/* An event in the making. Times count from its timestamp, as the trigger's time may come in the last
 * fragment. */
struct unpacking {
    struct unpacker *unpacker;
    struct l0tp_trigger *trigger;
    bool has_trigger;
    unsigned rich_count; /* goes on counting when there is no more room */
};

void unpacker_set_up(struct unpacker *unpacker, const struct geometry *geometry,
                     const struct straw_settings *straws)
{
    unpacker->geometry = geometry;
    unpacker->straw_timing = straw_timing_of(straws);
    unpacker->straw_map = straws->map;
}

static void note_header(struct unpacking *event, const struct mep_fragment *fragment, bool special,
                        bool errors)
{
    event->unpacker->error_fragments += errors;
    if (special && !event->has_trigger)
        event->trigger->word = fragment->payload[1] >> 2;
}

static int take_rich(struct unpacking *event, const struct mep_fragment *fragment)
{
    struct board_event *board = &event->unpacker->board;
    if (tel62_decode(fragment, board))
        return -EINVAL;
    note_header(event, fragment, board->special, board->errors);
    const struct geometry *geometry = event->unpacker->geometry;
    for (unsigned i = 0; i < board->edge_count; i++) {
        struct edge edge = {.channel = fragment->sub_id * BOARD_CHANNELS + board->edge[i].channel,
                            .time_fine = board->edge[i].time_fine};
        if (event->rich_count < UNPACK_RICH_EDGES)
            event->unpacker->rich[event->rich_count] = edge;
        event->rich_count += !geometry || geometry_state(geometry, edge.channel) != TUBE_MASKED;
    }
    return 0;
}

/* From readout channels to straws, for the hits from `first` on. */
static void map_straws(struct unpacker *unpacker, unsigned first)
{
    struct srb_hits *hits = &unpacker->straws;
    unsigned kept = first;
    for (unsigned i = first; i < hits->count; i++) {
        hits->hit[kept] =
            (struct straw_hit){unpacker->straw_map->straw[hits->hit[i].channel], hits->hit[i].time_fine};
        kept += hits->hit[kept].channel != STRAW_UNCONNECTED;
    }
    unpacker->unmapped_straw_hits += hits->count - kept;
    hits->count = kept;
}

static int take_straws(struct unpacking *event, const struct mep_fragment *fragment)
{
    struct srb_hits *hits = &event->unpacker->straws;
    unsigned first = hits->count;
    if (srb_decode(fragment, &event->unpacker->straw_timing, hits))
        return -EINVAL;
    if (event->unpacker->straw_map)
        map_straws(event->unpacker, first);
    note_header(event, fragment, hits->special, hits->errors);
    return 0;
}

static int take_board(struct unpacking *event, const struct mep_fragment *fragment)
{
    bool is_rich = fragment->source == MEP_SOURCE_RICH;
    if (fragment->sub_id >= (is_rich ? BOARDS_MAX : STRAW_BOARDS))
        return FAIL(EINVAL, "there is no such board");
    return is_rich ? take_rich(event, fragment) : take_straws(event, fragment);
}

static int take_fragment(struct unpacking *event, const struct mep_fragment *fragment, uint32_t timestamp)
{
    if (fragment->source != MEP_SOURCE_RICH && fragment->source != MEP_SOURCE_STRAW &&
        fragment->source != MEP_SOURCE_L0TP)
        return 0;
    uint32_t own = srb_trigger_timestamp(fragment, &event->unpacker->straw_timing);
    if (own != timestamp)
        return FAIL(EINVAL, "its timestamp is %u, but another board's is %u", own, timestamp);
    if (fragment->source != MEP_SOURCE_L0TP)
        return take_board(event, fragment);
    int status = l0tp_record_decode(fragment, event->trigger);
    event->has_trigger |= !status;
    return status;
}

/* The edge between the two neighbouring bins that hold the most hits. */
static int32_t fullest_time_fine(const struct edge *edges, unsigned count)
{
    enum { BIN_FINE = 16, BINS = PERIOD_FINE / BIN_FINE + 1 };
    unsigned hits[BINS] = {0}, best = BINS / 2;
    for (unsigned i = 0; i < count; i++)
        if (edges[i].time_fine >= 0 && edges[i].time_fine < BINS * BIN_FINE)
            hits[edges[i].time_fine / BIN_FINE]++;
    for (unsigned bin = 1; bin < BINS; bin++)
        if (hits[bin - 1] + hits[bin] > hits[best - 1] + hits[best])
            best = bin;
    return MIN(best * BIN_FINE, PERIOD_FINE - 1);
}

static void add_rich(const struct unpacking *event, enum event_flaw flaw, struct event_batch *batch)
{
    int32_t start_fine = (uint8_t)event->trigger->time_fine - RICH_LEAD_FINE;
    struct hit *hits = batch_next_hits(batch);
    unsigned count = 0;
    bool too_large = event->rich_count > UNPACK_RICH_EDGES;
    for (unsigned i = 0; i < event->rich_count && !too_large; i++) {
        struct edge edge = event->unpacker->rich[i];
        if ((uint32_t)(edge.time_fine - start_fine) <= UINT8_MAX && !(too_large = count == EVENT_HITS_MAX))
            hits[count++] = (struct hit){.channel = edge.channel, .time_fine = edge.time_fine - start_fine};
    }
    batch_add(batch, event->trigger->time_fine - RICH_LEAD_FINE, count,
              !flaw && too_large ? EVENT_TOO_LARGE : flaw);
}

static void add_straws(const struct unpacking *event, enum event_flaw flaw, struct event_batch *batch)
{
    const struct srb_hits *from = &event->unpacker->straws;
    struct straw_hit *to = straw_batch_hits(batch, batch->count);
    int16_t trigger_fine = (uint8_t)event->trigger->time_fine;
    for (size_t i = 0, count = MIN(from->count, STRAW_HITS_MAX); i < count; i++)
        to[i] = (struct straw_hit){from->hit[i].channel, from->hit[i].time_fine - trigger_fine};
    straw_batch_add(batch, event->trigger->time_fine, from->count, flaw);
}

int unpack_event(struct unpacker *unpacker, const struct mep_fragment *fragments, size_t fragment_count,
                 bool complete, struct level_batch *batch)
{
    assert(fragment_count && level_batch_has_room(batch));
    size_t index = level_batch_count(batch);
    uint32_t timestamp = srb_trigger_timestamp(fragments, &unpacker->straw_timing);
    batch->event[index] = (struct level_event){
        fragments->event, {.time_fine = (int64_t)timestamp * PERIOD_FINE, .word = L0TP_PHYSICS}};
    struct unpacking event = {unpacker, .trigger = &batch->event[index].trigger};
    unpacker->straws.count = 0;
    int status = 0;
    for (const struct mep_fragment *fragment = fragments; fragment < fragments + fragment_count; fragment++)
        if (take_fragment(&event, fragment, timestamp))
            status = FAIL(EINVAL, "event %u, source 0x%02x, board %d: %s", fragment->event, fragment->source,
                          fragment->sub_id, error_message());
    if (!event.has_trigger)
        event.trigger->time_fine +=
            fullest_time_fine(unpacker->rich, MIN(event.rich_count, UNPACK_RICH_EDGES));

    enum event_flaw flaw = complete && !status ? EVENT_WHOLE : EVENT_INCOMPLETE;
    add_rich(&event, flaw, &batch->rich);
    add_straws(&event, flaw, &batch->straws);
    return status;
}

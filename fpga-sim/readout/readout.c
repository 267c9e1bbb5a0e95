#include "fpga-sim/readout/readout.h"

#include "common/base/error.h"
#include "formats/mep/l0tp_record.h"
#include "formats/mep/srb.h"
#include "formats/mep/tel62.h"
#include "fpga-sim/kaons/detectors.h"
#include "fpga-sim/settings/models.h"

#include <stdlib.h>
#include <string.h>

/* From a leading edge to its trailing one: 19.5 ns and 100 ns. */
enum { RICH_PULSE_FINE = 200, STRAW_PULSE_FINE = 1024 };

/* A board with more edges than this sends an empty payload, which the farm takes for damaged. */
enum { BOARD_EDGES_MAX = 2048, PAYLOAD_BYTES_MAX = 4 * (BOARD_EDGES_MAX + 32) };

/* Particles leave no hit from further off: the boards' windows, the spread of a particle's hits, and the
 * offsets. */
enum { RICH_AFTER_FINE = 4 * PERIOD_FINE };
#define MEMORY_FINE ((int64_t)(MAX(BOARD_OFFSET_MAX_NS + 4 * PERIOD_NS, STRAW_MEMORY_NS) / FINE_NS))

struct board {
    uint8_t source, number;
    int32_t offset_fine, pulse_fine;
    int32_t start_fine, end_fine; /* of its window, from the trigger's timestamp */
    unsigned edge_count;
    struct edge edge[BOARD_EDGES_MAX];
    uint8_t payload[PAYLOAD_BYTES_MAX];
};

struct readout {
    struct straw_model straw_model;
    struct straw_timing straw_timing;
    uint16_t straw_channel[STRAW_CHANNELS]; /* by straw; or STRAW_UNCONNECTED */
    uint64_t seed;
    uint32_t rich_boards, next_event;
    struct l0tp_trigger previous;

    struct particle *particles; /* those from `first` to below `end` are held */
    size_t first, end, room;
    struct charged_particle *charged; /* room for DECAY_TRACKS_MAX of each */

    struct board rich[BOARDS_MAX], straws[STRAW_BOARDS];
    uint8_t record[L0TP_RECORD_BYTES];
    struct mep_fragment fragment[READOUT_FRAGMENTS_MAX];
};

static void set_up(struct board *board, uint8_t source, unsigned number, int first_slot, int slots)
{
    board->source = source;
    board->number = number;
    board->pulse_fine = source == MEP_SOURCE_RICH ? RICH_PULSE_FINE : STRAW_PULSE_FINE;
    board->start_fine = first_slot * PERIOD_FINE;
    board->end_fine = (first_slot + slots) * PERIOD_FINE;
}

static void set_up_straws(struct readout *readout, const struct straw_settings *settings)
{
    readout->straw_timing = straw_timing_of(settings);
    for (unsigned i = 0; i < STRAW_BOARDS; i++) {
        set_up(&readout->straws[i], MEP_SOURCE_STRAW, i, readout->straw_timing.first_slot, STRAW_PERIODS);
        readout->straws[i].offset_fine = readout->straw_timing.t0_fine;
    }
    for (unsigned straw = 0; straw < STRAW_CHANNELS; straw++)
        readout->straw_channel[straw] = settings->map ? STRAW_UNCONNECTED : straw;
    for (unsigned channel = 0; settings->map && channel < STRAW_CHANNELS; channel++)
        if (settings->map->straw[channel] != STRAW_UNCONNECTED)
            readout->straw_channel[settings->map->straw[channel]] = channel;
}

struct readout *readout_open(const struct settings *settings, const struct geometry *geometry, uint64_t seed)
{
    struct readout *readout = allocate(1, sizeof(*readout));
    readout->straw_model = straw_model_of(settings);
    readout->seed = seed;
    readout->rich_boards = geometry->board_mask;
    for (unsigned i = 0; i < BOARDS_MAX; i++) {
        set_up(&readout->rich[i], MEP_SOURCE_RICH, i, TEL62_FIRST_SLOT, TEL62_SLOTS);
        readout->rich[i].offset_fine = fine_of_ns(models_of(settings)->boards.board_offsets_ns.item[i]);
    }
    set_up_straws(readout, &settings->straws);
    return readout;
}

void readout_close(struct readout *readout)
{
    if (!readout)
        return;
    free(readout->particles);
    free(readout->charged);
    free(readout);
}

static void make_room(struct readout *readout)
{
    size_t held = readout->end - readout->first;
    if (2 * held >= readout->room) {
        readout->room = 2 * readout->room + 64;
        readout->particles = reallocate(readout->particles, readout->room, sizeof(struct particle));
        readout->charged =
            reallocate(readout->charged, readout->room * DECAY_TRACKS_MAX, sizeof(struct charged_particle));
    }
    memmove(readout->particles, readout->particles + readout->first, held * sizeof(struct particle));
    readout->first = 0;
    readout->end = held;
}

void readout_add(struct readout *readout, const struct particle *particle)
{
    assert(!particle->crowd_hits);
    if (readout->end == readout->room)
        make_room(readout);
    readout->particles[readout->end++] = *particle;
}

static size_t first_from(const struct readout *readout, int64_t time_fine)
{
    return particle_from(readout->particles, readout->first, readout->end, time_fine);
}

void readout_forget(struct readout *readout, int64_t time_fine)
{
    readout->first = first_from(readout, time_fine - MEMORY_FINE);
}

int64_t readout_nearest_fine(const struct readout *readout, int64_t time_fine)
{
    size_t next = first_from(readout, time_fine);
    return MIN(next < readout->end ? readout->particles[next].time_fine - time_fine : INT64_MAX,
               next > readout->first ? time_fine - readout->particles[next - 1].time_fine : INT64_MAX);
}

static void add_edge(struct board *board, struct edge edge)
{
    if (edge.time_fine < board->start_fine || edge.time_fine >= board->end_fine ||
        board->edge_count++ >= BOARD_EDGES_MAX)
        return;
    struct edge *place = &board->edge[board->edge_count - 1];
    for (; place > board->edge && place[-1].time_fine > edge.time_fine; place--)
        *place = place[-1];
    *place = edge;
}

static void add_pulse(struct board *board, unsigned channel, int32_t time_fine)
{
    add_edge(board, (struct edge){channel, false, time_fine + board->offset_fine});
    add_edge(board, (struct edge){channel, true, time_fine + board->offset_fine + board->pulse_fine});
}

static void expose_rich(struct readout *readout, int64_t origin_fine)
{
    size_t end = first_from(readout, origin_fine + RICH_AFTER_FINE);
    for (size_t i = first_from(readout, origin_fine - MEMORY_FINE); i < end; i++) {
        const struct particle *particle = &readout->particles[i];
        for (const struct hit *hit = particle_hits(particle);
             hit < particle_hits(particle) + particle->hit_count; hit++)
            add_pulse(&readout->rich[hit->channel / BOARD_CHANNELS], hit->channel % BOARD_CHANNELS,
                      particle->time_fine - origin_fine + hit->time_fine);
    }
}

static size_t gather_charged(struct readout *readout, int64_t trigger_fine)
{
    size_t count = 0, end = first_from(readout, trigger_fine + READOUT_HORIZON_FINE);
    for (size_t i = first_from(readout, trigger_fine - (int64_t)(STRAW_MEMORY_NS / FINE_NS)); i < end; i++) {
        const struct decay *decay = &readout->particles[i].truth.decay;
        for (unsigned track = 0; track < decay->track_count; track++) {
            readout->charged[count] = decay_particle(decay, track);
            readout->charged[count++].time_ns = (readout->particles[i].time_fine - trigger_fine) * FINE_NS;
        }
    }
    return count;
}

static void expose_straws(struct readout *readout, int64_t trigger_fine)
{
    struct random random = {readout->seed};
    random.state = random_bits(&random) ^ trigger_fine;
    struct straw_hit hits[STRAW_HITS_MAX];
    size_t charged_count = gather_charged(readout, trigger_fine);
    unsigned count =
        straw_response(&readout->straw_model, &random, readout->charged, charged_count, trigger_fine, hits);
    for (unsigned i = 0; count > STRAW_HITS_MAX && i < STRAW_BOARDS; i++)
        readout->straws[i].edge_count = BOARD_EDGES_MAX + 1;
    for (unsigned i = 0; count <= STRAW_HITS_MAX && i < count; i++) {
        unsigned channel = readout->straw_channel[hits[i].channel];
        if (channel != STRAW_UNCONNECTED)
            add_pulse(&readout->straws[channel / STRAW_BOARD_CHANNELS], channel % STRAW_BOARD_CHANNELS,
                      hits[i].time_fine + (uint8_t)trigger_fine);
    }
}

/* Encodes the board's edges and clears them. The event number, trigger and flag are those of `like`. */
static struct mep_fragment read_board(struct board *board, struct mep_fragment like, uint8_t word,
                                      const struct straw_timing *timing)
{
    struct board_readout readout = {board->number, word, like.timestamp, board->edge, board->edge_count};
    board->edge_count = 0;
    like.source = board->source;
    like.timestamp += board->source == MEP_SOURCE_STRAW ? timing->timestamp_offset : 0;
    like.sub_id = board->number;
    like.payload = board->payload;
    like.length = readout.edge_count > BOARD_EDGES_MAX ? 0
                  : board->source == MEP_SOURCE_RICH   ? tel62_encode(board->payload, &readout)
                                                       : srb_encode(board->payload, &readout, timing);
    return like;
}

size_t readout_answer(struct readout *readout, const struct l0tp_trigger *trigger,
                      const struct mep_fragment **fragments)
{
    if (!l0tp_is_special(trigger->word)) {
        expose_rich(readout, trigger->time_fine & -PERIOD_FINE);
        expose_straws(readout, trigger->time_fine);
    }
    l0tp_record_encode(readout->record, trigger, &readout->previous);
    readout->previous = *trigger;

    struct mep_fragment *fragment = readout->fragment;
    fragment[0] = (struct mep_fragment){
        .event = readout->next_event++ & MEP_EVENT_MASK,
        .timestamp = trigger->time_fine >> 8,
        .payload = readout->record,
        .length = L0TP_RECORD_BYTES,
        .source = MEP_SOURCE_L0TP,
        .sub_id = L0TP_RECORD_SUB_ID,
        .ends_burst = trigger->word == L0TP_END_OF_BURST,
    };
    size_t count = 1;
    for (uint32_t boards = readout->rich_boards; boards; boards &= boards - 1)
        fragment[count++] = read_board(&readout->rich[__builtin_ctz(boards)], fragment[0], trigger->word,
                                       &readout->straw_timing);
    for (unsigned i = 0; i < STRAW_BOARDS; i++)
        fragment[count++] =
            read_board(&readout->straws[i], fragment[0], trigger->word, &readout->straw_timing);
    *fragments = fragment;
    return count;
}

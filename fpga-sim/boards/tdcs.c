#include "fpga-sim/boards/tdcs.h"

#include "common/base/error.h"
#include "formats/mep/tel62.h"
#include "formats/mep/words.h"
#include "formats/raw/front_end.h"
#include "formats/raw/trb3.h"

#include <byteswap.h>
#include <stdlib.h>

enum { SLICE_EDGES_MAX = 4096, TRB_FIRST_ADDRESS = 0x8000 };

struct stamped_edge {
    int64_t time_fine;
    uint32_t channel; /* the geometry's */
    bool is_trailing;
};

struct tdc {
    struct tdc_source source;
    size_t count, room;
    struct stamped_edge *edges; /* yet to be sent, in time order */
};

struct tdcs {
    const struct settings *settings;
    const struct geometry *geometry;
    const struct board_settings *boards;
    struct links *links;
    struct front_end front_end;
    struct random random;
    int64_t frame, next_ticks; /* the second is the next slice's start */
    uint32_t triggers;
    unsigned count;
    struct tdc tdc[SOURCES_MAX];
    struct channel {
        struct tdc *tdc;
        int64_t blind_until_fine;
    } * channel;

    size_t length; /* of the datagram that is being filled */
    uint8_t datagram[UDP_FRAME_BYTES_MAX], block[8 * (SLICE_EDGES_MAX + 1024)];
    struct edge edges[SLICE_EDGES_MAX];
};

struct fine_range tdcs_fine_range(const struct model_settings *settings, unsigned channel)
{
    struct random random = {~(settings->faults.fault_seed * 2 * CHANNELS_MAX + channel)};
    double spread = settings->boards.fine_spread;
    return (struct fine_range){lround(TRB3_FINE_FIRST + spread * random_unit(&random)),
                               lround(TRB3_FINE_LAST - spread * random_unit(&random))};
}

int tdcs_open(struct tdcs **opened, const struct settings *settings, const struct geometry *geometry,
              struct links *links)
{
    struct tdcs *tdcs = *opened = allocate(1, sizeof(*tdcs));
    const struct model_settings *models = models_of(settings);
    tdcs->settings = settings;
    tdcs->geometry = geometry;
    tdcs->channel = allocate(BOARDS_MAX * geometry->board_channels, sizeof(*tdcs->channel));
    tdcs->boards = &models->boards;
    tdcs->links = links;
    tdcs->random.state = models->faults.fault_seed ^ 0x7dc;
    if (settings->network.decode || settings->input.trb3_triggered)
        return FAIL(EUSAGE, "the boards' model sends neither a plugin's format nor trb3_triggered");
    front_end_open(&tdcs->front_end, settings);
    tdcs->frame = models->boards.first_frame;
    tdcs->next_ticks =
        llroundl((tdcs->frame * FRAME_FINE + SLICE_PHASE_FINE - tdcs->front_end.clock.zero_fine) /
                 tdcs->front_end.clock.tick_fine);
    tdcs->triggers =
        tdcs->next_ticks / (settings->input.input == INPUT_TEL62 ? settings->input.tel62_slots : 1);

    struct tdc_source sources[SOURCES_MAX];
    tdcs->count = front_end_sources(settings->input.input, geometry, sources);
    for (struct tdc *tdc = tdcs->tdc; tdc < tdcs->tdc + tdcs->count; tdc++) {
        struct tdc_source source = tdc->source = sources[tdc - tdcs->tdc];
        bool is_tel62 = settings->input.input == INPUT_TEL62;
        if (is_tel62 ? source.id > UINT8_MAX || source.first_own + source.channel_count > BOARD_CHANNELS
                     : !source.first_own || source.first_own + source.channel_count > 128)
            return FAIL(EINVAL,
                        "the geometry's source %u has a number or channels that such a board cannot have",
                        source.id);
        for (unsigned i = 0; i < source.channel_count; i++)
            tdcs->channel[source.first_channel + i] = (struct channel){tdc, INT64_MIN};
    }
    return 0;
}

void tdcs_close(struct tdcs *tdcs)
{
    for (unsigned i = 0; tdcs && i < tdcs->count; i++)
        free(tdcs->tdc[i].edges);
    free(tdcs ? tdcs->channel : NULL);
    free(tdcs);
}

static void stamp(struct tdc *tdc, struct stamped_edge edge)
{
    if (tdc->count == tdc->room)
        tdc->edges = reallocate(tdc->edges, tdc->room = 2 * tdc->room + 64, sizeof(edge));
    size_t place = tdc->count++;
    for (; place && tdc->edges[place - 1].time_fine > edge.time_fine; place--)
        tdc->edges[place] = tdc->edges[place - 1];
    tdc->edges[place] = edge;
}

bool tdcs_add(struct tdcs *tdcs, const struct particle *particle, struct cluster_span *span)
{
    const struct board_settings *boards = tdcs->boards;
    *span = (struct cluster_span){INT64_MAX, INT64_MIN};
    for (const struct hit *hit = particle_hits(particle); hit < particle_hits(particle) + particle->hit_count;
         hit++) {
        struct channel *channel = &tdcs->channel[hit->channel];
        int64_t time_fine = particle->time_fine + hit->time_fine;
        if (!channel->tdc || (boards->dead_time_ns && time_fine < channel->blind_until_fine))
            continue;
        channel->blind_until_fine = time_fine + fine_of_ns(boards->dead_time_ns);
        *span = (struct cluster_span){MIN(span->first_fine, time_fine), MAX(span->last_fine, time_fine)};

        double usual_ns = tdcs->settings->input.width_usual_ns,
               short_by_ns = boards->width_spread_ns * random_between(&tdcs->random, -1, 1);
        time_fine += (int64_t)boards->first_frame * FRAME_FINE +
                     llround((boards->board_offsets_ns.item[geometry_board(tdcs->geometry, hit->channel)] +
                              boards->true_slew_a_width * short_by_ns) /
                             FINE_NS);
        stamp(channel->tdc, (struct stamped_edge){time_fine, hit->channel, false});
        stamp(channel->tdc, (struct stamped_edge){time_fine + MAX(fine_of_ns(usual_ns - short_by_ns), 1),
                                                  hit->channel, true});
    }
    return span->first_fine <= span->last_fine;
}

unsigned tdcs_tail_frames(const struct board_settings *boards)
{
    double latest_ns = 0;
    for (unsigned board = 0; board < BOARDS_MAX; board++)
        latest_ns = fmax(latest_ns, boards->board_offsets_ns.item[board]);
    return ceil(latest_ns / FRAME_NS);
}

/* Removes a TDC's edges before `end_fine`, and gives them in tdcs->edges by their own channels, after
 * `origin_fine`. */
static unsigned take_edges(struct tdcs *tdcs, struct tdc *tdc, int64_t origin_fine, int64_t end_fine)
{
    size_t count = 0;
    for (; count < MIN(tdc->count, SLICE_EDGES_MAX) && tdc->edges[count].time_fine < end_fine; count++)
        tdcs->edges[count] =
            (struct edge){tdc->edges[count].channel - tdc->source.first_channel + tdc->source.first_own,
                          tdc->edges[count].is_trailing, tdc->edges[count].time_fine - origin_fine};
    if (count)
        memmove(tdc->edges, tdc->edges + count, (tdc->count -= count) * sizeof(*tdc->edges));
    return count;
}

/* A TDC's chips are read in turn, so within one clock period their words come in any order. */
static void shuffle_within_periods(struct tdcs *tdcs, unsigned count)
{
    for (struct edge *edge = tdcs->edges + 1; edge < tdcs->edges + count; edge++)
        if (edge[-1].time_fine >> 8 == edge->time_fine >> 8 && edge[-1].channel != edge->channel &&
            random_below(&tdcs->random, 2)) {
            struct edge earlier = edge[-1];
            edge[-1] = *edge;
            *edge = earlier;
        }
}

static int send_datagram(struct tdcs *tdcs, const struct tdc *tdc)
{
    size_t length = tdcs->length;
    tdcs->length = 0;
    return length ? links_send_from(tdcs->links, geometry_board(tdcs->geometry, tdc->source.first_channel),
                                    tdcs->datagram, length)
                  : 0;
}

static size_t room_in_datagram(const struct tdcs *tdcs)
{
    return tdcs->settings->network.mtu - IP_AND_UDP_BYTES;
}

static int too_large(const struct tdc *tdc, size_t bytes)
{
    return FAIL(EMSGSIZE,
                "a slice of source %u has %zu bytes, more than a packet holds: raise --mtu, up to %d",
                tdc->source.id, bytes, MTU_MAX);
}

static int send_tel62(struct tdcs *tdcs, struct tdc *tdc, unsigned triggers, bool ends_burst)
{
    const struct input_settings *input = &tdcs->settings->input;
    int status = 0;
    for (unsigned i = 0; i < triggers && !status; i++) {
        int64_t start = tdcs->next_ticks + i * input->tel62_slots,
                timestamp = start - (int64_t)input->tel62_first_slot;
        unsigned count =
            take_edges(tdcs, tdc, timestamp * PERIOD_FINE, (start + input->tel62_slots) * PERIOD_FINE);
        shuffle_within_periods(tdcs, count);
        size_t bytes = tel62_encode(tdcs->block, &(struct board_readout){tdc->source.id, L0TP_PHYSICS,
                                                                         timestamp, tdcs->edges, count});
        size_t needed = MEP_FRAGMENT_HEADER_BYTES + bytes;
        if (MEP_HEADER_BYTES + needed > room_in_datagram(tdcs))
            return too_large(tdc, bytes);
        if (tdcs->length + needed > room_in_datagram(tdcs) || (i && i % MEP_FRAGMENTS_MAX == 0))
            status = send_datagram(tdcs, tdc);
        tdcs->length = mep_append(tdcs->datagram, tdcs->length,
                                  &(struct mep_fragment){tdcs->triggers + i, timestamp, tdcs->block, bytes,
                                                         tdcs->settings->network.source_id, tdc->source.id,
                                                         ends_burst && i + 1 == triggers});
    }
    return status ? status : send_datagram(tdcs, tdc);
}

static uint8_t *put_trb3_hit(uint8_t *end, int64_t *epoch, int64_t time_ps, struct edge edge,
                             struct fine_range range)
{
    int64_t ticks = (time_ps + TRB3_TICK_PS - 1) / TRB3_TICK_PS;
    uint32_t fine =
        range.first +
        ((ticks * TRB3_TICK_PS - time_ps) * (range.last - range.first) + TRB3_TICK_PS / 2) / TRB3_TICK_PS;
    if (*epoch != ticks >> TRB3_COARSE_BITS)
        end = word_put(
            end, bswap_32((uint32_t)TRB3_EPOCH << 29 | bits(*epoch = ticks >> TRB3_COARSE_BITS, 0, 28)));
    return word_put(end, bswap_32((uint32_t)TRB3_HIT << 29 | (uint32_t)edge.channel << 22 | fine << 12 |
                                  !edge.trailing << 11 | bits(ticks, 0, TRB3_COARSE_BITS)));
}

/* Hits come by channel. Every TDC's counter stands somewhere else, and the first one's soon wraps. Returns
 * the block's bytes. */
static size_t encode_tdc(struct tdcs *tdcs, struct tdc *tdc, int64_t trigger)
{
    enum {
        DIRICH_HEADER = TRB3_HEADER << 29 | 1 << 24 | 0x96 << 8,
        SOON_TICKS = 20000,
        APART_PS = 987654321
    };
    const struct model_settings *models = models_of(tdcs->settings);
    const struct front_clock *clock = &tdcs->front_end.clock;
    unsigned index = tdc - tdcs->tdc;
    int64_t start_fine = clock_time_fine(clock, trigger), epoch = -1;
    int64_t start_ps =
        (((INT64_C(1) << TRB3_TICK_BITS) - SOON_TICKS) * TRB3_TICK_PS) + (int64_t)index * APART_PS +
        llround((start_fine - (int64_t)tdcs->boards->first_frame * FRAME_FINE) * FINE_NS * 1000);
    unsigned count = take_edges(tdcs, tdc, start_fine, clock_time_fine(clock, trigger + 1));
    uint8_t *end = put_trb3_hit(word_put(tdcs->block + sizeof(uint32_t), bswap_32(DIRICH_HEADER)), &epoch,
                                start_ps - llround(tdcs->settings->input.trb3_window_start_ns * 1000),
                                (struct edge){0}, tdcs_fine_range(models, CHANNELS_MAX + index));
    for (unsigned i = 0; count && i < tdc->source.channel_count; i++)
        for (const struct edge *edge = tdcs->edges; edge < tdcs->edges + count; edge++)
            if (edge->channel == tdc->source.first_own + i)
                end = put_trb3_hit(end, &epoch, start_ps + llround((edge->time_fine + 0.5) * FINE_NS * 1000),
                                   *edge, tdcs_fine_range(models, tdc->source.first_channel + i));
    size_t bytes = end - tdcs->block;
    word_put(tdcs->block, bswap_32((bytes / sizeof(uint32_t) - 1) << 16 | tdc->source.id));
    return bytes;
}

/* Closes the subevent whose blocks are in the datagram. */
static int send_subevent(struct tdcs *tdcs, const struct tdc *last, uint32_t trigger, bool ends_burst)
{
    uint8_t *subevent = tdcs->datagram + TRB3_ENVELOPE_BYTES;
    uint8_t *end = word_put(word_put(tdcs->datagram + tdcs->length, bswap_32(1 << 16 | TRB3_STATUS_ADDRESS)),
                            bswap_32(1));
    const uint32_t header[] = {
        end - subevent, TRB3_SUBEVENT_DECODING | (ends_burst ? TRB3_TYPE_END : 1) << TRB3_TYPE_SHIFT,
        TRB_FIRST_ADDRESS + geometry_board(tdcs->geometry, last->source.first_channel), trigger << 8};
    for (size_t i = 0; i < COUNT_OF(header); i++)
        word_put(subevent + i * sizeof(*header), bswap_32(header[i]));
    word_put(end, 0xefbeadde); /* padding is not zero */
    tdcs->length = trb3_enclose(tdcs->datagram, roundup(header[0], 8));
    return send_datagram(tdcs, last);
}

/* Each board stands for as many TRB3s as it takes to keep to the MTU. */
static int send_trb3(struct tdcs *tdcs, int64_t trigger, bool ends_burst)
{
    enum {
        HEADERS_BYTES = TRB3_ENVELOPE_BYTES + TRB3_SUBEVENT_HEADER_BYTES,
        CLOSING_BYTES = 12 + TRB3_TRAILER_BYTES
    };
    int status = 0;
    for (struct tdc *tdc = tdcs->tdc; tdc < tdcs->tdc + tdcs->count && !status; tdc++) {
        size_t bytes = encode_tdc(tdcs, tdc, trigger);
        if (HEADERS_BYTES + bytes + CLOSING_BYTES > room_in_datagram(tdcs))
            return too_large(tdc, bytes);
        if (tdcs->length && (tdcs->length + bytes + CLOSING_BYTES > room_in_datagram(tdcs) ||
                             geometry_board(tdcs->geometry, tdc[-1].source.first_channel) !=
                                 geometry_board(tdcs->geometry, tdc->source.first_channel)))
            status = send_subevent(tdcs, tdc - 1, trigger, ends_burst);
        tdcs->length = MAX(tdcs->length, HEADERS_BYTES);
        memcpy(tdcs->datagram + tdcs->length, tdcs->block, bytes);
        tdcs->length += bytes;
    }
    return status ? status : send_subevent(tdcs, &tdcs->tdc[tdcs->count - 1], trigger, ends_burst);
}

int tdcs_send_frame(struct tdcs *tdcs, bool ends_burst)
{
    const struct front_clock *clock = &tdcs->front_end.clock;
    bool is_tel62 = tdcs->front_end.input == INPUT_TEL62;
    int64_t span = is_tel62 ? (int64_t)tdcs->settings->input.tel62_slots : 1,
            end_fine = ++tdcs->frame * FRAME_FINE + SLICE_PHASE_FINE;
    unsigned triggers = 0;
    while (clock_time_fine(clock, tdcs->next_ticks + (triggers + !ends_burst) * span) <
           end_fine + !ends_burst)
        triggers++;
    int status = 0;
    for (unsigned i = 0; i < (is_tel62 ? tdcs->count : triggers) && !status; i++)
        status = is_tel62 ? send_tel62(tdcs, &tdcs->tdc[i], triggers, ends_burst)
                          : send_trb3(tdcs, tdcs->next_ticks + i, ends_burst && i + 1 == triggers);
    tdcs->next_ticks += triggers * span;
    tdcs->triggers += triggers;
    return status;
}

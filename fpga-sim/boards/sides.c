#include "fpga-sim/boards/sides.h"

#include "common/base/error.h"
#include "formats/wire/mtp.h"

#include <stdlib.h>
#include <string.h>

enum {
    CLASSIC_BIN_FINE = 32, /* an eighth of a clock period: the "3.125 ns" of a 40 MHz clock */
    CLASSIC_STEP_HITS = 8, /* bit n says that there are more than n + 1 times this */
    CLASSIC_BITS = 8,
    MUV3_TWO_MUONS = 1 << 0,
    LKR_HIGH_ENERGY = 1 << 8,
};

static const double muv3_jitter_ns = 0.5, lkr_jitter_ns = 1;
static const double lkr_threshold_gev = 5, lkr_high_energy_gev = 30, lkr_muon_gev = 0.6;

/* A future primitive or, for the classic source, a hit. */
struct mark {
    int64_t time_fine;
    uint16_t id;
};

struct side {
    struct mark *marks; /* in time order */
    size_t count, room;
    struct {
        size_t length;
        uint8_t payload[MTP_BYTES_MAX];
    } packet[L0TP_SKIP_MAX + 1]; /* by packet number, modulo the array's length */
};

struct sides {
    const struct board_settings *settings;
    const struct geometry *geometry;
    struct random random;
    packet_sink *sink;
    void *context;
    uint32_t frame;
    struct side side[SIDE_SOURCES];
};

static void encode(struct sides *sides, enum side_source source, uint32_t number, const uint32_t *words,
                   unsigned count)
{
    static const enum l0tp_input inputs[SIDE_SOURCES] = {L0TP_TALK, L0TP_MUV3, L0TP_LKR};
    const struct side_settings *settings = &sides->settings->side[source];
    struct side *side = &sides->side[source];
    struct mtp_header header = {number, l0tp_source_id(inputs[source]), .count = count};
    size_t place = number % COUNT_OF(side->packet);
    side->packet[place].length = mtp_encode(side->packet[place].payload, &header, words,
                                            mtp_shift_fine(settings->delay_frames, settings->offset_ns));
}

struct sides *sides_open(const struct board_settings *settings, const struct geometry *geometry,
                         uint64_t seed, packet_sink *sink, void *context)
{
    struct sides *sides = allocate(1, sizeof(*sides));
    sides->settings = settings;
    sides->geometry = geometry;
    sides->random.state = seed << 32;
    sides->sink = sink;
    sides->context = context;
    for (enum side_source source = 0; source < SIDE_SOURCES; source++)
        for (uint32_t number = 0; number < settings->side[source].delay_frames; number++)
            encode(sides, source, number, NULL, 0);
    return sides;
}

void sides_close(struct sides *sides)
{
    for (enum side_source source = 0; sides && source < SIDE_SOURCES; source++)
        free(sides->side[source].marks);
    free(sides);
}

static void mark(struct side *side, int64_t time_fine, uint16_t id)
{
    if (side->count == side->room)
        side->marks = reallocate(side->marks, side->room = 2 * side->room + 256, sizeof(struct mark));
    size_t place = side->count++;
    for (; place && side->marks[place - 1].time_fine > time_fine; place--)
        side->marks[place] = side->marks[place - 1];
    side->marks[place] = (struct mark){time_fine, id};
}

static int64_t smear(struct sides *sides, int64_t time_fine, double jitter_ns)
{
    time_fine += RICH_SPREAD_FINE / 2 + llround(random_normal(&sides->random) * jitter_ns / FINE_NS);
    return MAX(time_fine, 0);
}

void sides_add(struct sides *sides, const struct particle *particle)
{
    for (const struct hit *hit = particle_hits(particle); hit < particle_hits(particle) + particle->hit_count;
         hit++)
        mark(&sides->side[SIDE_CLASSIC],
             particle->time_fine + hit->time_fine +
                 fine_of_ns(
                     sides->settings->board_offsets_ns.item[geometry_board(sides->geometry, hit->channel)]),
             0);

    /* The mix of rings has no tracks to follow, so there every particle reaches both vetoes. */
    const struct decay *decay = &particle->truth.decay;
    unsigned muons = decay->muv3_hits;
    double energy_gev = decay->lkr_gev;
    for (unsigned i = 0; !decay->channel && i < particle->truth.count; i++) {
        struct rich_track track = particle->truth.track[i];
        muons += track.kind == TRACK_MUON;
        energy_gev += track.kind == TRACK_MUON ? lkr_muon_gev
                      : track.kind == TRACK_ELECTRON
                          ? track.momentum_gev
                          : track.momentum_gev * random_between(&sides->random, 0, 0.8);
    }
    if (muons)
        mark(&sides->side[SIDE_MUV3], smear(sides, particle->time_fine, muv3_jitter_ns),
             muons > 1 ? MUV3_TWO_MUONS : 0);
    if (energy_gev >= lkr_threshold_gev)
        mark(&sides->side[SIDE_LKR], smear(sides, particle->time_fine, lkr_jitter_ns),
             energy_gev >= lkr_high_energy_gev ? LKR_HIGH_ENERGY : 0);
}

/* Turns the first `count` hits into primitives, in place. A bin takes the next one with it, so that a
 * particle on the line between them is counted once. Returns how many there are. */
static size_t count_hits(struct mark *marks, size_t count, unsigned threshold)
{
    size_t primitives = 0;
    for (size_t next = 0; next < count;) {
        int64_t end_fine = (marks[next].time_fine / CLASSIC_BIN_FINE + 2) * CLASSIC_BIN_FINE, sum_fine = 0,
                hits = 0;
        do {
            sum_fine += marks[next++].time_fine;
            hits++;
        } while (next < count && marks[next].time_fine < end_fine);
        if (hits >= threshold)
            marks[primitives++] = (struct mark){
                (sum_fine + hits / 2) / hits, (1U << MIN((hits - 1) / CLASSIC_STEP_HITS, CLASSIC_BITS)) - 1};
    }
    return primitives;
}

static int close_frame(struct sides *sides, enum side_source source)
{
    struct side *side = &sides->side[source];
    size_t marks = 0;
    while (marks < side->count && side->marks[marks].time_fine / FRAME_FINE <= sides->frame)
        marks++;
    size_t count =
        source == SIDE_CLASSIC ? count_hits(side->marks, marks, sides->settings->classic_hits) : marks;
    if (count > MTP_PRIMITIVES_MAX)
        return FAIL(ERANGE, "frame %u has more primitives than an MTP carries: lower the rate", sides->frame);

    uint32_t words[MTP_PRIMITIVES_MAX] = {0};
    for (size_t i = 0; i < count; i++)
        words[i] = mtp_word(side->marks[i].time_fine % FRAME_FINE, side->marks[i].id);
    encode(sides, source, sides->frame + sides->settings->side[source].delay_frames, words, count);
    side->count -= marks;
    if (marks)
        memmove(side->marks, side->marks + marks, side->count * sizeof(struct mark));
    return 0;
}

int sides_send_frame(struct sides *sides, bool ends_burst)
{
    int status = 0;
    for (enum side_source source = 0; source < SIDE_SOURCES && !status; source++)
        status = close_frame(sides, source);
    for (uint32_t ahead = 0; ahead <= (ends_burst ? L0TP_SKIP_MAX : 0); ahead++)
        for (enum side_source source = 0; source < SIDE_SOURCES && !status; source++) {
            const struct side *side = &sides->side[source];
            size_t place = (sides->frame + ahead) % COUNT_OF(side->packet);
            if (ahead <= sides->settings->side[source].delay_frames)
                status = sides->sink(sides->context, side->packet[place].payload, side->packet[place].length);
        }
    sides->frame++;
    return status;
}

#include "trigger/l0/events/reframer.h"

#include "common/base/error.h"
#include "include/warptrig_plugin.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* The hits of one such bin of time are a cluster. No bin spans an edge, so two frames cluster alike. */
    BIN_FINE = 8,
    CLUSTER_HITS_MAX = (1 << BOARD_CLUSTER_SHIFT) - 1,
    PACKET_HITS_MAX =
        (UDP_FRAME_BYTES_MAX - sizeof(struct board_header)) / (sizeof(int32_t) + sizeof(uint16_t)),
    HELD_MAX = FRAME_HITS_MAX + WARPTRIG_SLICE_HITS_MAX,
};
#define TIME_MAX_PS 10000000000000000LL

/* One board's hits that some frame still needs. A key is time_fine * BOARD_CHANNELS + channel. */
struct held {
    uint32_t digest;          /* of the last slice */
    struct board_header next; /* of the packet to come */
    bool ended;
    int64_t end_ps;
    size_t first, count; /* keys before `first` are done with */
    int64_t key[HELD_MAX];
};

struct reframer {
    struct assembler_config config;
    uint32_t due_boards; /* those that may have a packet to give */
    struct held board[BOARDS_MAX];
    struct warptrig_slice slice;
    int32_t clusters[PACKET_HITS_MAX];
    uint16_t hits[PACKET_HITS_MAX];
    uint8_t payload[UDP_FRAME_BYTES_MAX];
};

struct reframer *reframer_open(const struct assembler_config *config)
{
    struct reframer *reframer = allocate(1, sizeof(*reframer));
    reframer->config = *config;
    for (unsigned board = 0; board < BOARDS_MAX; board++)
        reframer->board[board].end_ps = -1;
    return reframer;
}

void reframer_close(struct reframer *reframer)
{
    free(reframer);
}

static int64_t fine_of(int64_t time_ps)
{
    return (int64_t)((double)time_ps * (1e-3 / FINE_NS));
}

/* A longer slice would put its board so far ahead that the others are given up. */
static enum packet_fate check(const struct assembler_config *config, const struct warptrig_slice *slice)
{
    if (slice->board >= BOARDS_MAX || !(config->board_mask >> slice->board & 1))
        return PACKET_UNKNOWN_BOARD;
    if (slice->start_ps < 0 || slice->end_ps <= slice->start_ps || slice->end_ps > TIME_MAX_PS)
        return PACKET_BAD_HEADER;
    if (slice->hit_count > WARPTRIG_SLICE_HITS_MAX ||
        fine_of(slice->end_ps - slice->start_ps) > (int64_t)config->lag_frames * FRAME_FINE / 2)
        return PACKET_OVERSIZE;
    for (const struct warptrig_slice_hit *hit = slice->hit; hit < slice->hit + slice->hit_count; hit++)
        if (hit->channel >= BOARD_CHANNELS || hit->time_ps < slice->start_ps || hit->time_ps >= slice->end_ps)
            return PACKET_BAD_CLUSTERS;
    return PACKET_USED;
}

/* Shell's method, as qsort() may allocate. */
static void sort(int64_t *keys, size_t count)
{
    static const size_t gaps[] = {701, 301, 132, 57, 23, 10, 4, 1};
    for (const size_t *gap = gaps; gap < gaps + COUNT_OF(gaps); gap++)
        for (size_t i = *gap; i < count; i++) {
            int64_t key = keys[i];
            size_t place = i;
            for (; place >= *gap && keys[place - *gap] > key; place -= *gap)
                keys[place] = keys[place - *gap];
            keys[place] = key;
        }
}

/* After a gap, the board goes on with the first frame that the gap does not touch. */
static void begin_at(struct held *held, const struct warptrig_slice *slice, uint8_t source)
{
    uint32_t frame = slice->start_ps ? (fine_of(slice->start_ps) + BOARD_EDGE_FINE) / FRAME_FINE + 1 : 0;
    held->next = (struct board_header){BOARD_FORMAT_VERSION, source, slice->board, .frame = frame,
                                       .spill = slice->spill};
    held->first = held->count = 0;
}

static enum packet_fate hold(struct held *held, const struct warptrig_slice *slice, uint8_t source)
{
    bool same_spill = slice->spill == held->next.spill;
    uint32_t digest = slice->start_ps + slice->hit_count;
    for (size_t i = 0; i < slice->hit_count; i++)
        digest = digest * 31 + slice->hit[i].time_ps * BOARD_CHANNELS + slice->hit[i].channel;
    if (same_spill && slice->end_ps == held->end_ps) {
        if (digest == held->digest)
            return PACKET_DUPLICATE;
        held->end_ps--; /* a gap, so the frame in which the slice ends stays incomplete */
        return PACKET_CONFLICT;
    }
    held->digest = digest;
    if (!same_spill || held->ended || slice->start_ps != held->end_ps)
        begin_at(held, slice, source);
    if (held->count - held->first + slice->hit_count > HELD_MAX)
        return PACKET_OVERFULL; /* which leaves a gap */
    held->end_ps = slice->end_ps;
    held->ended = slice->ends_spill;

    held->count -= held->first;
    memmove(held->key, held->key + held->first, held->count * sizeof(*held->key));
    held->first = 0;
    int64_t *added = held->key + held->count;
    for (size_t i = 0; i < slice->hit_count; i++)
        added[i] = fine_of(slice->hit[i].time_ps) * BOARD_CHANNELS + slice->hit[i].channel;
    sort(added, slice->hit_count);
    held->count += slice->hit_count;
    return PACKET_USED;
}

enum packet_fate reframer_add(struct reframer *reframer, const struct udp_datagram *datagram)
{
    struct warptrig_slice *slice = memset(&reframer->slice, 0, offsetof(struct warptrig_slice, hit));
    enum warptrig_decoded decoded =
        reframer->config.decode(datagram->payload, datagram->length, datagram->to.port, slice);
    if (decoded != WARPTRIG_DECODED)
        return decoded == WARPTRIG_NOT_MINE ? PACKET_FOREIGN : PACKET_BAD_LENGTH;
    enum packet_fate fate = check(&reframer->config, slice);
    if (fate != PACKET_USED)
        return fate;
    reframer->due_boards |= 1U << slice->board;
    return hold(&reframer->board[slice->board], slice, reframer->config.source);
}

uint32_t reframer_slice_frame(const struct reframer *reframer)
{
    return fine_of(reframer->slice.start_ps) / FRAME_FINE;
}

static int64_t time_in_frame(const struct held *held, size_t index)
{
    return held->key[index] / BOARD_CHANNELS - (int64_t)held->next.frame * FRAME_FINE;
}

/* Takes as many of the frame's hits as a packet holds. False if some are left. */
static bool fill_packet(struct reframer *reframer, struct held *held, struct board_header *header)
{
    while (held->first < held->count && time_in_frame(held, held->first) < -BOARD_EDGE_FINE)
        held->first++;
    int32_t *cluster = NULL;
    for (size_t i = held->first + (size_t)header->sequence * PACKET_HITS_MAX;
         i < held->count && time_in_frame(held, i) < FRAME_FINE + BOARD_EDGE_FINE; i++) {
        if (header->hit_count == PACKET_HITS_MAX)
            return false;
        int32_t time_fine = time_in_frame(held, i);
        if (!cluster || (time_fine & -BIN_FINE) > board_cluster_time(*cluster) ||
            board_cluster_hits(*cluster) == CLUSTER_HITS_MAX) {
            cluster = &reframer->clusters[header->cluster_count++];
            *cluster = board_cluster(time_fine, 0);
        }
        reframer->hits[header->hit_count++] =
            board_hit(held->key[i] % BOARD_CHANNELS, time_fine - board_cluster_time(*cluster));
        ++*cluster;
    }
    return true;
}

/* The payload's length, or 0 if the board has nothing to give. */
static size_t next_of(struct reframer *reframer, struct held *held, bool flushed)
{
    int64_t ahead_fine = fine_of(held->end_ps - held->ended) - (int64_t)held->next.frame * FRAME_FINE;
    bool covered = ahead_fine >= (held->ended ? 0 : FRAME_FINE + BOARD_EDGE_FINE);
    if (!covered && !(flushed && held->count && time_in_frame(held, held->count - 1) >= 0))
        return 0;

    struct board_header header = held->next;
    bool is_last = fill_packet(reframer, held, &header);
    header.flags = (is_last && covered ? BOARD_LAST_PACKET : 0) |
                   (held->ended && ahead_fine < FRAME_FINE ? BOARD_END_OF_BURST : 0);
    held->next.frame += is_last;
    held->next.sequence = is_last ? 0 : header.sequence + 1;
    return board_encode(reframer->payload, &header, reframer->clusters, reframer->hits);
}

bool reframer_next(struct reframer *reframer, bool flushed, struct board_packet *packet)
{
    uint32_t *boards = &reframer->due_boards;
    for (*boards |= flushed ? reframer->config.board_mask : 0; *boards; *boards &= *boards - 1) {
        size_t length = next_of(reframer, &reframer->board[__builtin_ctz(*boards)], flushed);
        if (!length)
            continue;
        enum board_verdict verdict = board_decode(reframer->payload, length, packet);
        assert(verdict == BOARD_OK);
        return true;
    }
    return false;
}

#include "trigger/l0/events/assembler.h"

#include "common/base/error.h"
#include "trigger/l0/events/reframer.h"
#include "trigger/l0/events/suspects.h"

#include <stdlib.h>

/* Distances are counted in turns: the frames that this queue takes. */
enum {
    WINDOW_TURNS = 128,
    MISSES_BEFORE_ABSENT = 3, /* after so many frames in a row, a board is no longer waited for */
};

struct assembler {
    struct assembler_config config;
    counter *fates;

    bool started, ended, flushed;
    uint32_t spill; /* as in struct frame */
    uint32_t next;  /* the oldest frame not yet given out */
    uint32_t awaited_boards;
    uint32_t front[BOARDS_MAX];  /* each board's newest frame; never far behind `next` */
    uint32_t latest[BOARDS_MAX]; /* and the one that it sent last */
    uint8_t misses[BOARDS_MAX];
    int64_t last_use_ns;

    struct frame *open[WINDOW_TURNS];
    struct frame *spare[WINDOW_TURNS]; /* a stack, so that the one still in the cache is used again */
    unsigned spare_count;
    unsigned packets_held;
    unsigned packets_in[WINDOW_TURNS];

    struct suspects suspects;
    unsigned suspects_in_a_row; /* since a packet was last used */
    unsigned turns_since_suspect;
    enum { SUSPECTS_WAIT, SUSPECTS_LEAD, SUSPECTS_JOIN } verdict;

    /* With a plugin, the packets that arrive are not those that fill frames. */
    struct reframer *reframer;
    counter *arrival_fates, reframed_fates[PACKET_FATE_COUNT];
    uint64_t arrivals_unbooked;
};

struct assembler_config assembler_config_of(const struct settings *settings, const struct geometry *geometry)
{
    return (struct assembler_config){
        .board_mask = geometry->board_mask,
        .source = settings->network.source_id,
        .udp_port = settings->network.udp_port,
        .queues = 1,
        .lag_frames = settings->trigger.lag_frames,
        .timeout_ns = INT64_MAX,
        .decode = settings->network.decode,
    };
}

struct assembler *assembler_open(const struct assembler_config *config, counter fates[PACKET_FATE_COUNT])
{
    assert(config->lag_frames < WINDOW_TURNS && powerof2(config->queues));
    struct assembler *assembler = allocate(1, sizeof(*assembler));
    assembler->config = *config;
    assembler->arrival_fates = fates;
    assembler->fates = config->decode ? assembler->reframed_fates : fates;
    assembler->reframer = config->decode ? reframer_open(config) : NULL;
    while (assembler->spare_count < WINDOW_TURNS)
        assembler->spare[assembler->spare_count++] = allocate(1, frame_bytes(config->board_mask));
    suspects_open(&assembler->suspects);
    return assembler;
}

void assembler_close(struct assembler *assembler)
{
    if (!assembler)
        return;
    for (unsigned i = 0; i < WINDOW_TURNS; i++) {
        free(assembler->open[i]);
        if (i < assembler->spare_count)
            free(assembler->spare[i]);
    }
    reframer_close(assembler->reframer);
    suspects_close(&assembler->suspects);
    free(assembler);
}

void assembler_flush(struct assembler *assembler)
{
    assembler->flushed = true;
}

static int32_t turns_ahead(const struct assembler *assembler, uint32_t frame)
{
    return (int32_t)(frame - assembler->next) >> __builtin_ctz(assembler->config.queues);
}

static unsigned slot_of(const struct assembler *assembler, uint32_t frame)
{
    return (frame >> __builtin_ctz(assembler->config.queues)) % WINDOW_TURNS;
}

static uint32_t near_frames(const struct assembler *assembler)
{
    return assembler->config.lag_frames * assembler->config.queues;
}

/* Nothing speaks for the stream as it was, so weaker evidence is enough to leave it. */
static bool is_quiet(const struct assembler *assembler, int64_t now_ns)
{
    return !assembler->started || assembler->ended || assembler->flushed ||
           assembler->suspects_in_a_row >= SUSPECTS_MAX ||
           now_ns - assembler->last_use_ns > assembler->config.timeout_ns;
}

enum standing { IN_WINDOW, PAST_WINDOW, TOO_LATE, IN_DOUBT };

static enum standing standing_of(const struct assembler *assembler, const struct board_header *header,
                                 int64_t now_ns)
{
    if (!assembler->started || header->spill != (uint16_t)assembler->spill)
        return IN_DOUBT;
    int32_t ahead = turns_ahead(assembler, header->frame), lag = assembler->config.lag_frames;
    if (ahead < 0) {
        bool begins_again =
            header->frame < assembler->config.queues && ahead < -1 && is_quiet(assembler, now_ns);
        return begins_again || ahead < -WINDOW_TURNS ? IN_DOUBT : TOO_LATE;
    }
    if (assembler->ended || ahead - MAX(turns_ahead(assembler, assembler->front[header->board]), 0) >= lag)
        return IN_DOUBT;
    return ahead < WINDOW_TURNS ? IN_WINDOW : PAST_WINDOW;
}

static void settle(struct assembler *assembler, const struct board_packet *packet, enum standing standing,
                   int64_t arrival_ns)
{
    const struct board_header *header = &packet->header;
    if (standing == IN_DOUBT) {
        counter_add(&assembler->fates[PACKET_WILD], 1);
        return;
    }
    /* A board that is no longer waited for may come back just behind the others. */
    if (turns_ahead(assembler, header->frame) > -(int32_t)assembler->config.lag_frames / 2) {
        assembler->awaited_boards |= 1U << header->board;
        assembler->misses[header->board] = 0;
    }
    if (standing == TOO_LATE) {
        counter_add(&assembler->fates[PACKET_LATE], 1);
        return;
    }

    unsigned slot = slot_of(assembler, header->frame);
    if (!assembler->open[slot]) {
        assembler->open[slot] = assembler->spare[--assembler->spare_count];
        frame_reset(assembler->open[slot], assembler->config.board_mask, assembler->spill, header->frame,
                    arrival_ns);
    }
    counter_add(&assembler->fates[frame_add(assembler->open[slot], packet, arrival_ns)], 1);
    assembler->packets_in[slot]++;
    assembler->packets_held++;
    if ((int32_t)(header->frame - assembler->front[header->board]) > 0)
        assembler->front[header->board] = header->frame;
    assembler->latest[header->board] = header->frame;
    assembler->last_use_ns = arrival_ns;
    assembler->suspects_in_a_row = 0;
}

static void drop_oldest_suspect(struct assembler *assembler)
{
    counter_add(&assembler->fates[PACKET_WILD], 1);
    suspects_pop(&assembler->suspects);
}

static enum packet_fate check(const struct assembler_config *config, const struct udp_datagram *datagram,
                              struct board_packet *packet)
{
    if ((uint16_t)(datagram->to.port - config->udp_port) >= QUEUES_MAX)
        return PACKET_FOREIGN;
    if (datagram->length > UDP_FRAME_BYTES_MAX)
        return PACKET_OVERSIZE;
    enum board_verdict verdict = board_decode(datagram->payload, datagram->length, packet);
    if (verdict != BOARD_OK)
        return packet_fate_of_board(verdict);
    const struct board_header *header = &packet->header;
    if (header->source != config->source || header->board >= BOARDS_MAX ||
        !(config->board_mask >> header->board & 1))
        return PACKET_UNKNOWN_BOARD;
    return (header->frame & (config->queues - 1)) == config->queue ? PACKET_USED : PACKET_WRONG_QUEUE;
}

static inline void admit(struct assembler *assembler, const struct board_packet *packet, int64_t now_ns)
{
    enum standing standing = standing_of(assembler, &packet->header, now_ns);
    if (standing == IN_WINDOW || standing == TOO_LATE) {
        settle(assembler, packet, standing, now_ns);
        return;
    }
    if (assembler->suspects.count == SUSPECTS_MAX)
        drop_oldest_suspect(assembler);
    suspects_push(&assembler->suspects, packet, now_ns, near_frames(assembler));
    assembler->suspects_in_a_row++;
    assembler->turns_since_suspect = 0;
    if (standing == PAST_WINDOW)
        assembler->verdict = SUSPECTS_JOIN;
}

bool assembler_add(struct assembler *assembler, const struct udp_datagram *datagram, int64_t now_ns)
{
    struct board_packet packet;
    enum packet_fate fate =
        assembler->reframer ? reframer_add(assembler->reframer, datagram) : PACKET_FOREIGN;
    if (fate == PACKET_FOREIGN && (fate = check(&assembler->config, datagram, &packet)) == PACKET_USED)
        admit(assembler, &packet, now_ns);
    if (fate != PACKET_USED)
        counter_add(&assembler->arrival_fates[fate], 1);
    else if (assembler->reframer)
        assembler->arrivals_unbooked++;
    return fate == PACKET_USED;
}

/* Each arrival gets one fate: that of a reframed packet that went unused, while there are any. One arrival is
 * kept back to answer for the suspects. */
static void book_arrivals(struct assembler *assembler)
{
    while (assembler->arrivals_unbooked > (assembler->suspects.count > 0)) {
        enum packet_fate fate = PACKET_FATE_COUNT - 1;
        while (fate != PACKET_USED && !counter_read(&assembler->reframed_fates[fate]))
            fate--;
        assembler->reframed_fates[fate] = 0;
        counter_add(&assembler->arrival_fates[fate], 1);
        assembler->arrivals_unbooked--;
    }
}

static bool admit_reframed(struct assembler *assembler, int64_t now_ns)
{
    struct board_packet packet;
    if (!reframer_next(assembler->reframer, assembler->flushed, &packet)) {
        book_arrivals(assembler);
        return false;
    }
    admit(assembler, &packet, now_ns);
    return true;
}

static bool is_forward(const struct assembler *assembler, struct position position)
{
    int16_t spills_ahead = position.spill - assembler->spill;
    return spills_ahead ? spills_ahead > 0 : turns_ahead(assembler, position.frame) >= 0;
}

/* Two boards can lead the stream forward, and back too once the stream is quiet. One board can only lead it
 * forward, by talking on while the others are silent: a board that is late or has restarted must not drag
 * them along. */
static bool suspects_lead(const struct assembler *assembler, int64_t now_ns)
{
    const struct suspects *suspects = &assembler->suspects;
    const struct suspect *newest = suspect_at(suspects, suspects->count - 1);
    bool forward = !assembler->started || is_forward(assembler, suspect_position(newest));
    uint32_t agreeing = suspects_agreeing(suspects, near_frames(assembler));
    bool seconded = suspects->seconded & agreeing;
    bool new_spill = (int16_t)(newest->packet.header.spill - assembler->spill) > 0 ||
                     newest->packet.header.frame < near_frames(assembler);
    /* Boards that missed the end of burst start no spill by going on. */
    if (assembler->ended && !new_spill && agreeing != assembler->config.board_mask)
        return false;
    if (!powerof2(agreeing) || (seconded && agreeing == assembler->config.board_mask))
        return forward || is_quiet(assembler, now_ns);

    if (assembler->flushed)
        return forward && assembler->suspects_in_a_row && (seconded || !assembler->started);
    int64_t alone_ns = newest->arrival_ns - MAX(suspect_at(suspects, 0)->arrival_ns, assembler->last_use_ns);
    return forward && seconded &&
           (assembler->suspects_in_a_row >= SUSPECTS_MAX || alone_ns > assembler->config.timeout_ns);
}

static void start_at(struct assembler *assembler, uint32_t frame)
{
    assembler->next = frame;
    assembler->started = true;
    assembler->ended = false;
    assembler->awaited_boards = assembler->config.board_mask;
    for (unsigned board = 0; board < BOARDS_MAX; board++) {
        assembler->front[board] = frame - assembler->config.queues;
        assembler->misses[board] = 0;
    }
}

void assembler_resume(struct assembler *assembler, uint32_t spill, uint32_t last_frame, bool ended_burst)
{
    start_at(assembler, last_frame + assembler->config.queues);
    assembler->spill = spill;
    assembler->ended = ended_burst;
}

static void follow_suspects(struct assembler *assembler)
{
    struct position start = suspects_start(&assembler->suspects, near_frames(assembler));
    bool new_number = !assembler->started || start.spill != (uint16_t)assembler->spill;
    if (new_number || assembler->ended || !is_forward(assembler, start)) {
        assembler->spill = new_number ? start.spill : assembler->spill + (1 << 16);
        if (start.frame < near_frames(assembler))
            start.frame = assembler->config.queue; /* the first frames may yet come */
    }
    start_at(assembler, start.frame);
    assembler->verdict = SUSPECTS_JOIN;
}

/* Whether the boards that gave `finished` of the oldest frame, and at least one board, are far past it. */
static bool is_outrun(const struct assembler *assembler, uint32_t finished)
{
    uint32_t far_ahead = 0;
    for (uint32_t boards = assembler->config.board_mask; boards; boards &= boards - 1)
        if (turns_ahead(assembler, assembler->front[__builtin_ctz(boards)]) >=
            (int32_t)assembler->config.lag_frames)
            far_ahead |= boards & -boards;
    return far_ahead && !(finished & ~far_ahead);
}

/* A board that has since gone back to earlier frames may have sent a wild packet, and the true one is to
 * come. */
static bool have_reached(const struct assembler *assembler, uint32_t boards)
{
    for (; boards; boards &= boards - 1)
        if (turns_ahead(assembler, assembler->latest[__builtin_ctz(boards)]) < 0)
            return false;
    return true;
}

static bool oldest_is_due(const struct assembler *assembler, int64_t now_ns)
{
    unsigned slot = slot_of(assembler, assembler->next);
    const struct frame *oldest = assembler->open[slot];
    uint32_t finished = oldest ? oldest->finished_boards : 0;
    bool is_whole = finished && !(assembler->awaited_boards & ~finished);
    if ((is_whole && have_reached(assembler, finished)) || is_outrun(assembler, finished))
        return true;
    /* After a stall of ours, what is missing may be in the same burst as the packet just taken. */
    if (now_ns == assembler->last_use_ns)
        return false;
    /* One packet from the future may be wild, and is no reason to pass over the frames before it. */
    if (!oldest && assembler->packets_held < 2)
        return false;
    while (!assembler->open[slot])
        slot = (slot + 1) % WINDOW_TURNS;
    return now_ns - assembler->open[slot]->first_arrival_ns > assembler->config.timeout_ns;
}

/* Moves on by one turn, and returns that frame unless none of it came. */
static const struct frame *advance(struct assembler *assembler)
{
    unsigned slot = slot_of(assembler, assembler->next);
    struct frame *frame = assembler->open[slot];
    assembler->next += assembler->config.queues;
    assembler->turns_since_suspect++;
    if (!frame)
        return NULL;

    for (uint32_t boards = frame->board_mask & ~frame->finished_boards; boards; boards &= boards - 1) {
        unsigned board = __builtin_ctz(boards);
        if (turns_ahead(assembler, assembler->front[board]) >= 0)
            continue; /* it lost a packet, but is still with us */
        assembler->front[board] = frame->number;
        if (assembler->awaited_boards >> board & 1 && ++assembler->misses[board] >= MISSES_BEFORE_ABSENT)
            assembler->awaited_boards &= ~(1U << board);
    }
    assembler->ended |= frame->ends_burst;
    assembler->packets_held -= assembler->packets_in[slot];
    assembler->packets_in[slot] = 0;
    assembler->open[slot] = NULL;
    return assembler->spare[assembler->spare_count++] = frame;
}

/* Takes one step in settling the suspects: false when there is none to take, true with *blocked set when the
 * oldest frame has to go first. */
static bool settle_suspects(struct assembler *assembler, int64_t now_ns, bool *blocked)
{
    struct suspects *suspects = &assembler->suspects;
    if (!suspects->count) {
        assembler->verdict = SUSPECTS_WAIT;
        return false;
    }

    if (assembler->verdict == SUSPECTS_JOIN) {
        const struct suspect *oldest = suspect_at(suspects, 0);
        enum standing standing = standing_of(assembler, &oldest->packet.header, oldest->arrival_ns);
        if (!(*blocked = standing == PAST_WINDOW)) {
            settle(assembler, &oldest->packet, standing, oldest->arrival_ns);
            suspects_pop(suspects);
        }
    } else if (assembler->verdict == SUSPECTS_LEAD) {
        if (!(*blocked = assembler->packets_held))
            follow_suspects(assembler);
    } else if (suspects_lead(assembler, now_ns)) {
        assembler->verdict = SUSPECTS_LEAD;
    } else if (assembler->flushed || assembler->turns_since_suspect > assembler->config.lag_frames) {
        drop_oldest_suspect(assembler);
    } else {
        return false;
    }
    return true;
}

const struct frame *assembler_take(struct assembler *assembler, int64_t now_ns)
{
    for (;;) {
        bool must_advance = assembler->packets_held && oldest_is_due(assembler, now_ns);
        if (!must_advance && !settle_suspects(assembler, now_ns, &must_advance)) {
            if (assembler->reframer && admit_reframed(assembler, now_ns))
                continue;
            if (!assembler->flushed || !assembler->packets_held)
                return NULL;
            must_advance = true;
        }
        const struct frame *frame = must_advance ? advance(assembler) : NULL;
        if (frame)
            return frame;
    }
}

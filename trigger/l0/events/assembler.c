#include "trigger/l0/events/assembler.h"

#include "common/base/error.h"
#include "trigger/l0/events/frame_window.h"
#include "trigger/l0/events/history.h"

#include <stdlib.h>

struct assembler {
    struct assembler_config config;
    counter *fates;
    struct frame_window window;
    struct history history;
    const struct frame *given; /* the last one, until it has gone into the history */
    int64_t last_packet_ns;

    struct sender {
        struct position front; /* its newest frame that is borne out */
        struct position leap;
        bool has_leapt;
    } board[BOARDS_MAX];

    bool has_doubt; /* a frame that was given out has been contradicted; the earliest is the next */
    uint32_t doubted_frame;

    struct board_scratch unmasked;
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
    };
}

struct assembler *assembler_open(const struct assembler_config *config, counter fates[PACKET_FATE_COUNT])
{
    assert(config->lag_frames < WINDOW_TURNS && powerof2(config->queues));
    struct assembler *assembler = allocate(1, sizeof(*assembler));
    assembler->config = *config;
    assembler->fates = fates;
    frame_window_open(&assembler->window, &assembler->config, assembler->fates);
    return assembler;
}

void assembler_close(struct assembler *assembler)
{
    if (!assembler)
        return;
    frame_window_close(&assembler->window);
    free(assembler);
}

void assembler_flush(struct assembler *assembler)
{
    assembler->window.flushed = true;
}

static void doubt(struct assembler *assembler, uint32_t frame)
{
    if (!assembler->has_doubt || (int32_t)(frame - assembler->doubted_frame) < 0)
        assembler->doubted_frame = frame;
    assembler->has_doubt = true;
}

/* A packet with a wrong frame number must not pass for the true one, should that be lost. */
static void follow_board(struct assembler *assembler, unsigned number, struct position position)
{
    struct sender *board = &assembler->board[number];
    unsigned queues = assembler->config.queues;
    if (board->has_leapt) {
        if (!turns_between(board->leap, position, queues))
            return;
        board->has_leapt = false;
        int32_t turns = turns_between(board->front, position, queues);
        if (turns > -WINDOW_TURNS && turns <= LEAP_TURNS)
            frame_window_disown(&assembler->window, board->leap, number);
        else
            board->front = board->leap;
    }
    int32_t turns = turns_between(board->front, position, queues);
    board->has_leapt = turns > LEAP_TURNS && turns != TURNS_APART;
    if (board->has_leapt)
        board->leap = position;
    else if (turns > 0 || turns < -WINDOW_TURNS)
        board->front = position;
}

static inline void admit(struct assembler *assembler, const struct board_packet *packet, int64_t now_ns)
{
    const struct board_header *header = &packet->header;
    const struct assembler_config *config = &assembler->config;
    struct position position = {header->spill, header->frame};
    /* A capture that is played again repeats its numbers, after a pause or an end of burst. */
    if (now_ns - assembler->last_packet_ns > config->timeout_ns ||
        (assembler->history.has_ended && header->frame < config->queues))
        history_forget(&assembler->history);
    assembler->last_packet_ns = now_ns;

    struct board_packet unmasked;
    if (config->map && config->map->masking_boards >> header->board & 1)
        packet = board_unmask(packet, config->map, &assembler->unmasked, &unmasked);
    enum packet_fate fate = history_fate(&assembler->history, packet, config->queues);
    if (fate == PACKET_CONFLICT)
        doubt(assembler, header->frame);
    if (fate == PACKET_USED) {
        follow_board(assembler, header->board, position);
        fate = frame_window_add(&assembler->window, packet, now_ns);
    }
    if (fate != PACKET_USED)
        counter_add(&assembler->fates[fate], 1);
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
    if (header->source == config->source && header->board < BOARDS_MAX && config->map &&
        config->map->masked_boards >> header->board & 1)
        return PACKET_FOREIGN;
    if (header->source != config->source || header->board >= BOARDS_MAX ||
        !(config->board_mask >> header->board & 1))
        return PACKET_UNKNOWN_BOARD;
    if (board_is_wide(header) != (config->map && config->map->is_wide))
        return PACKET_BAD_HEADER;
    return (header->frame & (config->queues - 1)) == config->queue ? PACKET_USED : PACKET_WRONG_QUEUE;
}

bool assembler_add(struct assembler *assembler, const struct udp_datagram *datagram, int64_t now_ns)
{
    struct board_packet packet;
    enum packet_fate fate = check(&assembler->config, datagram, &packet);
    if (fate == PACKET_USED)
        admit(assembler, &packet, now_ns);
    else
        counter_add(&assembler->fates[fate], 1);
    return fate == PACKET_USED;
}

const struct frame *assembler_take(struct assembler *assembler, int64_t now_ns)
{
    if (assembler->given) /* only now, so that it does not hold up that frame's events */
        history_add(&assembler->history, assembler->given, assembler->config.queues);
    struct frame *frame = frame_window_take(&assembler->window, now_ns);
    if (frame && assembler->has_doubt) {
        frame->doubts_frames = MAX((int32_t)(frame->number - assembler->doubted_frame), 1);
        assembler->has_doubt = false;
    }
    return assembler->given = frame;
}

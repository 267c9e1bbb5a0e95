#include "dpdk-rx/idle_responder.h"

#include "formats/wire/board.h"
#include "formats/wire/mtp.h"

#include <string.h>

static void respond(struct idle_responder *responder, const struct port_packet *packet)
{
    struct udp_datagram datagram;
    struct board_header board;
    if (!packet->bytes || udp_parse_ethernet(packet->bytes, packet->length, false, &datagram) != UDP_OK ||
        datagram.length < sizeof(board))
        return;
    memcpy(&board, datagram.payload, sizeof(board));
    if (!(board.flags & BOARD_LAST_PACKET) || ++responder->boards_heard < responder->boards)
        return;
    responder->boards_heard = 0;
    responder->next_frame = board.flags & BOARD_END_OF_BURST ? 0 : board.frame + 1;

    struct port_packet answer;
    if (!port_allocate(responder->port, &answer))
        return;
    size_t length = mtp_encode(answer.bytes + UDP_FRAME_HEADER_BYTES,
                               &(struct mtp_header){.frame = board.frame}, NULL, 0);
    datagram.from.port = responder->network->l0tp_port;
    answer.length = udp_wrap(answer.bytes, &datagram.to, &datagram.from, length);
    if (!port_send(responder->port, 0, &answer, 1))
        port_free(&answer, 1);
}

static bool poll_port(void *state)
{
    struct idle_responder *responder = state;
    struct port_packet packets[PORT_PACKETS_MAX];
    unsigned queue = responder->next_frame % (1U << responder->network->queues_log2);
    /* Takes no more packets than there are boards still to be heard, which keeps the queues in step. */
    unsigned count =
        port_receive(responder->port, queue, packets, responder->boards - responder->boards_heard);
    for (unsigned i = 0; i < count; i++)
        respond(responder, &packets[i]);
    port_free(packets, count);
    return count;
}

struct rt_task idle_responder_task(struct idle_responder *responder, struct port *port,
                                   const struct network_settings *network, const struct geometry *geometry)
{
    *responder = (struct idle_responder){port, network, .boards = __builtin_popcount(geometry->board_mask)};
    return (struct rt_task){"idle", poll_port, responder};
}

#include "dpdk-rx/eal.h"
#include "dpdk-rx/port_socket.h"
#include "dpdk-rx/port_state.h"
#include "formats/wire/fate.h"

#include <pthread.h>
#include <rte_ethdev.h>

/* Vectorised drivers round a request down to a multiple of 4 or of this. */
enum { BURST_STEP = 8 };
static_assert(PORT_PACKETS_MAX % BURST_STEP == 0, "a request that is rounded up fits the stash");

static pthread_key_t farewell;

static void unregister_thread(void *unused)
{
    (void)unused;
    rte_thread_unregister();
}

static void make_farewell(void)
{
    pthread_key_create(&farewell, unregister_thread);
}

/* DPDK gives a cache of buffers only to the threads that it knows. This happens on a thread's first poll. */
static void introduce_thread(void)
{
    static _Thread_local bool introduced;
    if (introduced)
        return;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_farewell);
    pthread_setspecific(farewell, &farewell); /* it has few places, and the poll loops may be started again */
    rte_thread_register();
    eal_release_interrupts(); /* see ports_open() */
    introduced = true;
}

/* The store and the load are sequentially consistent, as are their mirror images in close_off(). */
static bool enter(const struct port *port, struct gate *gate)
{
    introduce_thread();
    if (!port->guarded)
        return true;
    gate->inside = true;
    return !port->closed_off;
}

static void leave(struct gate *gate)
{
    atomic_store_explicit(&gate->inside, false, memory_order_release);
}

/* Once nobody takes samples any more, this costs one load. */
static void keep_sample(struct port *port, const struct port_packet *packet)
{
    enum sample_state wanted = SAMPLE_WANTED;
    if (atomic_load_explicit(&port->sample_state, memory_order_relaxed) != SAMPLE_WANTED || !packet->bytes ||
        !atomic_compare_exchange_strong(&port->sample_state, &wanted, SAMPLE_FILLING))
        return;
    memcpy(port->sample.bytes, packet->bytes, port->sample.length = packet->length);
    port->sample_state = SAMPLE_FULL; /* for port_take_sample() */
}

bool port_take_sample(struct port *port, struct port_sample *sample)
{
    if (port->sample_state != SAMPLE_FULL)
        return false;
    *sample = port->sample;
    port->sample_state = SAMPLE_WANTED;
    return true;
}

unsigned port_receive(struct port *port, unsigned queue, struct port_packet *packets, unsigned most)
{
    struct stash *stash = &port->stash[queue];
    if (stash->next == stash->count) {
        stash->next = 0;
        stash->count = enter(port, &port->receiving[queue])
                           ? rte_eth_rx_burst(port->id, queue, stash->buffer, roundup(most, BURST_STEP))
                           : 0;
        leave(&port->receiving[queue]);
    }
    struct rte_mbuf **buffers = stash->buffer + stash->next;
    unsigned count = MIN(most, stash->count - stash->next);
    stash->next += count;

    for (unsigned i = 0; i < count; i++) {
        size_t length = rte_pktmbuf_pkt_len(buffers[i]);
        const void *bytes = length > UDP_FRAME_BYTES_MAX
                                ? NULL
                                : rte_pktmbuf_read(buffers[i], 0, length, port->joined[queue][i]);
        packets[i] = (struct port_packet){(uint8_t *)bytes, length, buffers[i]};
    }
    if (count)
        keep_sample(port, packets);
    return count;
}

void ports_discard(struct port *const *ports, size_t count, uint32_t ip)
{
    enum { BURSTS_MAX = 1024 }; /* over what a queue holds, as more may keep coming */
    struct port_packet packets[PORT_PACKETS_MAX];
    struct udp_datagram datagram;
    for (struct port *const *port = ports; port < ports + count; port++)
        for (unsigned queue = 0; queue < (*port)->queues; queue++)
            for (unsigned burst = 0, got = PORT_PACKETS_MAX; got == PORT_PACKETS_MAX && burst < BURSTS_MAX;
                 burst++) {
                got = port_receive(*port, queue, packets, PORT_PACKETS_MAX);
                for (const struct port_packet *packet = packets; packet < packets + got; packet++) {
                    enum packet_fate fate = packet_unwrap(packet->bytes, packet->length, ip, &datagram);
                    (*port)->receiver_drops += fate != PACKET_ARP && fate != PACKET_FOREIGN;
                }
                port_free(packets, got);
            }
}

bool port_allocate(struct port *port, struct port_packet *packet)
{
    introduce_thread();
    struct rte_mbuf *buffer = rte_pktmbuf_alloc(port->pool);
    if (buffer)
        *packet = (struct port_packet){rte_pktmbuf_mtod(buffer, uint8_t *), 0, buffer};
    return buffer;
}

/* A memif peer finds it sooner in the shared cache, where a NIC's DMA would leave it, than in this core's.
 * Processors that lack the instruction take it for a no-op. */
void port_stage(const struct port *port, const struct port_packet *packet)
{
    for (size_t offset = 0; port->guarded && offset < packet->length; offset += CACHE_LINE_BYTES) {
#ifdef __x86_64__
        __asm__ volatile("cldemote %0" : : "m"(packet->bytes[offset]) : "memory");
#endif
    }
}

unsigned port_send(struct port *port, unsigned queue, const struct port_packet *packets, unsigned count)
{
    if (port->socket >= 0) {
        unsigned copied = port_socket_send(port->socket, packets, count);
        port_free(packets, copied);
        return copied;
    }
    struct rte_mbuf *buffers[PORT_PACKETS_MAX];
    for (unsigned i = 0; i < count; i++) {
        buffers[i] = packets[i].buffer;
        /* Not every driver pads a short frame. */
        size_t length = port->is_nic ? MAX(packets[i].length, LAN_FRAME_BYTES) : packets[i].length;
        if (length > packets[i].length)
            memset(packets[i].bytes + packets[i].length, 0, length - packets[i].length);
        buffers[i]->pkt_len = buffers[i]->data_len = length;
    }
    unsigned sent =
        enter(port, &port->sending[queue]) && count ? rte_eth_tx_burst(port->id, queue, buffers, count) : 0;
    leave(&port->sending[queue]);
    return sent;
}

bool port_send_copy(struct port *port, unsigned queue, const uint8_t *frame, size_t length)
{
    struct port_packet packet;
    if (!port_allocate(port, &packet))
        return false;
    memcpy(packet.bytes, frame, packet.length = length);
    bool sent = port_send(port, queue, &packet, 1);
    port_free(&packet, !sent);
    return sent;
}

void port_reclaim(struct port *port, unsigned queue)
{
    struct rte_mbuf *none = NULL;
    if (enter(port, &port->sending[queue]))
        rte_eth_tx_burst(port->id, queue, &none, 0);
    leave(&port->sending[queue]);
}

void port_free(const struct port_packet *packets, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        rte_pktmbuf_free(packets[i].buffer);
}

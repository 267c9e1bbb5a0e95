#include "common/base/clock.h"
#include "common/base/error.h"
#include "dpdk-rx/eal.h"
#include "dpdk-rx/memif_guard.h"
#include "dpdk-rx/port_memif.h"
#include "dpdk-rx/port_name.h"
#include "dpdk-rx/port_socket.h"

#include <rte_bus_vdev.h>
#include <rte_ethdev.h>
#include <rte_flow.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    DESCRIPTORS = 1024,
    POOL_CACHE = 128,
    BUFFERS_A_QUEUE = 4096, /* af_xdp alone keeps 2048 waiting for packets */
    EAL_OWN_BYTES = 48 << 20,
    CONNECT_ATTEMPTS = 500,
    CONNECT_PAUSE_NS = 10000000,
    READER_PATIENCE_S = 10,
    READER_PAUSE_NS = 1000000,
};

static bool eal_started;

static int dpdk_failure(int status, const char *step)
{
    return FAIL(EIO, "%s failed: %s", step, eal_complaint(rte_strerror(-status)));
}

static int attach(struct port *port, const struct port_device *device)
{
    int status = device->kind == DEVICE_PCI ? 0 : rte_vdev_init(device->name, device->arguments);
    if (!status && !rte_eth_dev_get_port_by_name(device->name, &port->id))
        return 0;
    const char *advice[] = {
        [DEVICE_PCI] = ("the NIC must be bound to vfio-pci or have a bifurcated driver, and this build must "
                        "have its driver"),
        [DEVICE_MEMIF] = "is another process listening under that name?",
        [DEVICE_INTERFACE] = "an interface takes root, or CAP_NET_RAW and CAP_NET_ADMIN",
        [DEVICE_OTHER] = "see DPDK's guide to that driver",
    };
    return FAIL(ENODEV, "%s (%s)", eal_complaint("DPDK found no such device"), advice[device->kind]);
}

static int configure(struct port *port, const struct network_settings *network, bool is_nic)
{
    int node = MAX(rte_eth_dev_socket_id(port->id), SOCKET_ID_ANY);
    char pool_name[RTE_MEMPOOL_NAMESIZE];
    snprintf(pool_name, sizeof(pool_name), "packets%u", port->id);
    port->pool = rte_pktmbuf_pool_create(pool_name, port->queues * BUFFERS_A_QUEUE - 1, POOL_CACHE, 0,
                                         RTE_PKTMBUF_HEADROOM + port_buffer_bytes(network),
                                         is_nic && rte_eal_has_hugepages() ? node : SOCKET_ID_ANY);
    if (!port->pool)
        return dpdk_failure(-rte_errno, "making packet buffers");

    /* A virtual port's MTU is its peer's or the kernel's business. */
    struct rte_eth_conf config = {.rxmode.mtu = is_nic ? network->mtu : 0};
    uint16_t receiving = DESCRIPTORS, sending = DESCRIPTORS;
    int status = rte_eth_dev_configure(port->id, port->queues, port->queues, &config);
    if (!status)
        status = rte_eth_dev_adjust_nb_rx_tx_desc(port->id, &receiving, &sending);
    for (unsigned queue = 0; queue < port->queues && !status; queue++) {
        status = rte_eth_rx_queue_setup(port->id, queue, receiving, node, NULL, port->pool);
        if (!status)
            status = rte_eth_tx_queue_setup(port->id, queue, sending, node, NULL);
    }
    if (!status)
        status = rte_eth_macaddr_get(port->id, (struct rte_ether_addr *)port->mac);
    return status ? dpdk_failure(status, "setting it up") : 0;
}

static int steer_to_queues(const struct port *port, uint16_t first_udp_port)
{
    for (uint16_t queue = 0; queue < port->queues; queue++) {
        struct rte_flow_item_udp udp = {.hdr.dst_port = rte_cpu_to_be_16(first_udp_port + queue)};
        struct rte_flow_item_udp mask = {.hdr.dst_port = UINT16_MAX};
        const struct rte_flow_item pattern[] = {
            {.type = RTE_FLOW_ITEM_TYPE_ETH},
            {.type = RTE_FLOW_ITEM_TYPE_IPV4},
            {.type = RTE_FLOW_ITEM_TYPE_UDP, .spec = &udp, .mask = &mask},
            {.type = RTE_FLOW_ITEM_TYPE_END},
        };
        const struct rte_flow_action actions[] = {
            {.type = RTE_FLOW_ACTION_TYPE_QUEUE, .conf = &(struct rte_flow_action_queue){queue}},
            {.type = RTE_FLOW_ACTION_TYPE_END},
        };
        struct rte_flow_error error = {0};
        if (!rte_flow_create(port->id, &(struct rte_flow_attr){.ingress = 1}, pattern, actions, &error))
            return FAIL(ENOTSUP, "it cannot steer UDP ports to queues (%s): use --queues 1",
                        error.message ? error.message : "no reason given");
    }
    return 0;
}

/* A memif client cannot start before its server listens, and is up only after their handshake. */
static int connect_memif(struct port *port)
{
    int attempts = 0;
    for (; attempts < CONNECT_ATTEMPTS && rte_eth_dev_start(port->id); attempts++)
        clock_sleep_ns(CONNECT_PAUSE_NS);
    if (attempts == CONNECT_ATTEMPTS)
        return FAIL(ECONNREFUSED, "nothing listens there: start 'warptrig run' with the same --port first");
    eal_complaint("");
    for (attempts = 0; attempts < CONNECT_ATTEMPTS && !port_is_up(port); attempts++)
        clock_sleep_ns(CONNECT_PAUSE_NS);
    if (attempts == CONNECT_ATTEMPTS)
        return FAIL(ECONNREFUSED, "the listener refused: it must be free, and have the same --queues (%s)",
                    eal_complaint("no reason given"));
    return 0;
}

static int open_port(struct port *port, const struct port_device *device,
                     const struct network_settings *network, enum port_role role)
{
    int lock_fd = -1, status = device->socket_file[0] ? memif_claim_socket(device->socket_file, &lock_fd) : 0;
    if (!status)
        status = attach(port, device);
    if (lock_fd >= 0)
        close(lock_fd);
    if (!status)
        status = configure(port, network, device->kind == DEVICE_PCI);
    if (status)
        return status;
    if (device->interface[0] && (port->socket = port_socket_open(device->interface)) < 0)
        return port->socket;
    if (device->kind == DEVICE_MEMIF && role == PORT_SENDER)
        return connect_memif(port);
    if ((status = rte_eth_dev_start(port->id)))
        return dpdk_failure(status, "starting it");
    if (device->kind == DEVICE_PCI && role == PORT_SENDER)
        rte_eth_promiscuous_enable(port->id); /* answers go to the address in the capture */
    bool steers = device->kind == DEVICE_PCI && role == PORT_TRIGGER && port->queues > 1;
    return steers ? steer_to_queues(port, network->udp_port) : 0;
}

int ports_open(struct port **ports, const struct value_list *names, const struct network_settings *network,
               enum port_role role)
{
    struct port_device devices[VALUE_LIST_MAX] = {0};
    const char *pci_ports[VALUE_LIST_MAX + 1] = {0};
    size_t pci_count = 0;
    bool any_memif = false;
    for (size_t i = 0; i < names->count; i++) {
        ports[i] = NULL;
        if (port_device_of(&devices[i], names->item[i], i, network, role))
            return FAIL(EINVAL, "port %s: %s", names->item[i], error_message());
        if (devices[i].kind == DEVICE_PCI)
            pci_ports[pci_count++] = names->item[i];
        any_memif |= devices[i].kind == DEVICE_MEMIF;
    }

    unsigned queues = 1U << network->queues_log2;
    size_t pool_bytes =
        queues * BUFFERS_A_QUEUE * (port_buffer_bytes(network) + 512) * 2; /* none crosses a page */
    int status = eal_start(pci_ports, EAL_OWN_BYTES + names->count * pool_bytes, network->eal);
    eal_started = !status;
    for (size_t i = 0; i < names->count && !status; i++) {
        struct port *port = ports[i] = allocate(1, sizeof(*port) + queues * sizeof(port->joined[0]));
        port->id = RTE_MAX_ETHPORTS;
        port->socket = -1;
        port->queues = queues;
        port->closed_off = port->guarded = devices[i].kind == DEVICE_MEMIF;
        /* A memif server listens from the start. Its client is kept waiting until the first poll, as it would
         * be turned away before the port has started, and would send to nobody before the threads have. */
        if (devices[i].kind == DEVICE_MEMIF && role == PORT_TRIGGER)
            eal_hold_interrupts();
        else
            eal_release_interrupts();
        if ((status = open_port(port, &devices[i], network, role)))
            error_set("port %s: %s", names->item[i], error_message());
    }
    if (!status && any_memif)
        status = memif_guard_start(ports, names->count);
    if (status)
        ports_close(ports, names->count);
    return status;
}

void ports_close(struct port **ports, size_t count)
{
    eal_release_interrupts();
    memif_guard_stop();
    /* Holds the interrupt thread until exit: if a memif peer left now, that thread would use memory that we
     * are freeing. */
    for (size_t i = 0; i < count && ports[i]; i++)
        if (ports[i]->guarded)
            eal_hold_interrupts();
    for (size_t i = 0; i < count && ports[i]; i++) {
        if (rte_eth_dev_is_valid_port(ports[i]->id)) {
            rte_eth_dev_stop(ports[i]->id);
            rte_eth_dev_close(ports[i]->id);
        }
        if (ports[i]->socket >= 0)
            close(ports[i]->socket);
        free(ports[i]);
        ports[i] = NULL;
    }
    if (eal_started)
        eal_stop();
    eal_started = false;
}

const uint8_t *port_mac(const struct port *port)
{
    return port->mac;
}

uint64_t port_drops(const struct port *port)
{
    struct rte_eth_stats stats;
    return rte_eth_stats_get(port->id, &stats) ? 0 : stats.imissed + stats.ierrors;
}

bool port_is_up(const struct port *port)
{
    struct rte_eth_link link;
    return !rte_eth_link_get_nowait(port->id, &link) && link.link_status == RTE_ETH_LINK_UP;
}

/* A memif peer reads the sender's own buffers, so the pool counts each as in use until it has been read. */
int port_await_reader(struct port *port)
{
    int64_t limit_ns = clock_ns() + (int64_t)READER_PATIENCE_S * NS_PER_S;
    for (; port->guarded && port_is_up(port); clock_sleep_ns(READER_PAUSE_NS)) {
        for (unsigned queue = 0; queue < port->queues; queue++)
            port_reclaim(port, queue);
        unsigned unread = rte_mempool_in_use_count(port->pool);
        if (!unread)
            break;
        if (clock_ns() > limit_ns)
            return FAIL(ETIMEDOUT, "the other end has not read the last %u packets for %d s", unread,
                        READER_PATIENCE_S);
    }
    return 0;
}

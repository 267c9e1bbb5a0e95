#include "common/base/clock.h"
#include "common/base/error.h"
#include "dpdk-rx/eal.h"
#include "dpdk-rx/interface.h"
#include "dpdk-rx/memif_guard.h"
#include "dpdk-rx/port_memif.h"
#include "dpdk-rx/port_nic.h"
#include "dpdk-rx/port_socket.h"
#include "rt-config/sysroot.h"

#include <arpa/inet.h>
#include <rte_bus_vdev.h>
#include <rte_ethdev.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    DESCRIPTORS = 1024,
    POOL_CACHE = 128,
    BUFFERS_A_QUEUE = 4096, /* af_xdp alone keeps 2048 waiting for packets */
    EAL_OWN_BYTES = 48 << 20,
    CONNECT_ATTEMPTS = 500,
    CONNECT_PAUSE_NS = 10000000,
    LINK_PATIENCE_S = 15,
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
    const char *zero_copy = device->wants_zero_copy && eal_shares_memory() ? ",zero-copy=yes" : "";
    int status = port->is_nic ? 0 : rte_vdev_init(device->name, PATH("%s%s", device->arguments, zero_copy));
    if (!status && !rte_eth_dev_get_port_by_name(device->name, &port->id))
        return 0;
    const char *advice[] = {
        [DEVICE_PCI] = ("the NIC must be bound to vfio-pci or have a bifurcated driver, and this build must "
                        "have its driver; an E810 needs its DDP package"),
        [DEVICE_MEMIF] = "is another process listening under that name?",
        [DEVICE_AF_PACKET] = "an interface takes root, or CAP_NET_RAW and CAP_NET_ADMIN",
        [DEVICE_AF_XDP] = "af_xdp takes root, or CAP_NET_RAW, CAP_NET_ADMIN and CAP_BPF",
        [DEVICE_OTHER] = "see DPDK's guide to that driver",
    };
    return FAIL(ENODEV, "%s (%s)", eal_complaint("DPDK found no such device"), advice[device->kind]);
}

static int configure(struct port *port, const struct network_settings *network)
{
    /* DPDK takes small pages for those of node 0, wherever they are. */
    int node = port->is_nic && rte_eal_has_hugepages() ? MAX(rte_eth_dev_socket_id(port->id), SOCKET_ID_ANY)
                                                       : SOCKET_ID_ANY;
    char pool_name[RTE_MEMPOOL_NAMESIZE];
    snprintf(pool_name, sizeof(pool_name), "packets%u", port->id);
    port->pool = rte_pktmbuf_pool_create(pool_name, port->queues * BUFFERS_A_QUEUE - 1, POOL_CACHE, 0,
                                         RTE_PKTMBUF_HEADROOM + port_buffer_bytes(network), node);
    if (!port->pool && node != SOCKET_ID_ANY)
        return FAIL(ENOMEM, "its NUMA node, %d, has too few free huge pages: see 'warptrig rt check'", node);
    if (!port->pool)
        return dpdk_failure(-rte_errno, "making packet buffers");

    /* A virtual port's MTU is its peer's or the kernel's business. */
    struct rte_eth_conf config = {.rxmode.mtu = port->is_nic ? network->mtu : 0};
    uint16_t receiving = DESCRIPTORS, sending = DESCRIPTORS;
    int status = rte_eth_dev_configure(port->id, port->queues, port->queues, &config);
    if (!status && port->is_nic && (status = nic_set_mtu(port, network->mtu)))
        return status;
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

static int await_link(const struct port *port)
{
    for (int64_t limit_ns = clock_ns() + (int64_t)LINK_PATIENCE_S * NS_PER_S; !port_is_up(port);
         clock_sleep_ns(CONNECT_PAUSE_NS))
        if (clock_ns() > limit_ns)
            return FAIL(ENETDOWN, "its link has not come up in %d s: check the cable and the other end",
                        LINK_PATIENCE_S);
    return 0;
}

static int open_sockets(struct port *port)
{
    if ((port->receiver = port_socket_find_receiver(port->interface)) < 0)
        return port->receiver;
    port->socket = port_socket_open(port->interface);
    return MIN(port->socket, 0);
}

/* It is the source of the answers too, and nothing joins a group. */
static int check_own_address(uint32_t ip)
{
    char text[INET_ADDRSTRLEN];
    if (!IN_MULTICAST(ntohl(ip)) && ip != INADDR_BROADCAST)
        return 0;
    return FAIL(EUSAGE, "--ip %s is a multicast or broadcast address: give the trigger one of its own",
                inet_ntop(AF_INET, &ip, text, sizeof(text)));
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
    if (!status && port->is_nic && !(status = nic_tune_driver(port, device)))
        status = nic_share_with_kernel(port, network, role);
    if (status || (status = configure(port, network)) ||
        (device->kind == DEVICE_AF_PACKET && (status = open_sockets(port))))
        return status;
    if (device->kind == DEVICE_MEMIF && role == PORT_SENDER)
        return connect_memif(port);
    if ((status = eal_check_dma()))
        return status;
    if ((status = rte_eth_dev_start(port->id)))
        return dpdk_failure(status, "starting it");
    if (role == PORT_TRIGGER)
        return port->is_nic ? nic_steer(port, network) : 0;
    if (port->is_nic)
        rte_eth_promiscuous_enable(port->id); /* answers may go to an address that the user chose */
    return port_is_on_lan(port) ? await_link(port) : 0;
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
        if (role == PORT_TRIGGER && devices[i].kind != DEVICE_MEMIF && check_own_address(network->ip))
            return -EUSAGE;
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
        port->socket = port->receiver = -1;
        port->is_nic = devices[i].kind == DEVICE_PCI;
        memcpy(port->interface, devices[i].interface, sizeof(port->interface));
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

int port_check_mtu(const struct port *port, unsigned mtu)
{
    return port->interface[0] ? interface_check(port->interface, mtu) : 0;
}

struct memory_place port_memory(const struct port *port)
{
    return memory_place_of(STAILQ_FIRST(&port->pool->mem_list)->addr);
}

struct port_losses ports_losses(struct port *const *ports, size_t count)
{
    struct port_losses losses = {0};
    for (struct port *const *port = ports; count; port++, count--) {
        struct rte_eth_stats stats = {0};
        rte_eth_stats_get((*port)->id, &stats);
        if ((*port)->receiver >= 0)
            (*port)->receiver_drops += port_socket_take_drops((*port)->receiver);
        losses.drops += stats.imissed + (*port)->receiver_drops;
        losses.errors += stats.ierrors;
    }
    return losses;
}

bool port_is_up(const struct port *port)
{
    if (port->interface[0]) /* its driver would say so always */
        return interface_has_carrier(port->interface);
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

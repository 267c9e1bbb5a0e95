#include "tests/dpdk-rx/mock_nic.h"

#include <net/if.h>
#include <rte_bus_vdev.h>
#include <rte_ethdev.h>
#include <rte_flow.h>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
#define WRAPPED(name) extern __typeof__(name) __real_##name, __wrap_##name
WRAPPED(rte_eth_dev_get_port_by_name);
WRAPPED(rte_eth_dev_info_get);
WRAPPED(rte_eth_dev_set_mtu);
WRAPPED(rte_eth_dev_start);
WRAPPED(rte_eth_stats_get);
WRAPPED(rte_dev_probe);
WRAPPED(rte_flow_create);
WRAPPED(rte_flow_isolate);

enum { VECTOR_PACKETS = 8, BNXT_SHORTEST_BYTES = 52, PRIORITIES = 2 };

struct mock_nic mock_nic;

static struct rule {
    uint32_t ip;
    uint16_t udp_port, queue, priority;
} rules[16];
static size_t rule_count;
static bool is_started, is_isolated;

static bool is(const char *driver)
{
    return !strcmp(mock_nic.driver, driver);
}

int __wrap_rte_eth_dev_get_port_by_name(const char *name, uint16_t *id)
{
    mock_nic.probes++;
    return strcmp(name, MOCK_NIC) != 0 || rte_vdev_init("net_null0", "")
               ? -ENODEV
               : __real_rte_eth_dev_get_port_by_name("net_null0", id);
}

int __wrap_rte_dev_probe(const char *arguments)
{
    snprintf(mock_nic.arguments, sizeof(mock_nic.arguments), "%s", arguments);
    return 0;
}

int __wrap_rte_eth_dev_info_get(uint16_t id, struct rte_eth_dev_info *info)
{
    int status = __real_rte_eth_dev_info_get(id, info);
    info->driver_name = mock_nic.driver;
    info->if_index = mock_nic.kernel_interface ? if_nametoindex(mock_nic.kernel_interface) : 0;
    return status;
}

int __wrap_rte_eth_dev_set_mtu(uint16_t id, uint16_t mtu)
{
    if (!is("net_mlx5"))
        return -ENOTSUP;
    if (mtu != mock_nic.kernel_mtu && !mock_nic.may_change_mtu)
        return -EPERM;
    mock_nic.kernel_mtu = mtu;
    return 0;
}

static uint16_t receive(void *queue, struct rte_mbuf **buffers, uint16_t most)
{
    unsigned count = MIN(mock_nic.waiting, (unsigned)most / VECTOR_PACKETS * VECTOR_PACKETS);
    mock_nic.waiting -= count;
    for (unsigned i = 0; i < count; i++) {
        buffers[i] = rte_pktmbuf_alloc(rte_mempool_lookup("packets0"));
        *rte_pktmbuf_append(buffers[i], RTE_ETHER_MIN_LEN) = (char)mock_nic.received++;
    }
    return count;
}

static uint16_t send_packets(void *queue, struct rte_mbuf **buffers, uint16_t count)
{
    for (unsigned i = 0; i < count; i++) {
        if (buffers[i]->pkt_len >= BNXT_SHORTEST_BYTES)
            memcpy(mock_nic.sent, rte_pktmbuf_mtod(buffers[i], void *),
                   mock_nic.sent_length = MIN(buffers[i]->data_len, sizeof(mock_nic.sent)));
        rte_pktmbuf_free(buffers[i]);
    }
    return count;
}

int __wrap_rte_eth_dev_start(uint16_t id)
{
    int status = __real_rte_eth_dev_start(id);
    rte_eth_fp_ops[id].rx_pkt_burst = receive;
    rte_eth_fp_ops[id].tx_pkt_burst = send_packets;
    is_started = true;
    return status;
}

int __wrap_rte_eth_stats_get(uint16_t id, struct rte_eth_stats *stats)
{
    *stats = (struct rte_eth_stats){.imissed = mock_nic.missed, .ierrors = mock_nic.damaged};
    return 0;
}

int __wrap_rte_flow_isolate(uint16_t id, int set, struct rte_flow_error *error)
{
    is_isolated = set && !is_started;
    return is_started ? -EBUSY : 0;
}

static const char *objection_to(const struct rule *rule, const struct rte_flow_item_ipv4 *ip_mask)
{
    if (is("net_ena"))
        return "Function not implemented";
    if (is("net_bnxt") && !rule->queue)
        return "no rule may name queue 0";
    if (is("net_bnxt") && ip_mask && ip_mask->hdr.next_proto_id)
        return "no rule may name the protocol";
    if (is("net_e1000_igb") && (!ip_mask || ip_mask->hdr.dst_addr))
        return "the IPv4 item needs a mask, without addresses";
    return NULL;
}

struct rte_flow *__wrap_rte_flow_create(uint16_t id, const struct rte_flow_attr *attributes,
                                        const struct rte_flow_item pattern[],
                                        const struct rte_flow_action actions[], struct rte_flow_error *error)
{
    const struct rte_flow_item_ipv4 *ip = pattern[1].spec, *ip_mask = ip ? pattern[1].mask : NULL;
    const struct rte_flow_item_udp *udp = pattern[2].spec;
    struct rule rule = {ip_mask ? ip->hdr.dst_addr & ip_mask->hdr.dst_addr : 0,
                        udp ? rte_be_to_cpu_16(udp->hdr.dst_port) : 0,
                        ((const struct rte_flow_action_queue *)actions->conf)->index, attributes->priority};
    if ((error->message = objection_to(&rule, ip_mask)))
        return NULL;
    rules[rule_count] = rule;
    return (struct rte_flow *)&rules[rule_count++];
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

int mock_nic_queue_of(uint32_t ip, uint16_t udp_port)
{
    for (unsigned priority = 0; priority < PRIORITIES; priority++)
        for (const struct rule *rule = rules; rule < rules + rule_count; rule++)
            if (rule->priority == priority && (!rule->ip || rule->ip == ip) &&
                (!rule->udp_port || rule->udp_port == udp_port))
                return rule->queue;
    return is_isolated ? TO_KERNEL : 0;
}

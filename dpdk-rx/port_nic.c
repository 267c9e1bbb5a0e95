#include "dpdk-rx/port_nic.h"

#include "common/base/error.h"
#include "dpdk-rx/eal.h"
#include "dpdk-rx/interface.h"
#include "dpdk-rx/port_state.h"
#include "rt-config/sysroot.h"

#include <arpa/inet.h>
#include <rte_ethdev.h>
#include <rte_flow.h>

/* Left alone, an E810 holds received descriptors back to write several at once (nics/ice.rst). Its driver is
 * known only once it has been probed. */
int nic_tune_driver(struct port *port, const struct port_device *device)
{
    struct rte_eth_dev_info info;
    if (rte_eth_dev_info_get(port->id, &info) || strcmp(info.driver_name, "net_ice") != 0 ||
        strstr(device->arguments, "rx_low_latency"))
        return 0;
    int status = rte_eth_dev_close(port->id);
    port->id = RTE_MAX_ETHPORTS;
    if (status || (status = rte_dev_remove(info.device)) ||
        (status = rte_dev_probe(PATH("%s,rx_low_latency=1%s%s", device->name, device->arguments[0] ? "," : "",
                                     device->arguments))) ||
        (status = rte_eth_dev_get_port_by_name(device->name, &port->id)))
        return FAIL(EIO, "probing it again failed (%s): add ',rx_low_latency=1' to its name",
                    eal_complaint(rte_strerror(-status)));
    return 0;
}

static const char *reason_of(const struct rte_flow_error *error)
{
    return error->message ? error->message : "no reason given";
}

int nic_share_with_kernel(struct port *port, const struct network_settings *network, enum port_role role)
{
    struct rte_eth_dev_info info;
    char interface[IF_NAMESIZE];
    if (rte_eth_dev_info_get(port->id, &info) || !info.if_index || !if_indextoname(info.if_index, interface))
        return 0;
    port->is_isolated = role == PORT_TRIGGER && interface_has_address(interface, network->ip);
    struct rte_flow_error error = {0};
    if (port->is_isolated && rte_flow_isolate(port->id, true, &error))
        return FAIL(ENOTSUP, "it cannot be shared with the interface %s (%s)", interface, reason_of(&error));
    if (!port->is_isolated && interface_has_address(interface, INADDR_ANY))
        fprintf(stderr, "warptrig: the interface %s receives nothing during this run; to keep it, %s\n",
                interface,
                role == PORT_TRIGGER ? "add the trigger's --ip to its addresses"
                                     : "give its name as the --port");
    return 0;
}

/* Configuring does not reach the kernel's MTU in every version of mlx5. Other drivers may lack the call. */
int nic_set_mtu(const struct port *port, unsigned mtu)
{
    int status = rte_eth_dev_set_mtu(port->id, mtu);
    if (status == -EPERM || status == -EACCES)
        return FAIL(EPERM, "changing its MTU takes CAP_NET_ADMIN: first 'ip link set INTERFACE mtu %u'", mtu);
    return status && status != -ENOTSUP
               ? FAIL(EIO, "setting its MTU to %u failed: %s", mtu, eal_complaint(rte_strerror(-status)))
               : 0;
}

struct rule {
    uint16_t queue, priority; /* 0 is tried first */
    bool names_protocol;
    uint32_t ip; /* 0 for any, as the next */
    uint16_t udp_port;
};

static bool add_rule(const struct port *port, struct rule rule, struct rte_flow_error *error)
{
    struct rte_flow_item_ipv4 ip = {.hdr = {.next_proto_id = IPPROTO_UDP, .dst_addr = rule.ip}};
    struct rte_flow_item_ipv4 ip_mask = {
        .hdr = {.next_proto_id = UINT8_MAX, .dst_addr = rule.ip ? UINT32_MAX : 0}};
    struct rte_flow_item_udp udp = {.hdr.dst_port = htons(rule.udp_port)},
                             udp_mask = {.hdr.dst_port = UINT16_MAX};
    struct rte_flow_item pattern[] = {
        {.type = RTE_FLOW_ITEM_TYPE_ETH},
        {.type = RTE_FLOW_ITEM_TYPE_IPV4},
        {.type = RTE_FLOW_ITEM_TYPE_END},
        {.type = RTE_FLOW_ITEM_TYPE_END},
    };
    if (rule.names_protocol)
        pattern[1] = (struct rte_flow_item){RTE_FLOW_ITEM_TYPE_IPV4, .spec = &ip, .mask = &ip_mask};
    if (rule.udp_port)
        pattern[2] = (struct rte_flow_item){RTE_FLOW_ITEM_TYPE_UDP, .spec = &udp, .mask = &udp_mask};
    const struct rte_flow_action actions[] = {
        {.type = RTE_FLOW_ACTION_TYPE_QUEUE, .conf = &(struct rte_flow_action_queue){rule.queue}},
        {.type = RTE_FLOW_ACTION_TYPE_END},
    };
    return rte_flow_create(port->id, &(struct rte_flow_attr){.priority = rule.priority, .ingress = 1},
                           pattern, actions, error);
}

/* Queue 0 gets what no rule matches, and bnxt refuses a rule for it. igb insists that a rule describe the
 * IPv4 header, and bnxt that it not name the protocol, so both forms are offered. */
int nic_steer(const struct port *port, const struct network_settings *network)
{
    struct rte_flow_error error = {0};
    uint32_t ip = port->is_isolated ? network->ip : 0;
    if (ip && !add_rule(port, (struct rule){0, 1, true, ip, 0}, &error))
        return FAIL(ENOTSUP, "it cannot steer the trigger's address past the kernel (%s)", reason_of(&error));
    for (uint16_t queue = 1; queue < port->queues; queue++) {
        uint16_t udp_port = network->udp_port + queue;
        if ((ip || !add_rule(port, (struct rule){queue, 0, false, 0, udp_port}, &error)) &&
            !add_rule(port, (struct rule){queue, 0, true, ip, udp_port}, &error))
            return FAIL(ENOTSUP, "it cannot steer UDP ports to queues (%s): use --queues 1",
                        reason_of(&error));
    }
    eal_complaint("");
    return 0;
}

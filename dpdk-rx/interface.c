#include "dpdk-rx/interface.h"

#include "common/base/error.h"

#include <ifaddrs.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <netinet/in.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static int ask(const char *interface, unsigned long question, struct ifreq *answer)
{
    snprintf(answer->ifr_name, sizeof(answer->ifr_name), "%s", interface);
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return error_from_errno(interface);
    int status = ioctl(fd, question, answer) ? error_from_errno(interface) : 0;
    close(fd);
    return status;
}

int interface_check(const char *interface, unsigned mtu)
{
    struct ifreq state = {0}, size = {0}, link = {0};
    int status = ask(interface, SIOCGIFFLAGS, &state);
    if (status || (status = ask(interface, SIOCGIFMTU, &size)) ||
        (status = ask(interface, SIOCGIFHWADDR, &link)))
        return status;
    if (link.ifr_hwaddr.sa_family != ARPHRD_ETHER && link.ifr_hwaddr.sa_family != ARPHRD_LOOPBACK)
        return FAIL(EPROTONOSUPPORT,
                    "the interface carries no Ethernet frames: take a tap or a veth in place of a tun");
    if (!(state.ifr_flags & IFF_UP))
        return FAIL(ENETDOWN, "the interface is down: 'ip link set %s up'", interface);
    if (size.ifr_mtu < (int)mtu)
        return FAIL(EMSGSIZE, "the interface's MTU is %d: raise it to %u, or lower --mtu", size.ifr_mtu, mtu);
    return 0;
}

int interface_check_queues(const char *interface, unsigned queues)
{
    struct ethtool_channels channels = {.cmd = ETHTOOL_GCHANNELS}; /* a driver that cannot say has one */
    ask(interface, SIOCETHTOOL, &(struct ifreq){.ifr_data = (char *)&channels});
    unsigned receiving = channels.rx_count + channels.combined_count;
    if (receiving <= queues)
        return 0;
    return FAIL(
        EINVAL,
        "the interface receives on %u queues, and packets on all but %u would go to the kernel uncounted: "
        "'ethtool -L %s %s %u', or steer them yourself and add ',start_queue=N'",
        receiving, queues, interface, channels.combined_count ? "combined" : "rx", queues);
}

bool interface_has_carrier(const char *interface)
{
    struct ifreq state = {0};
    return !ask(interface, SIOCGIFFLAGS, &state) && state.ifr_flags & IFF_RUNNING;
}

bool interface_has_address(const char *interface, uint32_t ip)
{
    struct ifaddrs *all;
    if (getifaddrs(&all))
        return false;
    bool has = false;
    for (const struct ifaddrs *one = all; one; one = one->ifa_next)
        if (one->ifa_addr && one->ifa_addr->sa_family == AF_INET && !strcmp(one->ifa_name, interface))
            has |= ip == INADDR_ANY || ((const struct sockaddr_in *)one->ifa_addr)->sin_addr.s_addr == ip;
    freeifaddrs(all);
    return has;
}

#include "dpdk-rx/port_socket.h"

#include "common/base/error.h"

#include <net/if.h>
#include <netpacket/packet.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

int port_interface_check(const char *interface, unsigned mtu)
{
    struct ifreq state = {0};
    snprintf(state.ifr_name, sizeof(state.ifr_name), "%s", interface);
    struct ifreq size = state;
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return error_from_errno(interface);
    int status =
        ioctl(fd, SIOCGIFFLAGS, &state) || ioctl(fd, SIOCGIFMTU, &size) ? error_from_errno(interface) : 0;
    close(fd);
    if (!status && !(state.ifr_flags & IFF_UP))
        return FAIL(ENETDOWN, "the interface is down: 'ip link set %s up'", interface);
    if (!status && size.ifr_mtu < (int)mtu)
        return FAIL(EMSGSIZE, "the interface's MTU is %d: raise it to %u, or lower --mtu", size.ifr_mtu, mtu);
    return status;
}

int port_socket_open(const char *interface)
{
    /* With protocol 0 it receives nothing. Past the queueing layer, its packets reach no other socket of this
     * interface either. */
    struct sockaddr_ll address = {.sll_family = AF_PACKET, .sll_ifindex = if_nametoindex(interface)};
    int fd = socket(AF_PACKET, SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), on = 1;
    if (fd >= 0 && !setsockopt(fd, SOL_PACKET, PACKET_QDISC_BYPASS, &on, sizeof(on)) &&
        !bind(fd, (struct sockaddr *)&address, sizeof(address)))
        return fd;
    int status = error_from_errno("opening a packet socket");
    if (fd >= 0)
        close(fd);
    return status;
}

unsigned port_socket_send(int fd, const struct port_packet *packets, unsigned count)
{
    if (count == 1) /* quicker, as the kernel has no vectors to fetch */
        return send(fd, packets->bytes, packets->length, 0) > 0;
    struct iovec pieces[PORT_PACKETS_MAX];
    struct mmsghdr messages[PORT_PACKETS_MAX];
    for (unsigned i = 0; i < count; i++) {
        pieces[i] = (struct iovec){packets[i].bytes, packets[i].length};
        messages[i] = (struct mmsghdr){.msg_hdr = {.msg_iov = &pieces[i], .msg_iovlen = 1}};
    }
    int sent = sendmmsg(fd, messages, count, 0);
    return MAX(sent, 0);
}

#include "dpdk-rx/port_socket.h"

#include "common/base/error.h"
#include "rt-config/sysroot.h"

#include <linux/if_packet.h>
#include <net/if.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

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

/* The driver does not give it out, so it is looked for among the process's files. */
int port_socket_find_receiver(const char *interface)
{
    int found = -1, index = if_nametoindex(interface);
    FOR_EACH_NAME (file, "", "/proc/self/fd", "[0-9]*") {
        int fd = strtol(file.text, NULL, 10);
        struct sockaddr_ll address = {0};
        if (!getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof(address)}) &&
            address.sll_family == AF_PACKET && address.sll_ifindex == index && address.sll_protocol)
            found = fd;
    }
    return found < 0 ? FAIL(ENOENT, "the driver's socket, which counts drops, is not in /proc/self/fd")
                     : found;
}

unsigned port_socket_take_drops(int fd)
{
    struct tpacket_stats counts = {0};
    getsockopt(fd, SOL_PACKET, PACKET_STATISTICS, &counts, &(socklen_t){sizeof(counts)});
    return counts.tp_drops;
}

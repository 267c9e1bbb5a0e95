#include "dpdk-rx/port_name.h"

#include "common/base/error.h"
#include "dpdk-rx/interface.h"

#include <ctype.h>
#include <net/ethernet.h>
#include <regex.h>
#include <stdio.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

enum { SOCKET_PATH_BYTES = sizeof(((struct sockaddr_un *)NULL)->sun_path) };

size_t port_frame_bytes(const struct network_settings *network)
{
    return network->mtu + ETHER_HDR_LEN + sizeof(struct vlan_tags);
}

size_t port_buffer_bytes(const struct network_settings *network)
{
    return roundup(port_frame_bytes(network) + 128, 2048); /* af_packet puts a header before it */
}

bool port_name_is_pci(const char *name)
{
    regex_t pattern;
    regcomp(&pattern, "^([0-9a-f]{4,8}:)?[0-9a-f]{2}:[0-9a-f]{2}\\.[0-7](,|$)",
            REG_EXTENDED | REG_ICASE | REG_NOSUB);
    bool matches = !regexec(&pattern, name, 0, NULL, 0);
    regfree(&pattern);
    return matches;
}

static const char *after(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

#define PRINT_TO(array, ...) snprintf(array, sizeof(array), __VA_ARGS__)

static int interface_device(struct port_device *device, const char *subject, const char *extra,
                            unsigned index, const struct network_settings *network, enum port_role role)
{
    const char *xdp = after(subject, "af_xdp:"), *packet = after(subject, "af_packet:");
    const char *interface = xdp ? xdp : packet ? packet : subject;
    if (!if_nametoindex(interface))
        return FAIL(ENODEV,
                    "there is no interface '%s'; a port is an interface, memif:NAME, af_xdp:INTERFACE or a "
                    "PCI address",
                    interface);

    int status = interface_check(interface, network->mtu);
    if (!status && xdp && role == PORT_TRIGGER && !strstr(extra, "start_queue"))
        status = interface_check_queues(interface, 1U << network->queues_log2);
    if (status)
        return status;
    device->kind = xdp ? DEVICE_AF_XDP : DEVICE_AF_PACKET;
    PRINT_TO(device->interface, "%.15s", interface);
    PRINT_TO(device->name, "net_af_%s%u", xdp ? "xdp" : "packet", index);
    if (xdp) {
        PRINT_TO(device->arguments, "iface=%s,queue_count=%u%s", interface, 1U << network->queues_log2,
                 extra);
        return 0;
    }
    if (network->queues_log2)
        return FAIL(EINVAL,
                    "the kernel cannot deal an interface's packets to queues by frame: use --queues 1");
    size_t frame_bytes = port_buffer_bytes(network);
    PRINT_TO(device->arguments, "iface=%s,framesz=%zu,blocksz=%zu,framecnt=4096%s", interface, frame_bytes,
             2 * frame_bytes, extra);
    return 0;
}

static int memif_device(struct port_device *device, const char *socket, const char *extra, unsigned index,
                        const struct network_settings *network, enum port_role role)
{
    if (!*socket)
        return FAIL(EINVAL, "memif needs a name that both ends use, as in memif:boards");
    /* The driver takes only absolute paths. */
    char folder[SOCKET_PATH_BYTES] = "";
    bool is_file = strchr(socket, '/'), is_relative = is_file && socket[0] != '/';
    if (is_relative &&
        (!getcwd(folder, sizeof(folder)) || strlen(folder) + 1 + strlen(socket) >= sizeof(folder)))
        return FAIL(ENAMETOOLONG, "a socket's whole path must be shorter than %zu bytes", sizeof(folder));

    /* The peer then reads the sender's own buffers, which are filled before they are due. */
    device->wants_zero_copy = role == PORT_SENDER && !strstr(extra, "zero-copy");
    device->kind = DEVICE_MEMIF;
    PRINT_TO(device->name, "net_memif%u", index);
    PRINT_TO(device->arguments, "socket=%s%s%s,socket-abstract=%s,role=%s,bsize=%zu%s", folder,
             is_relative ? "/" : "", socket, is_file ? "no" : "yes",
             role == PORT_TRIGGER ? "server" : "client", port_buffer_bytes(network), extra);
    return 0;
}

static int describe(struct port_device *device, const char *name, unsigned index,
                    const struct network_settings *network, enum port_role role)
{
    char subject[SOCKET_PATH_BYTES];
    const char *extra = name + strcspn(name, ",");
    if (extra - name >= (ptrdiff_t)sizeof(subject) || strlen(extra) > sizeof(device->arguments) / 2)
        return FAIL(ENAMETOOLONG, "the name is too long");
    PRINT_TO(subject, "%.*s", (int)(extra - name), name);

    const char *socket = after(subject, "memif:");
    if (socket)
        return memif_device(device, socket, extra, index, network, role);
    if (!port_name_is_pci(name) && !after(name, "net_"))
        return interface_device(device, subject, extra, index, network, role);

    device->kind = port_name_is_pci(name)     ? DEVICE_PCI
                   : after(name, "net_memif") ? DEVICE_MEMIF
                                              : DEVICE_OTHER;
    /* DPDK names a PCI port by its whole address, in small letters. */
    bool lacks_domain = device->kind == DEVICE_PCI && subject[2] == ':';
    PRINT_TO(device->name, "%s%.58s", lacks_domain ? "0000:" : "", subject);
    for (char *letter = device->name; device->kind == DEVICE_PCI && *letter; letter++)
        *letter = tolower(*letter);
    PRINT_TO(device->arguments, "%s", extra + !!*extra);
    return 0;
}

int port_device_of(struct port_device *device, const char *name, unsigned index,
                   const struct network_settings *network, enum port_role role)
{
    int status = describe(device, name, index, network, role);
    const char *arguments = device->arguments, *socket = strstr(arguments, "socket=");
    if (!status && device->kind == DEVICE_MEMIF && socket && strstr(arguments, "socket-abstract=no") &&
        strstr(arguments, "role=server")) {
        socket += strlen("socket=");
        PRINT_TO(device->socket_file, "%.*s", (int)strcspn(socket, ","), socket);
    }
    return status;
}

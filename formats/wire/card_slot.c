#include "formats/wire/card_slot.h"

#include "common/base/error.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { NAME_BYTES_MAX = 80 };

static int closing(int slot, int status)
{
    close(slot);
    return status;
}

/* An abstract socket, which leaves no file behind. A stream, as the memif guard takes packet sockets for its
 * own. */
static int open_socket(const char *name, bool listens)
{
    if (!name[0] || strlen(name) > NAME_BYTES_MAX)
        return FAIL(EINVAL, "a card's name has 1 to %d characters", NAME_BYTES_MAX);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path + 1, sizeof(address.sun_path) - 1, "warptrig-card-%s", name);
    int slot = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (slot < 0)
        return error_from_errno("the card's socket");
    bool failed = listens ? bind(slot, (struct sockaddr *)&address, sizeof(address)) || listen(slot, 1)
                          : connect(slot, (struct sockaddr *)&address, sizeof(address));
    return failed ? closing(slot, error_from_errno("the card's socket")) : slot;
}

/* Anyone may take an abstract name, and the other end is about to get our memory. */
static int only_own(int slot)
{
    struct ucred peer;
    if (slot < 0 || (!getsockopt(slot, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof(peer)}) &&
                     peer.uid == geteuid()))
        return slot;
    return closing(slot, FAIL(EACCES, "it belongs to another user"));
}

int slot_listen(const char *name)
{
    int slot = open_socket(name, true);
    return slot == -EADDRINUSE ? FAIL(EADDRINUSE, "a card named '%s' is running already", name) : slot;
}

int slot_accept(int listener)
{
    int slot = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    return slot < 0 ? error_from_errno("the card's socket") : only_own(slot);
}

int slot_connect(const char *name)
{
    int slot = only_own(open_socket(name, false));
    return slot == -ECONNREFUSED ? FAIL(ENODEV, "there is none: start 'warptrig sim nic' first") : slot;
}

/* One byte, with a file descriptor beside it. */
struct parcel {
    struct msghdr message;
    struct iovec data;
    char byte;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static void parcel_open(struct parcel *parcel)
{
    *parcel = (struct parcel){
        .message = {.msg_iov = &parcel->data,
                    .msg_iovlen = 1,
                    .msg_control = parcel->control,
                    .msg_controllen = sizeof(parcel->control)},
        .data = {&parcel->byte, 1},
    };
}

int slot_give(int slot, const struct shared_memory *memory)
{
    struct parcel parcel;
    parcel_open(&parcel);
    struct cmsghdr *header = CMSG_FIRSTHDR(&parcel.message);
    *header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(header), &memory->fd, sizeof(int));
    return sendmsg(slot, &parcel.message, MSG_NOSIGNAL) < 0 ? error_from_errno("the card's socket") : 0;
}

int slot_take(int slot, struct shared_memory *memory)
{
    struct parcel parcel;
    parcel_open(&parcel);
    if (recvmsg(slot, &parcel.message, MSG_CMSG_CLOEXEC) < 0)
        return error_from_errno("the card's socket");
    const struct cmsghdr *header = CMSG_FIRSTHDR(&parcel.message);
    if (!header || header->cmsg_type != SCM_RIGHTS)
        return FAIL(ECONNRESET, "it has gone");
    int fd;
    memcpy(&fd, CMSG_DATA(header), sizeof(fd));
    return shared_memory_map(memory, fd);
}

bool slot_is_empty(int slot)
{
    return poll(&(struct pollfd){.fd = slot}, 1, 0) > 0; /* a hang-up is reported unasked */
}

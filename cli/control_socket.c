#include "cli/control_socket.h"

#include "common/base/error.h"

#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static int listen_at(int socket, const struct sockaddr_un *address)
{
    unlink(address->sun_path);
    /* Nobody can connect before listen(). */
    return bind(socket, (const struct sockaddr *)address, sizeof(*address)) ||
           chmod(address->sun_path, 0660) || listen(socket, SOMAXCONN);
}

/* By way of the open folder, as an address holds only 107 bytes. */
static int open_socket(const char *folder, bool listens)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int place = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (place < 0)
        return error_from_errno(folder);
    snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d/control", place);
    int own = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | (listens ? SOCK_NONBLOCK : 0), 0), status = 0;
    if (own < 0 ||
        (listens ? listen_at(own, &address) : connect(own, (struct sockaddr *)&address, sizeof(address)))) {
        int code = errno;
        status = FAIL(code, "%s/control: %s", folder, strerror(code));
        close(own);
    }
    close(place);
    return status ? status : own;
}

int control_listen(const char *folder)
{
    return open_socket(folder, true);
}

int control_connect(const char *folder)
{
    return open_socket(folder, false);
}

int control_send(int socket, json_t *message)
{
    static char text[CONTROL_MESSAGE_BYTES];
    size_t length = json_dumpb(message, text, sizeof(text), JSON_COMPACT);
    json_decref(message);
    if (!length || length > sizeof(text))
        return FAIL(EUSAGE, "the command must be UTF-8 text of under %d bytes", CONTROL_MESSAGE_BYTES);
    return send(socket, text, length, MSG_NOSIGNAL) < 0 ? error_from_errno("the control socket") : 0;
}

json_t *control_receive(int socket)
{
    static char text[CONTROL_MESSAGE_BYTES];
    ssize_t length = recv(socket, text, sizeof(text), 0);
    if (length < 0)
        return NULL;
    json_t *message = json_loadb(text, length, 0, NULL);
    errno = ECONNRESET;
    return message;
}

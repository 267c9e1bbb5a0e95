#include "dpdk-rx/port_memif.h"

#include "common/base/clock.h"
#include "common/base/error.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum { LOCK_ATTEMPTS = 200, LOCK_PAUSE_NS = 10000000 };

/* Other programs may hold a folder's lock for good, so this gives up on it. */
static int lock_folder_of(struct sockaddr_un address)
{
    int fd = open(dirname(address.sun_path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (int i = 0; fd >= 0 && i < LOCK_ATTEMPTS && flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK; i++)
        clock_sleep_ns(LOCK_PAUSE_NS);
    return fd;
}

/* Connecting as a datagram socket fails with EPROTOTYPE at a live listener, which notices nothing. */
static int connect_errno(const struct sockaddr_un *address)
{
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return errno;
    int code = connect(fd, (const struct sockaddr *)address, sizeof(*address)) ? errno : 0;
    close(fd);
    return code;
}

int memif_claim_socket(const char *path, int *lock_fd)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof(address.sun_path), "%s", path);
    *lock_fd = lock_folder_of(address);
    struct stat file;
    if (lstat(path, &file))
        return 0;
    if (!S_ISSOCK(file.st_mode))
        return FAIL(EEXIST, "%s is there already, and is no socket", path);
    errno = connect_errno(&address);
    if (!errno || errno == EPROTOTYPE)
        return FAIL(EADDRINUSE, "another process is listening on %s", path);
    return errno != ECONNREFUSED || unlink(path) ? error_from_errno(path) : 0;
}

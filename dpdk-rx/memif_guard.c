#include "dpdk-rx/memif_guard.h"

#include "common/base/error.h"

#include <dirent.h>
#include <poll.h>
#include <pthread.h>
#include <rte_alarm.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

enum { WATCHED_MAX = 4 * VALUE_LIST_MAX };

static struct {
    struct port *const *ports;
    size_t count;
    int stop_fd;
    /* DPDK's own lock orders the alarm with starting and stopping too, but no race detector sees that one. */
    pthread_mutex_t lock;
} guard = {.stop_fd = -1, .lock = PTHREAD_MUTEX_INITIALIZER};

/* The driver does not give out its control sockets, but they are this process's only ones of their type. */
static nfds_t list_control_sockets(struct pollfd *watched, nfds_t count)
{
    DIR *folder = opendir("/proc/self/fd");
    for (struct dirent *entry; folder && count < WATCHED_MAX && (entry = readdir(folder));) {
        int fd = atoi(entry->d_name), type;
        socklen_t length = sizeof(type);
        if (fd > STDERR_FILENO && !getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &length) &&
            type == SOCK_SEQPACKET)
            watched[count++] = (struct pollfd){.fd = fd, .events = POLLIN};
    }
    if (folder)
        closedir(folder);
    return count;
}

/* A peer's buffers are mapped after the poll loops have started. Faulting them in here spares those loops the
 * page faults. */
static void fault_in_peer_memory(void)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    char line[PATH_MAX], *start, *end;
    while (maps && fgets(line, sizeof(line), maps))
        if (strstr(line, "/memfd:") && sscanf(line, "%p-%p", (void **)&start, (void **)&end) == 2)
            madvise(start, end - start, MADV_POPULATE_WRITE);
    if (maps)
        fclose(maps);
}

static void close_off(struct port *port)
{
    port->closed_off = true;
    for (unsigned queue = 0; queue < port->queues; queue++)
        while (port->receiving[queue].inside || port->sending[queue].inside)
            usleep(10);
}

/* An alarm, so it runs in the interrupt thread, which handles the sockets between one call and the next. */
static void hold_interrupt_thread(void *unused)
{
    pthread_mutex_lock(&guard.lock);
    struct pollfd watched[WATCHED_MAX] = {{.fd = guard.stop_fd, .events = POLLIN}};
    nfds_t count = list_control_sockets(watched, 1);
    bool any_up = false;
    for (size_t i = 0; i < guard.count; i++) {
        guard.ports[i]->closed_off = false;
        any_up |= guard.ports[i]->guarded && port_is_up(guard.ports[i]);
    }
    if (any_up)
        fault_in_peer_memory(); /* with the ports open, as the peer may already be sending */
    while (poll(watched, count, -1) < 0 && errno == EINTR)
        continue;
    for (size_t i = 0; i < guard.count; i++)
        if (guard.ports[i]->guarded)
            close_off(guard.ports[i]);
    pthread_mutex_unlock(&guard.lock);
    /* An alarm that is already due would be run again before the sockets had their turn. */
    if (!watched[0].revents)
        rte_eal_alarm_set(200, hold_interrupt_thread, unused);
}

int memif_guard_start(struct port *const *ports, size_t count)
{
    int stop_fd = eventfd(0, EFD_CLOEXEC);
    if (stop_fd < 0)
        return error_from_errno("eventfd");
    pthread_mutex_lock(&guard.lock);
    guard.ports = ports;
    guard.count = count;
    guard.stop_fd = stop_fd;
    pthread_mutex_unlock(&guard.lock);
    return rte_eal_alarm_set(1, hold_interrupt_thread, NULL) ? FAIL(ENOMEM, "DPDK could not set an alarm")
                                                             : 0;
}

void memif_guard_stop(void)
{
    if (guard.stop_fd < 0)
        return;
    eventfd_write(guard.stop_fd, 1);
    rte_eal_alarm_cancel(hold_interrupt_thread, NULL); /* waits for one that is running */
    pthread_mutex_lock(&guard.lock);
    close(guard.stop_fd);
    guard.stop_fd = -1;
    pthread_mutex_unlock(&guard.lock);
}

#include "trigger/l0/watch.h"

#include "common/base/error.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CHOKE_NAP_NS = 1000000, CHECK_EVERY_NS = 20000000 };

struct watch {
    struct pipe *pipe;
    const struct datapath *datapath;
    pthread_t thread;
    atomic_bool stopping, has_fault;
    char fault[256];

    int choke_fd;
    uint64_t chokes_told;
    bool choke_told;
};

/* A choke that came and went between two calls is told too. */
static void write_choke(struct watch *watch)
{
    uint64_t chokes = datapath_chokes(watch->datapath);
    bool choked = datapath_is_choked(watch->datapath) || chokes != watch->chokes_told;
    if (choked != watch->choke_told && write(watch->choke_fd, choked ? "1\n" : "0\n", 2) != 2)
        return; /* tried again on the next call */
    watch->choke_told = choked;
    watch->chokes_told = chokes;
}

static void *keep_watch(void *state)
{
    struct watch *watch = state;
    for (int64_t next_check_ns = 0; !watch->stopping;
         clock_sleep_ns(watch->choke_fd < 0 ? CHECK_EVERY_NS : CHOKE_NAP_NS)) {
        if (watch->choke_fd >= 0)
            write_choke(watch);
        if (clock_ns() < next_check_ns)
            continue;
        next_check_ns = clock_ns() + CHECK_EVERY_NS;
        if (pipe_check(watch->pipe) && !watch->has_fault) {
            snprintf(watch->fault, sizeof(watch->fault), "%s", error_message());
            watch->has_fault = true;
        }
    }
    return NULL;
}

int watch_start(struct watch **started, struct pipe *pipe, const struct datapath *datapath,
                const char *choke_path)
{
    /* Opened for reading too, so that a named pipe needs no reader yet. */
    int fd = *choke_path ? open(choke_path, O_RDWR | O_CREAT | O_APPEND | O_NONBLOCK | O_CLOEXEC, 0644) : -1;
    if (*choke_path && fd < 0)
        return error_from_errno(choke_path);
    struct watch *watch = allocate(1, sizeof(*watch));
    /* An earlier run may have left choke raised. */
    *watch = (struct watch){.pipe = pipe, .datapath = datapath, .choke_fd = fd, .choke_told = true};
    int code = pthread_create(&watch->thread, NULL, keep_watch, watch);
    if (code) {
        close(fd);
        free(watch);
        return FAIL(code, "starting the watch: %s", strerror(code));
    }
    *started = watch;
    return 0;
}

const char *watch_fault(const struct watch *watch)
{
    return watch && watch->has_fault ? watch->fault : NULL;
}

void watch_stop(struct watch *watch)
{
    if (!watch)
        return;
    watch->stopping = true;
    pthread_join(watch->thread, NULL);
    if (watch->choke_fd >= 0)
        close(watch->choke_fd);
    free(watch);
}

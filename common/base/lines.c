#include "common/base/lines.h"

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/output.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    LINE_BYTES_MAX = 1 << 18,
    WAITING_BYTES_MAX = 1 << 22,
    PROMPT_NS = 10000000, /* in which a reader that is well takes a line */
    PATIENCE_S = 2,
};

/* What stdio passes on at a time: whole lines, unless the caller flushes in the middle of one. */
struct piece {
    struct piece *next;
    size_t length;
    char bytes[];
};

static struct line_writer {
    int fd;
    FILE *file;
    pthread_mutex_t lock; /* over all below */
    pthread_cond_t changed;
    struct piece *oldest, *newest, *under_way;
    size_t waiting_bytes;
    uint64_t pieces_done, dropped;
    char tag[64];
} out = {.fd = STDOUT_FILENO, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER},
  err = {.fd = STDERR_FILENO, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

static uint64_t count_lines(const char *bytes, size_t length)
{
    uint64_t count = 0;
    while (length--)
        count += bytes[length] == '\n';
    return count;
}

/* Whether a write would go through whole, or fail. A pipe promises that for PIPE_BUF bytes only; its pages
 * may be half empty, so a longer line waits until half of it is free. */
static bool await_room(int fd, size_t length)
{
    struct pollfd watched = {.fd = fd, .events = POLLOUT};
    if ((fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY)
        return true;
    if (poll(&watched, 1, -1) < 1)
        return false;
    int unread, capacity = fcntl(fd, F_GETPIPE_SZ);
    if (length <= PIPE_BUF || watched.revents != POLLOUT || capacity < 0 || ioctl(fd, FIONREAD, &unread) ||
        !unread || unread + length + PIPE_BUF <= (size_t)capacity / 2)
        return true;
    clock_sleep_ns(PROMPT_NS);
    return false;
}

/* A file that fills up is not left with half a line. */
static bool write_piece(int fd, const struct piece *piece)
{
    size_t written = write_fully(fd, piece->bytes, piece->length);
    if (written && written < piece->length)
        take_back(fd, written);
    return written == piece->length;
}

static struct piece *take_oldest(struct line_writer *writer)
{
    struct piece *piece = writer->oldest;
    if (piece) {
        writer->oldest = piece->next;
        writer->waiting_bytes -= piece->length;
    }
    return piece;
}

static void *write_for_ever(void *state)
{
    struct line_writer *writer = state;
    pthread_mutex_lock(&writer->lock);
    for (;;) {
        while (!writer->oldest)
            pthread_cond_wait(&writer->changed, &writer->lock);
        size_t length = writer->oldest->length;
        pthread_mutex_unlock(&writer->lock);
        bool has_room = await_room(writer->fd, length);
        pthread_mutex_lock(&writer->lock);
        struct piece *piece = writer->under_way = has_room ? take_oldest(writer) : NULL;
        if (!piece)
            continue;

        pthread_mutex_unlock(&writer->lock);
        bool written = write_piece(writer->fd, piece);
        pthread_mutex_lock(&writer->lock);
        writer->dropped += written ? 0 : count_lines(piece->bytes, piece->length);
        writer->under_way = NULL;
        writer->pieces_done++;
        free(piece);
        pthread_cond_broadcast(&writer->changed);
    }
    return NULL;
}

/* With the lock held. False if no piece was done with in that time. */
static bool await_progress(struct line_writer *writer, int64_t patience_ns)
{
    int64_t limit_ns = clock_ns() + patience_ns;
    struct timespec limit = {limit_ns / NS_PER_S, limit_ns % NS_PER_S};
    uint64_t done = writer->pieces_done;
    while (writer->pieces_done == done &&
           !pthread_cond_clockwait(&writer->changed, &writer->lock, CLOCK_MONOTONIC, &limit))
        continue;
    return writer->pieces_done != done;
}

static struct piece *piece_of(const struct line_writer *writer, const char *bytes, size_t length)
{
    static const char start[] = "warptrig: ";
    struct piece *piece = allocate(1, sizeof(*piece) + length + sizeof(writer->tag));
    char *end = mempcpy(piece->bytes, bytes, length);
    if (length >= sizeof(start) && !memcmp(bytes, start, strlen(start)) && end[-1] == '\n')
        end += sprintf(end - 1, "%s\n", writer->tag) - 1;
    piece->length = end - piece->bytes;
    return piece;
}

void lines_tag_messages(const char *tag)
{
    pthread_mutex_lock(&err.lock);
    snprintf(err.tag, sizeof(err.tag), "%s", tag);
    pthread_mutex_unlock(&err.lock);
}

/* While the reader keeps up, the caller waits for its line. So the two streams stay in order, and a last
 * message before a crash gets out. */
static ssize_t take_piece(void *state, const char *bytes, size_t length)
{
    struct line_writer *writer = state;
    pthread_mutex_lock(&writer->lock);
    if (writer->waiting_bytes + length > WAITING_BYTES_MAX) {
        writer->dropped += count_lines(bytes, length);
    } else {
        bool keeps_up = !writer->oldest && !writer->under_way;
        struct piece *piece = piece_of(writer, bytes, length);
        *(writer->oldest ? &writer->newest->next : &writer->oldest) = piece;
        writer->newest = piece;
        writer->waiting_bytes += piece->length;
        pthread_cond_broadcast(&writer->changed);
        if (keeps_up)
            await_progress(writer, PROMPT_NS);
    }
    pthread_mutex_unlock(&writer->lock);
    return length;
}

/* Its thread takes no signal, so a job in the background is not stopped for writing to its terminal. */
static int divert(struct line_writer *writer, FILE **stream)
{
    if (!(writer->file = fopencookie(writer, "w", (cookie_io_functions_t){.write = take_piece})))
        return FAIL(ENOMEM, "out of memory");
    setvbuf(writer->file, allocate(1, LINE_BYTES_MAX), _IOLBF, LINE_BYTES_MAX);

    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    int code = pthread_create(&thread, NULL, write_for_ever, writer);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (code)
        return FAIL(code, "starting the line writer: %s", strerror(code));
    pthread_detach(thread);
    *stream = writer->file;
    return 0;
}

static uint64_t dropped_by(struct line_writer *writer)
{
    pthread_mutex_lock(&writer->lock);
    uint64_t dropped = writer->dropped;
    pthread_mutex_unlock(&writer->lock);
    return dropped;
}

struct dropped_lines lines_dropped(void)
{
    return (struct dropped_lines){dropped_by(&out), dropped_by(&err)};
}

static uint64_t settle(struct line_writer *writer)
{
    fflush(writer->file);
    pthread_mutex_lock(&writer->lock);
    while ((writer->oldest || writer->under_way) && await_progress(writer, (int64_t)PATIENCE_S * NS_PER_S))
        continue;
    for (struct piece *piece; (piece = take_oldest(writer)); free(piece))
        writer->dropped += count_lines(piece->bytes, piece->length);
    const struct piece *stuck = writer->under_way;
    uint64_t dropped = writer->dropped + (stuck ? count_lines(stuck->bytes, stuck->length) : 0);
    pthread_mutex_unlock(&writer->lock);
    return dropped;
}

struct dropped_lines lines_settle(void)
{
    return (struct dropped_lines){settle(&out), settle(&err)};
}

static void settle_at_exit(void)
{
    lines_settle();
}

int lines_divert(void)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    int status = divert(&out, &stdout);
    if (!status && !(status = divert(&err, &stderr)))
        atexit(settle_at_exit);
    return status;
}

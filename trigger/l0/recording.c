#include "trigger/l0/recording.h"

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/output.h"
#include "formats/wire/board.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    NAP_NS = 1000000,
    ANSWERS_SHARE = 4, /* of the input's buffer */
    BLOCK_BYTES = 1 << 18,
};

/* pcap's header of a packet. A capture_writer would not tell which packets have reached the file. */
struct record_header {
    uint32_t seconds, nanoseconds, captured_bytes, wire_bytes;
};

struct recording {
    struct tap taps[QUEUES_MAX + 1];
    unsigned queues;
    struct recording_files files;
    int64_t epoch_ns; /* from clock_ns() to the time since 1970 */
    pthread_t thread;
    atomic_bool writing;

    /* The thread's own while it runs. */
    uint64_t written, unwritten; /* packets, as the next */
    counter missed_noted;
    int write_errno; /* of the write that failed, after which none is tried */
    size_t block_bytes;
    uint8_t block[BLOCK_BYTES + sizeof(struct record_header) + UDP_FRAME_BYTES_MAX];
};

/* The answers' tap is looked at first: whatever led to an answer is then in the others, with an earlier time.
 */
static bool take_earliest(struct recording *recording)
{
    const struct tapped_packet *earliest = NULL;
    struct queue *source = NULL;
    size_t earliest_bytes = 0;
    for (int i = recording->queues; i >= 0; i--) {
        size_t bytes;
        const struct tapped_packet *packet = queue_peek(&recording->taps[i].queue, &bytes);
        if (packet && (!earliest || packet->time_ns <= earliest->time_ns)) {
            earliest = packet;
            earliest_bytes = bytes;
            source = &recording->taps[i].queue;
        }
    }
    if (!earliest)
        return false;
    int64_t time_ns = recording->epoch_ns + earliest->time_ns;
    size_t length = earliest_bytes - sizeof(*earliest);
    struct record_header header = {time_ns / NS_PER_S, time_ns % NS_PER_S, length, length};
    memcpy(mempcpy(recording->block + recording->block_bytes, &header, sizeof(header)), earliest->bytes,
           length);
    recording->block_bytes += sizeof(header) + length;
    queue_pop(source);
    return true;
}

/* A write that fails leaves the file ending on a whole packet. */
static void write_block(struct recording *recording)
{
    int fd = fileno(recording->files.capture);
    size_t written = recording->write_errno ? 0 : write_fully(fd, recording->block, recording->block_bytes);
    if (written < recording->block_bytes && !recording->write_errno) {
        recording->write_errno = errno;
        fprintf(stderr, "warptrig: %s: %m; the recording ends here, and the trigger goes on\n",
                recording->files.path);
    }
    for (size_t start = 0, end; start < recording->block_bytes; start = end) {
        struct record_header header;
        memcpy(&header, recording->block + start, sizeof(header));
        end = start + sizeof(header) + header.captured_bytes;
        ++*(end <= written ? &recording->written : &recording->unwritten);
        if (start < written && written < end)
            take_back(fd, written - start);
    }
    recording->block_bytes = 0;
}

static uint64_t count_missed(const struct recording *recording)
{
    uint64_t missed = recording->unwritten;
    for (unsigned i = 0; i <= recording->queues; i++)
        missed += counter_read(&recording->taps[i].missed);
    return missed;
}

uint64_t recording_missed(const struct recording *recording)
{
    return counter_read(&recording->missed_noted);
}

static void note_missed(struct recording *recording)
{
    uint64_t missed = count_missed(recording);
    if (missed == recording->missed_noted)
        return;
    if (!recording->missed_noted && !recording->write_errno)
        fprintf(stderr, "warptrig: %s is missing packets: " RECORDING_TOO_SLOW "\n", recording->files.path);
    recording_files_note(&recording->files, missed, false); /* the last note is checked */
    recording->missed_noted = missed;
}

/* No packet is held back for a fuller block, so a kill costs only those that the disk had yet to take. */
static void *write_until_stopped(void *state)
{
    struct recording *recording = state;
    for (;;) {
        bool is_last = !recording->writing, has_more;
        while ((has_more = take_earliest(recording)) && recording->block_bytes < BLOCK_BYTES)
            continue;
        write_block(recording);
        note_missed(recording);
        if (!has_more && is_last)
            return NULL;
        if (!has_more)
            clock_sleep_ns(NAP_NS);
    }
}

int recording_open(struct recording **opened, const struct recording_config *config)
{
    struct recording *recording = *opened = allocate(1, sizeof(*recording));
    recording->queues = 1U << config->settings->network.queues_log2;
    int status = recording_files_open(&recording->files, config);
    if (status)
        return status;
    size_t capacity = queue_capacity_within(config->buffer_bytes);
    for (unsigned i = 0; i <= recording->queues; i++)
        queue_open(&recording->taps[i].queue,
                   capacity / (i < recording->queues ? recording->queues : ANSWERS_SHARE),
                   sizeof(struct tapped_packet) + UDP_FRAME_BYTES_MAX);

    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    recording->epoch_ns = now.tv_sec * NS_PER_S + now.tv_nsec - clock_ns();
    recording->writing = true;
    int code = pthread_create(&recording->thread, NULL, write_until_stopped, recording);
    if (code)
        recording->writing = false;
    return code ? FAIL(code, "starting the recorder: %s", strerror(code)) : 0;
}

struct tap *recording_taps(struct recording *recording)
{
    return recording->taps;
}

struct recorded recording_finish(struct recording *recording)
{
    if (atomic_exchange(&recording->writing, false))
        pthread_join(recording->thread, NULL);
    return (struct recorded){recording->written, count_missed(recording), recording->write_errno};
}

int recording_close(struct recording *recording, int status)
{
    if (!recording)
        return status;
    struct recorded recorded = recording_finish(recording);
    int noted =
        recording->files.note_offset ? recording_files_note(&recording->files, recorded.missed, true) : 0;
    status = recording_files_close(&recording->files, !recorded.packets, noted ? noted : status);
    for (unsigned i = 0; i <= recording->queues; i++)
        queue_close(&recording->taps[i].queue);
    free(recording);
    return status;
}

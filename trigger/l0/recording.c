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

#define NO_CUT UINT64_MAX

struct recording {
    struct tap taps[QUEUES_MAX + 1];
    struct spill_ends ends;
    unsigned queues;
    struct recording_config config;
    int64_t epoch_ns;      /* from clock_ns() to the time since 1970 */
    int64_t lead_ns;       /* a spill's first packet comes no longer before the spill begins */
    struct recorded total; /* of the files that are closed */
    bool wants_file;       /* the present spill has none, and should */

    /* The present file. */
    bool is_open;
    struct run_file file;
    struct recording_files files;
    uint64_t changes_known, taps_missed_before;
    _Atomic uint64_t cut_before_spill;
    pthread_t thread;
    atomic_bool writing;

    /* The thread's own while it runs. */
    uint64_t written, unwritten; /* packets, as the next */
    counter missed_noted;
    int write_errno; /* of the write that failed, after which none is tried */
    size_t block_bytes;
    uint8_t block[BLOCK_BYTES + sizeof(struct record_header) + UDP_FRAME_BYTES_MAX];
};

/* The time of the file's last packet, once that is known. */
static int64_t until_ns(struct recording *recording)
{
    uint64_t cut = recording->cut_before_spill;
    return cut > recording->ends.count ? INT64_MAX : cut ? *spill_end_ns(&recording->ends, cut - 1) : 0;
}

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
    if (!earliest || earliest->time_ns > until_ns(recording))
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

static uint64_t taps_missed(const struct recording *recording)
{
    uint64_t missed = 0;
    for (unsigned i = 0; i <= recording->queues; i++)
        missed += counter_read(&recording->taps[i].missed);
    return missed;
}

static uint64_t count_missed(const struct recording *recording)
{
    return recording->unwritten + taps_missed(recording) - recording->taps_missed_before;
}

uint64_t recording_missed(const struct recording *recording)
{
    return recording->total.missed + (recording->is_open ? counter_read(&recording->missed_noted) : 0);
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
        bool is_last = !recording->writing || until_ns(recording) < INT64_MAX, has_more;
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

static int open_file(struct recording *recording, const struct runs *runs, uint64_t spill)
{
    bool is_of_burst = pattern_has(recording->file.pattern, 'b');
    const char *path = run_file_next(&recording->file, runs);
    recording->files = (struct recording_files){path, is_of_burst, .first_burst = recording->file.first};
    recording->is_open = true;
    recording->written = recording->unwritten = recording->write_errno = 0;
    recording->missed_noted = 0;
    recording->changes_known = runs->changes;
    recording->cut_before_spill = is_of_burst || runs->changed_from_spill > spill ? spill + 1 : NO_CUT;
    int status = recording_files_open(&recording->files, &recording->config);
    if (status)
        return status;
    recording->writing = true;
    int code = pthread_create(&recording->thread, NULL, write_until_stopped, recording);
    if (code)
        recording->writing = false;
    return code ? FAIL(code, "starting the recorder: %s", strerror(code)) : 0;
}

static void stop_writing(struct recording *recording)
{
    if (atomic_exchange(&recording->writing, false))
        pthread_join(recording->thread, NULL);
}

static struct recorded all_recorded(const struct recording *recording)
{
    struct recorded all = recording->total;
    if (!recording->is_open)
        return all;
    return (struct recorded){all.packets + recording->written, all.missed + count_missed(recording),
                             all.write_errno ? all.write_errno : recording->write_errno};
}

static int close_file(struct recording *recording, bool is_superseded, int status)
{
    if (!recording->is_open)
        return status;
    stop_writing(recording);
    uint64_t missed = count_missed(recording);
    recording->total = all_recorded(recording);
    recording->taps_missed_before += missed - recording->unwritten;
    recording->is_open = false;
    int noted = recording->files.note_offset ? recording_files_note(&recording->files, missed, true) : 0;
    return recording_files_close(&recording->files, !recording->written, is_superseded,
                                 noted ? noted : status);
}

static void tell_failure(struct recording *recording, int status)
{
    if (!status)
        return;
    fprintf(stderr, "warptrig: %s; that file is not recorded whole, and the trigger goes on\n",
            error_message());
    recording->total.write_errno = -status;
}

int recording_open(struct recording **opened, const struct recording_config *config, const struct runs *runs)
{
    struct recording *recording = *opened = allocate(1, sizeof(*recording));
    recording->config = *config;
    recording->file.pattern = config->pattern;
    recording->queues = 1U << config->settings->network.queues_log2;
    size_t capacity = queue_capacity_within(config->buffer_bytes);
    for (unsigned i = 0; i <= recording->queues; i++)
        queue_open(&recording->taps[i].queue,
                   capacity / (i < recording->queues ? recording->queues : ANSWERS_SHARE),
                   sizeof(struct tapped_packet) + UDP_FRAME_BYTES_MAX);
    recording->epoch_ns = clock_utc_ns(0);
    recording->lead_ns = 4 * config->settings->trigger.deadline_us * 1000 / config->speed + NS_PER_S / 100.0;
    return pattern_has_any(config->pattern) || runs->is_stopped ? 0 : open_file(recording, runs, 0);
}

struct tap *recording_taps(struct recording *recording)
{
    return recording->taps;
}

struct spill_ends *recording_ends(struct recording *recording)
{
    return &recording->ends;
}

/* While no file is open. */
static void discard_until(struct recording *recording, int64_t time_ns)
{
    for (struct tap *tap = recording->taps; tap <= recording->taps + recording->queues; tap++)
        for (const struct tapped_packet *packet;
             (packet = queue_peek(&tap->queue, NULL)) && packet->time_ns <= time_ns; queue_pop(&tap->queue))
            recording->total.missed += recording->wants_file;
}

void recording_begin_spill(struct recording *recording, struct runs *runs, uint64_t spill,
                           const struct settings *settings, const struct geometry *geometry)
{
    if (!recording || !runs->is_taken)
        return;
    recording->config.settings = settings;
    recording->config.geometry = geometry;
    int status = recording->is_open ? 0 : open_file(recording, runs, spill);
    if ((recording->wants_file = status))
        tell_failure(recording, close_file(recording, true, status));
    else
        run_file_mention(&recording->file, runs);
}

static void follow_changes(struct recording *recording, const struct runs *runs)
{
    if (recording->changes_known != runs->changes)
        recording->cut_before_spill = MIN(recording->cut_before_spill, runs->changed_from_spill);
    recording->changes_known = runs->changes;
}

void recording_tend(struct recording *recording, const struct runs *runs, int64_t now_ns)
{
    if (!recording)
        return;
    follow_changes(recording, runs);
    if (recording->is_open)
        return;
    discard_until(recording, now_ns - recording->lead_ns);
    recording->taps_missed_before = taps_missed(recording);
}

void recording_settle(struct recording *recording, const struct runs *runs, uint64_t spills_ended)
{
    if (!recording)
        return;
    while (recording->ends.count < spills_ended)
        sched_yield(); /* for the transmitter's next poll */
    follow_changes(recording, runs);
    if (recording->cut_before_spill <= spills_ended)
        tell_failure(recording, close_file(recording, true, 0));
    if (!recording->is_open && spills_ended)
        discard_until(recording, *spill_end_ns(&recording->ends, spills_ended - 1));
    recording->wants_file = false;
}

struct recorded recording_finish(struct recording *recording)
{
    stop_writing(recording);
    return all_recorded(recording);
}

int recording_close(struct recording *recording, int status)
{
    if (!recording)
        return status;
    status = close_file(recording, false, status);
    for (unsigned i = 0; i <= recording->queues; i++)
        queue_close(&recording->taps[i].queue);
    free(recording);
    return status;
}

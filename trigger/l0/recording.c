#include "trigger/l0/recording.h"

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/output.h"
#include "formats/csv/geometry_csv.h"
#include "formats/wire/board.h"
#include "pcap-replay/capture/capture.h"

#include <float.h>
#include <pthread.h>
#include <stdlib.h>

enum { NAP_NS = 1000000, ANSWERS_SHARE = 4 /* of the input's buffer */ };

/* Not a setting, so it stands in a comment. */
#define SPEED_LINE "; recorded at --speed "

struct recording {
    struct tap taps[QUEUES_MAX + 1];
    unsigned queues;
    struct output capture, settings, geometry;
    char settings_path[PATH_MAX + 16], geometry_path[PATH_MAX + 16];
    struct capture_writer *writer;
    int64_t epoch_ns; /* from clock_ns() to the time since 1970 */
    uint64_t packets;
    pthread_t thread;
    atomic_bool writing;
};

const char *recording_settings_path(const char *capture_path)
{
    static char path[PATH_MAX + 16];
    snprintf(path, sizeof(path), "%s.ini", capture_path);
    return path;
}

double recording_speed(const char *capture_path)
{
    char line[64] = "";
    FILE *file = fopen(recording_settings_path(capture_path), "re");
    if (!file)
        return 1;
    bool stated = fgets(line, sizeof(line), file) && !strncmp(line, SPEED_LINE, strlen(SPEED_LINE));
    fclose(file);
    double speed = stated ? strtod(line + strlen(SPEED_LINE), NULL) : 1;
    return speed > 0 && speed < 1 ? speed : 1;
}

/* The answers' tap is looked at first: whatever led to an answer is then in the others, with an earlier time.
 */
static bool write_earliest(struct recording *recording)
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
    capture_write(recording->writer, recording->epoch_ns + earliest->time_ns, earliest->bytes,
                  earliest_bytes - sizeof(*earliest));
    queue_pop(source);
    recording->packets++;
    return true;
}

static void *write_until_stopped(void *state)
{
    struct recording *recording = state;
    while (recording->writing)
        if (!write_earliest(recording))
            clock_sleep_ns(NAP_NS);
    while (write_earliest(recording))
        continue;
    return NULL;
}

static int keep_settings(struct recording *recording, const struct recording_config *config)
{
    static struct settings kept;
    kept = *config->settings;
    int status;
    if (kept.detector.geometry[0]) {
        snprintf(recording->geometry_path, sizeof(recording->geometry_path), "%s.geometry.csv", config->path);
        if ((status = output_open(&recording->geometry, recording->geometry_path)))
            return status;
        geometry_write(config->geometry, FLT_DECIMAL_DIG, recording->geometry.file);
        snprintf(kept.detector.geometry, sizeof(kept.detector.geometry), "%s",
                 basename(recording->geometry_path));
    }
    snprintf(recording->settings_path, sizeof(recording->settings_path), "%s",
             recording_settings_path(config->path));
    if ((status = output_open(&recording->settings, recording->settings_path)))
        return status;
    fprintf(recording->settings.file, SPEED_LINE "%.15g\n", config->speed);
    settings_write(&kept, recording->settings.file);
    return 0;
}

int recording_open(struct recording **opened, const struct recording_config *config)
{
    struct recording *recording = *opened = allocate(1, sizeof(*recording));
    recording->queues = 1U << config->settings->network.queues_log2;
    int status = output_open(&recording->capture, config->path);
    if (status || (status = keep_settings(recording, config)) ||
        (status = capture_writer_open(&recording->writer, recording->capture.file)))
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

static void stop_writing(struct recording *recording)
{
    if (atomic_exchange(&recording->writing, false))
        pthread_join(recording->thread, NULL);
}

struct recorded recording_finish(struct recording *recording)
{
    stop_writing(recording);
    uintmax_t missed = 0;
    for (unsigned i = 0; i <= recording->queues; i++)
        missed += counter_read(&recording->taps[i].missed);
    fprintf(recording->settings.file, "; %ju packets could not be recorded\n", missed);
    return (struct recorded){recording->packets, missed};
}

int recording_close(struct recording *recording, int status)
{
    if (!recording)
        return status;
    stop_writing(recording);
    if (recording->writer && capture_writer_close(recording->writer) && !status)
        status = FAIL(EIO, "%s: %s", recording->capture.name, error_message());
    status = output_close(&recording->capture, status);
    status = output_close(&recording->settings, output_close(&recording->geometry, status));
    for (unsigned i = 0; i <= recording->queues; i++)
        queue_close(&recording->taps[i].queue);
    free(recording);
    return status;
}

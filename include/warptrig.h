/* libwarptrig: finds Cherenkov rings in hits, on a GPU or the CPU, and applies a trigger menu to them.
 * Build with `pkg-config --cflags --libs warptrig`.
 *
 * Errors. A function that gives an int gives 0, or a negative errno value after which warptrig_error() says
 * what went wrong. Nothing is printed, and bad files, settings or hits never end the process. Nor does a lack
 * of memory. A NULL handle gives -EINVAL.
 *
 * Threads. Any number of threads may share a finder. Any other object serves one thread at a time. A
 * finder outlives its batches and streams, and its rows until they are done. Every _free() and _close() takes
 * NULL. */
#ifndef WARPTRIG_H
#define WARPTRIG_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define WARPTRIG_HITS_MAX 8192
#define WARPTRIG_ALL_RINGS_MAX 512            /* of an event */
#define WARPTRIG_RINGS_MAX 15                 /* of a struct warptrig_rings */
#define WARPTRIG_FINE_NS (24.951059536 / 256) /* the unit of time_fine */

/* One 32-bit word, with the channel in its low bits. */
struct warptrig_hit {
    uint32_t channel : 20;  /* as in the geometry; repeated, masked and unknown ones are harmless */
    uint32_t time_fine : 8; /* after the event's time; 0 throughout if there are no hit times */
    uint32_t reserved : 4;  /* 0 */
};

struct warptrig_ring {
    float x_mm, y_mm, radius_mm;
    uint8_t hits;
    uint8_t time_fine;    /* the mean of its hits' */
    uint16_t rms_centimm; /* rms distance of its hits from the circle, in 0.01 mm */
};

struct warptrig_rings {
    uint32_t count;
    uint32_t has_more; /* 1 if these are not all of its rings: see warptrig_batch_rings() */
    uint32_t reserved[2];
    struct warptrig_ring ring[WARPTRIG_RINGS_MAX]; /* entries past `count` are unspecified */
};

const char *warptrig_version(void);

/* The message of this thread's latest failure. It names the file and the line, if there is one. */
const char *warptrig_error(void);

/* ---- Configuration: the settings of the command line, starting from their defaults. */

struct warptrig_config;

/* NULL if there is no memory. */
struct warptrig_config *warptrig_config_new(void);
void warptrig_config_free(struct warptrig_config *config);

/* As --settings, --set and --plugin. The key "geometry" names the channel map. A failure changes nothing.
 * The map and the plugin are first read by warptrig_finder_open(). */
int warptrig_config_read(struct warptrig_config *config, const char *path);
int warptrig_config_set(struct warptrig_config *config, const char *key, const char *value);
int warptrig_config_plugin(struct warptrig_config *config, const char *path);

/* ---- A finder: one detector, one algorithm and one menu, on one back end. */

struct warptrig_finder;

/* Reads the geometry, and takes the first visible GPU unless the key "backend" says otherwise. The
 * configuration may be freed afterwards, and NULL stands for the defaults. *finder is NULL after a failure.
 */
int warptrig_finder_open(struct warptrig_finder **finder, const struct warptrig_config *config);
void warptrig_finder_close(struct warptrig_finder *finder);

/* "cuda" or "cpu"; and the GPU's name or the CPU's vector instructions. */
const char *warptrig_finder_backend(const struct warptrig_finder *finder);
const char *warptrig_finder_device(const struct warptrig_finder *finder);

/* The bits that the live trigger gives an event. Bits 0 to 3 mean no ring, one, two, and three or more. Bits
 * 4 to 11 are the menu's lines bit4 to bit11. `hit_count` is that of warptrig_live_hits().
 * With `has_more` it cannot tell, and gives WARPTRIG_UNJUDGED: warptrig_batch_bits() can. */
uint32_t warptrig_bits(const struct warptrig_finder *finder, size_t hit_count,
                       const struct warptrig_rings *rings);

/* How many of the hits are on channels that the geometry has and does not mask. The menu counts only these.
 */
size_t warptrig_live_hits(const struct warptrig_finder *finder, const struct warptrig_hit *hits,
                          size_t hit_count);

/* The only bit of an event that is beyond the finder's limits. A trigger keeps such an event. */
#define WARPTRIG_UNJUDGED (1U << 13)

/* The name of the menu's line for that bit; NULL if it has none. */
const char *warptrig_bit_name(const struct warptrig_finder *finder, unsigned bit);

/* ---- Batches: events end to end, in memory that the GPU can reach. */

/* Only warptrig_batch_new() makes one. Fill it with warptrig_batch_add(), or write its arrays and `count` in
 * place. Setting `count` to 0 empties it. */
struct warptrig_batch {
    size_t count;
    const size_t capacity, hit_capacity;
    uint32_t *const first_hit; /* count + 1 entries: event i has hits[first_hit[i]] up to first_hit[i + 1] */
    struct warptrig_hit *const hits;
    const struct warptrig_rings *const rings; /* by event, after warptrig_find() */
};

/* Room for up to 2^24 events, and 2^30 hits in all. An empty batch takes any event, as hit_capacity is
 * raised to WARPTRIG_HITS_MAX. *batch is NULL after a failure. */
int warptrig_batch_new(struct warptrig_batch **batch, struct warptrig_finder *finder, size_t capacity,
                       size_t hit_capacity);
void warptrig_batch_free(struct warptrig_batch *batch);

/* Copies one event in. -ENOBUFS: the batch is too full. -E2BIG: it has more than WARPTRIG_HITS_MAX hits. */
int warptrig_batch_add(struct warptrig_batch *batch, const struct warptrig_hit *hits, size_t hit_count);

/* Finds every event's rings, and blocks until done. The CPU back end works on the calling thread, so use a
 * thread and a batch for each core. Callers take turns at a GPU. */
int warptrig_find(struct warptrig_batch *batch);

/* After that: all of an event's rings, however many, which stay until the next; NULL and a count of 0 if it
 * is unjudged. And its bits. */
const struct warptrig_ring *warptrig_batch_rings(const struct warptrig_batch *batch, size_t event,
                                                 size_t *count);
uint32_t warptrig_batch_bits(const struct warptrig_batch *batch, size_t event);

/* ---- Shapes: what a ring's own hits say beyond its circle. They are worked out on the calling thread. */

struct warptrig_ellipse {
    float x_mm, y_mm;
    float major_mm, minor_mm; /* the half axes */
    float tilt_rad;           /* of the major one from the x axis, from -pi/2 to pi/2 */
    uint32_t own_hits;
};

/* Takes an event's hits and all of its rings. Fills in an ellipse for each ring; and for each hit the index
 * of the ring that owns it, or -1. */
int warptrig_shapes(const struct warptrig_finder *finder, const struct warptrig_hit *hits, size_t hit_count,
                    const struct warptrig_ring *rings, size_t ring_count, struct warptrig_ellipse *ellipses,
                    int16_t *owners);

/* ---- Streams: events in one by one, results out in the same order, with the batching done for you. */

struct warptrig_result {
    uint64_t tag; /* as it was pushed */
    uint32_t bits;
    const struct warptrig_rings *rings;    /* none if unjudged; valid until the callback returns */
    const struct warptrig_ring *all_rings; /* the same, but every one, also with rings->has_more */
    size_t ring_count;
};

/* Runs inside warptrig_stream_push(), _flush() and _close(), on their thread. It must not use that stream,
 * and must return: no exception or longjmp() may leave it. */
typedef void warptrig_callback(void *context, const struct warptrig_result *result);

struct warptrig_stream;

/* Up to `threads` batches, from 1 to 256, are searched in the background while the next is filled.
 * *stream is NULL after a failure. */
int warptrig_stream_open(struct warptrig_stream **stream, struct warptrig_finder *finder, unsigned threads,
                         warptrig_callback *callback, void *context);

/* Copies one event in, of any size. Blocks while every thread is busy. A failure of the GPU is final. */
int warptrig_stream_push(struct warptrig_stream *stream, uint64_t tag, const struct warptrig_hit *hits,
                         size_t hit_count);

/* Delivers all that was pushed. Results otherwise wait for later events, so call it when the data pauses. */
int warptrig_stream_flush(struct warptrig_stream *stream);

/* Flushes, and frees the stream even if that fails. */
int warptrig_stream_close(struct warptrig_stream *stream);

/* ---- Arrays: many events as columns, and their rings as columns. The Python module is made of these. */

/* Why an event is unjudged, as in the rings CSV. */
enum warptrig_reason {
    WARPTRIG_JUDGED,
    WARPTRIG_INCOMPLETE,
    WARPTRIG_TOO_LARGE,
    WARPTRIG_TIMED_OUT,
    WARPTRIG_UNSOUND
};

/* All arrays after `channel` may be NULL. */
struct warptrig_events {
    size_t count, hit_count;
    const int64_t *offsets; /* count + 1 entries: event i has the hits from offsets[i] up to offsets[i + 1] */
    const uint32_t *channel;
    const double *hit_time_ns; /* after the event's time_ns, or from anywhere without that */

    /* By event. */
    const double *time_ns;
    const int64_t *event;       /* its number */
    const uint8_t *unjudged;    /* enum warptrig_reason */
    const int32_t *run, *burst; /* of stored events, and -1 for any others among them; only a reader's */
};

#define WARPTRIG_NO_CHANNEL UINT32_MAX

/* Gives each point the channel of the tube that it lies on, or WARPTRIG_NO_CHANNEL. *off_centre counts those
 * that lie on one, but over a tenth of the tubes' pitch from its centre. */
int warptrig_channels(const struct warptrig_finder *finder, size_t count, const double *x_mm,
                      const double *y_mm, uint32_t *channel, size_t *off_centre);

/* The reverse; NaN for a channel that the geometry lacks. */
int warptrig_positions(const struct warptrig_finder *finder, size_t count, const uint32_t *channel,
                       double *x_mm, double *y_mm);

/* The rows of the rings CSV: one for each ring, and one with NaN and 0 for an event without any. Only
 * warptrig_rows_open() makes them, and the columns may be read only once `is_done`. */
struct warptrig_rows {
    size_t is_done, count;
    size_t unknown_hits, untimely_hits; /* left out: the geometry lacks their channel, or they are strays */
    int64_t *first_row;                 /* as the events' offsets */

    int64_t *event;
    double *time_ns;
    float *x_mm, *y_mm, *radius_mm;
    int32_t *hits;
    float *rms_mm;
    double *ring_time_ns;
    uint8_t *unjudged;
    uint16_t *bits;

    /* With shapes; else NULL. The rows' own hits lie end to end in `own_hit`, as indices of the events' hits.
     */
    float *ellipse_x_mm, *ellipse_y_mm, *major_mm, *minor_mm, *tilt_deg;
    int32_t *own_hits;
    size_t own_hit_count;
    int64_t *own_hit;
};

/* The events' arrays must stay until the rows are done or closed. Up to `threads` work on them, the caller's
 * among them. Hits are taken as those of a hit CSV are. *rows is NULL after a failure. */
int warptrig_rows_open(struct warptrig_rows **rows, struct warptrig_finder *finder,
                       const struct warptrig_events *events, unsigned threads, int with_shapes);
void warptrig_rows_close(struct warptrig_rows *rows);

/* Works on up to two million hits, so call it until `is_done`. A failure is final. */
int warptrig_rows_find(struct warptrig_rows *rows);

/* ---- Readers: the events of any input of `warptrig rings`. */

struct warptrig_input {
    const char *const *paths; /* read as one stream */
    size_t path_count;
    const char *format; /* as --format; NULL goes by the names' ending */
    int32_t run, burst; /* as --burst; -1 for any */
};

/* What a finder must know to judge a reader's events as the command does. */
struct warptrig_origin {
    const char *settings, *geometry; /* the texts of their files: those stored, with the given ones on top */
    const char *plugin;              /* its name; or empty */
    int has_corrected_times;         /* the geometry's t0_ns have been taken off the hits */
};

struct warptrig_reader;

/* Settings that are stored with the input are the defaults, and the configuration is laid on top, for which
 * its files are read again. *opened is NULL after a failure. */
int warptrig_reader_open(struct warptrig_reader **opened, const struct warptrig_config *config,
                         const struct warptrig_input *input);
void warptrig_reader_close(struct warptrig_reader *reader);

/* Gives up to `most` events, which stay until the next call; none at the end. A failure is final. */
int warptrig_reader_next(struct warptrig_reader *reader, size_t most, struct warptrig_events *events);

/* After the end: the lines that the command prints about what it left out. *has_loss is 1 if the input has
 * lost data. Both of these stay until the reader is closed. */
const char *warptrig_reader_remarks(const struct warptrig_reader *reader, int *has_loss);
const struct warptrig_origin *warptrig_reader_origin(const struct warptrig_reader *reader);

/* As warptrig_finder_open(), with the configuration laid on top of the origin's settings. */
int warptrig_finder_open_for(struct warptrig_finder **finder, const struct warptrig_config *config,
                             const struct warptrig_origin *origin);

#ifdef __cplusplus
}
#endif

#endif

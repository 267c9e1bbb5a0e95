/* A circle of batches. A full one is searched in the background, and is delivered before it is filled again.
 */
#include "common/base/error.h"
#include "common/event/batch_threads.h"
#include "lib/internal.h"

#include <stdlib.h>

/* Batches that keep the back end busy, and their data in a core's cache. */
enum { GPU_BATCH_EVENTS = 16384, CPU_BATCH_EVENTS = 4096, MEAN_HITS_MAX = 32 };

struct slot {
    struct warptrig_batch *batch;
    struct warptrig_result *results;
};

struct warptrig_stream {
    const struct warptrig_finder *finder;
    warptrig_callback *callback;
    void *context;
    struct batch_threads threads;
    uint64_t sent, delivered; /* batches; the one being filled is number `sent` */
    bool failed;
    struct warptrig_hit live[WARPTRIG_HITS_MAX + 1]; /* of an oversize event */
    unsigned slot_count;
    struct slot slot[];
};

static const struct warptrig_rings no_rings;

static struct slot *slot_of(struct warptrig_stream *stream, uint64_t number)
{
    return &stream->slot[number % stream->slot_count];
}

static int judge(void *state, uint64_t number)
{
    struct warptrig_stream *stream = state;
    const struct slot *slot = slot_of(stream, number);
    const struct warptrig_batch *batch = slot->batch;
    int status = warptrig_find(slot->batch);
    for (size_t i = 0; !status && i < batch->count; i++) {
        struct warptrig_result *result = &slot->results[i];
        if (result->bits != WARPTRIG_UNJUDGED) {
            result->bits = warptrig_batch_bits(batch, i);
            result->all_rings = warptrig_batch_rings(batch, i, &result->ring_count);
        }
        if (result->bits == WARPTRIG_UNJUDGED)
            result->rings = &no_rings;
    }
    return status;
}

static void stream_free(struct warptrig_stream *stream)
{
    batch_threads_close(&stream->threads);
    for (unsigned i = 0; i < stream->slot_count; i++) {
        warptrig_batch_free(stream->slot[i].batch);
        free(stream->slot[i].results);
    }
    free(stream);
}

int warptrig_stream_open(struct warptrig_stream **stream, struct warptrig_finder *finder, unsigned threads,
                         warptrig_callback *callback, void *context)
{
    *stream = NULL;
    if (!finder)
        return FAIL_NULL("finder");
    if (!threads || threads > BATCH_THREADS_MAX || !callback)
        return FAIL(EINVAL, "a stream needs a callback and 1 to %d threads", BATCH_THREADS_MAX);
    struct warptrig_stream *opened = calloc(1, sizeof(*opened) + (threads + 1) * sizeof(struct slot));
    if (!opened)
        return FAIL(ENOMEM, "no room for a stream");
    opened->finder = finder;
    opened->callback = callback;
    opened->context = context;
    opened->slot_count = threads + 1;
    opened->threads = (struct batch_threads){.work = judge, .state = opened, .threads_max = threads};
    size_t events = finder_backend(finder->engine) == BACKEND_CUDA ? GPU_BATCH_EVENTS : CPU_BATCH_EVENTS;
    int status = 0;
    for (struct slot *slot = opened->slot; !status && slot <= opened->slot + threads; slot++) {
        slot->results = calloc(events, sizeof(*slot->results));
        status = slot->results ? warptrig_batch_new(&slot->batch, finder, events, events * MEAN_HITS_MAX)
                               : FAIL(ENOMEM, "no room for a stream of %u threads", threads);
    }
    if (status)
        stream_free(opened);
    else
        *stream = opened;
    return status;
}

/* Delivers all batches before number `end`. One that failed stays the next, so it fails every later call too.
 */
static int deliver_until(struct warptrig_stream *stream, uint64_t end)
{
    for (; stream->delivered < end; stream->delivered++) {
        int status = batch_threads_await(&stream->threads, stream->delivered + 1);
        stream->failed = status;
        if (status)
            return status;
        struct slot *slot = slot_of(stream, stream->delivered);
        for (size_t i = 0; i < slot->batch->count; i++)
            stream->callback(stream->context, &slot->results[i]);
        slot->batch->count = 0;
    }
    return 0;
}

int warptrig_stream_push(struct warptrig_stream *stream, uint64_t tag, const struct warptrig_hit *hits,
                         size_t hit_count)
{
    if (!stream || (!hits && hit_count))
        return FAIL_NULL("stream or the array of hits");
    if (stream->failed)
        return deliver_until(stream, stream->sent);
    struct warptrig_hit *live = stream->live;
    if (hit_count > WARPTRIG_HITS_MAX) { /* perhaps only through a masked, hot channel */
        size_t count = 0;
        for (size_t i = 0; i < hit_count && count < COUNT_OF(stream->live); i++)
            count += library_is_live(stream->finder, live[count] = hits[i]);
        hits = live;
        hit_count = count;
    }
    bool fits = hit_count <= WARPTRIG_HITS_MAX;
    size_t hits_kept = fits ? hit_count : 0;
    struct slot *slot = slot_of(stream, stream->sent);
    if (!library_batch_takes(slot->batch, hits_kept)) {
        batch_threads_add(&stream->threads, false);
        slot = slot_of(stream, ++stream->sent);
        int status = deliver_until(stream, stream->sent - MIN(stream->sent, stream->slot_count - 1));
        if (status)
            return status;
    }
    size_t event = slot->batch->count;
    slot->results[event] =
        (struct warptrig_result){tag, fits ? 0 : WARPTRIG_UNJUDGED, &slot->batch->rings[event], NULL, 0};
    return warptrig_batch_add(slot->batch, hits, hits_kept);
}

int warptrig_stream_flush(struct warptrig_stream *stream)
{
    if (!stream)
        return FAIL_NULL("stream");
    if (!stream->failed && slot_of(stream, stream->sent)->batch->count) {
        batch_threads_add(&stream->threads, true);
        stream->sent++;
    }
    return deliver_until(stream, stream->sent);
}

int warptrig_stream_close(struct warptrig_stream *stream)
{
    if (!stream)
        return 0;
    int status = warptrig_stream_flush(stream);
    stream_free(stream);
    return status;
}

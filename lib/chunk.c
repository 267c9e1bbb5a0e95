#include "lib/chunk.h"

#include "common/base/clock.h"
#include "common/base/error.h"

#include <math.h>
#include <stdlib.h>

size_t chunk_length(const struct warptrig_events *events, size_t first)
{
    const int64_t *offsets = events->offsets + first;
    size_t count = 0;
    for (uint64_t hits = 0;
         count < MIN(events->count - first, CHUNK_EVENTS) && hits + EVENT_HITS_MAX <= CHUNK_HITS; count++)
        hits += MIN((uint64_t)offsets[count + 1] - offsets[count], EVENT_HITS_MAX);
    return count;
}

static int load(struct row_chunk *chunk, const struct row_task *task)
{
    struct flat_event *event = &chunk->event;
    int status = chunk->batch ? 0 : warptrig_batch_new(&chunk->batch, task->finder, CHUNK_EVENTS, CHUNK_HITS);
    if (!status)
        chunk->batch->count = 0;
    for (size_t i = 0; !status && i < chunk->count; i++) {
        if ((status = flat_event_take(event, task->finder, &task->events, chunk->first_event + i)))
            break;
        chunk->time_fine[i] = event->time_fine;
        chunk->flaw[i] = event->flaw;
        chunk->unknown_hits += event->unknown_hits;
        chunk->untimely_hits += event->untimely_hits;
        status = warptrig_batch_add(chunk->batch, (struct warptrig_hit *)event->hit, event->count);
    }
    return status;
}

static int shape_event(struct row_chunk *chunk, const struct row_task *task, size_t index, size_t row)
{
    struct flat_event *event = &chunk->event;
    size_t ring_count;
    const struct warptrig_ring *rings = warptrig_batch_rings(chunk->batch, index, &ring_count);
    chunk->ellipses[row] = (struct warptrig_ellipse){NAN, NAN, NAN, NAN, NAN, 0};
    if (!ring_count)
        return 0;
    int status = flat_event_take(event, task->finder, &task->events, chunk->first_event + index);
    if (status || (status = warptrig_shapes(task->finder, (struct warptrig_hit *)event->hit, event->count,
                                            rings, ring_count, chunk->ellipses + row, chunk->owners)))
        return status;
    flat_event_trace(event, task->finder, &task->events, chunk->first_event + index);
    const size_t room = task->events.hit_count - chunk->first_own_hit;
    for (size_t ring = 0; ring < ring_count; ring++)
        for (unsigned hit = 0; hit < event->count && chunk->own_hit_count < room; hit++)
            if (chunk->owners[hit] == (int)ring)
                task->rows->own_hit[chunk->first_own_hit + chunk->own_hit_count++] = event->index[hit];
    return 0;
}

static size_t rows_of(const struct row_chunk *chunk, size_t index)
{
    size_t ring_count;
    warptrig_batch_rings(chunk->batch, index, &ring_count);
    return MAX(ring_count, 1);
}

static int shape(struct row_chunk *chunk, const struct row_task *task)
{
    free(chunk->ellipses);
    chunk->ellipses = calloc(chunk->row_count + 1, sizeof(*chunk->ellipses));
    chunk->first_own_hit = MIN((size_t)task->events.offsets[chunk->first_event], task->events.hit_count);
    int status = chunk->ellipses ? 0 : FAIL(ENOMEM, "no room for shapes");
    for (size_t i = 0, row = 0; !status && i < chunk->count; row += rows_of(chunk, i++))
        status = shape_event(chunk, task, i, row);
    return status;
}

int chunk_find(struct row_chunk *chunk, const struct row_task *task, size_t first_event, size_t count)
{
    chunk->first_event = first_event;
    chunk->count = count;
    chunk->row_count = chunk->unknown_hits = chunk->untimely_hits = chunk->own_hit_count = 0;
    int status = count ? load(chunk, task) : 0;
    if (!count || status || (status = warptrig_find(chunk->batch)))
        return status;
    for (size_t i = 0; i < count; i++)
        chunk->row_count += rows_of(chunk, i);
    return task->rows->own_hit ? shape(chunk, task) : 0;
}

static size_t write_event(const struct row_chunk *chunk, const struct row_task *task,
                          const struct warptrig_rows *restrict rows, size_t index, size_t row)
{
    static const struct warptrig_ring no_ring = {NAN, NAN, NAN, 0, 0, 0};
    size_t ring_count, hit_count = chunk->batch->first_hit[index + 1] - chunk->batch->first_hit[index];
    const struct warptrig_ring *rings = warptrig_batch_rings(chunk->batch, index, &ring_count);
    const size_t event = chunk->first_event + index;
    const int64_t time_fine = chunk->time_fine[index],
                  number = task->events.event ? task->events.event[event] : (int64_t)event;
    const struct event_rings *found = slot_rings((const struct ring_slot *)&chunk->batch->rings[index]);
    const enum event_flaw flaw = flaw_with_rings(chunk->flaw[index], found);
    const uint32_t bits =
        flaw ? WARPTRIG_UNJUDGED : library_bits(task->finder, hit_count, found); /* all are live */
    for (size_t i = 0; i < MAX(ring_count, 1); i++, row++) {
        const struct warptrig_ring *ring = ring_count ? &rings[i] : &no_ring;
        rows->event[row] = number;
        rows->time_ns[row] = time_fine * FINE_NS;
        rows->x_mm[row] = ring->x_mm;
        rows->y_mm[row] = ring->y_mm;
        rows->radius_mm[row] = ring->radius_mm;
        rows->hits[row] = ring->hits;
        rows->rms_mm[row] = ring_count ? ring->rms_centimm / 100.0F : NAN;
        rows->ring_time_ns[row] = ring_count ? (time_fine + ring->time_fine) * FINE_NS : NAN;
        rows->unjudged[row] = flaw;
        rows->bits[row] = bits;
    }
    rows->first_row[event + 1] = row;
    return row;
}

void chunk_write(const struct row_chunk *chunk, const struct row_task *task, size_t first_row)
{
    const struct warptrig_rows *rows = task->rows;
    for (size_t i = 0, row = first_row; i < chunk->count; i++)
        row = write_event(chunk, task, rows, i, row);
    for (size_t i = 0, row = first_row; chunk->ellipses && i < chunk->row_count; i++, row++) {
        const struct warptrig_ellipse *ellipse = &chunk->ellipses[i];
        rows->ellipse_x_mm[row] = ellipse->x_mm;
        rows->ellipse_y_mm[row] = ellipse->y_mm;
        rows->major_mm[row] = ellipse->major_mm;
        rows->minor_mm[row] = ellipse->minor_mm;
        rows->tilt_deg[row] = ellipse->tilt_rad * 180 / M_PI;
        rows->own_hits[row] = ellipse->own_hits;
    }
}

void chunk_free(struct row_chunk *chunk)
{
    if (chunk) {
        warptrig_batch_free(chunk->batch);
        free(chunk->ellipses);
    }
    free(chunk);
}

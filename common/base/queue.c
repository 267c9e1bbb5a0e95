#include "common/base/queue.h"

#include "common/base/error.h"

#include <stdlib.h>

/* A message follows its length. One that starts near the end runs on into spare room instead of wrapping. */
static size_t *entry_at(const struct queue *queue, size_t position)
{
    return (size_t *)(queue->bytes + (position & (queue->capacity - 1)));
}

static size_t entry_bytes(size_t length)
{
    return sizeof(size_t) + roundup(length, sizeof(size_t));
}

void queue_open(struct queue *queue, size_t capacity_bytes, size_t message_bytes_max)
{
    assert(powerof2(capacity_bytes) && entry_bytes(message_bytes_max) <= capacity_bytes);
    *queue = (struct queue){
        .bytes = allocate(1, capacity_bytes + entry_bytes(message_bytes_max)),
        .capacity = capacity_bytes,
        .message_max = message_bytes_max,
    };
}

void queue_close(struct queue *queue)
{
    free(queue->bytes);
}

void *queue_reserve(struct queue *queue)
{
    size_t written = queue->own_written;
    size_t room_until = written + entry_bytes(queue->message_max) - queue->capacity;
    if ((ptrdiff_t)(room_until - queue->known_read) > 0)
        queue->known_read = atomic_load_explicit(&queue->read, memory_order_acquire); /* from queue_pop() */
    return (ptrdiff_t)(room_until - queue->known_read) > 0 ? NULL : entry_at(queue, written) + 1;
}

void queue_push(struct queue *queue, size_t length)
{
    size_t written = queue->own_written;
    *entry_at(queue, written) = length;
    atomic_store_explicit(&queue->written, queue->own_written = written + entry_bytes(length),
                          memory_order_release);
}

static size_t bytes_waiting(struct queue *queue, size_t read)
{
    if (read == queue->known_written)
        queue->known_written =
            atomic_load_explicit(&queue->written, memory_order_acquire); /* from queue_push() */
    return queue->known_written - read;
}

void *queue_peek(struct queue *queue, size_t *length)
{
    size_t read = atomic_load_explicit(&queue->read, memory_order_relaxed);
    if (!bytes_waiting(queue, read))
        return NULL;
    if (length)
        *length = *entry_at(queue, read);
    return entry_at(queue, read) + 1;
}

void queue_pop(struct queue *queue)
{
    size_t read = atomic_load_explicit(&queue->read, memory_order_relaxed);
    atomic_store_explicit(&queue->read, read + entry_bytes(*entry_at(queue, read)), memory_order_release);
}

bool queue_prefetch(struct queue *queue, size_t bytes)
{
    size_t read = atomic_load_explicit(&queue->read, memory_order_relaxed),
           waiting = bytes_waiting(queue, read);
    for (size_t line = MAX(queue->prefetched, read) & -CACHE_LINE_BYTES;
         waiting && line < read + MIN(waiting, bytes); line += CACHE_LINE_BYTES)
        __builtin_prefetch(entry_at(queue, line));
    queue->prefetched = read + MIN(waiting, bytes);
    return waiting;
}

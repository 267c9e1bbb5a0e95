/* Messages of any length from one thread to one other, with no lock, allocation or system call. */
#pragma once

#include "common/base/base.h"

#include <stdalign.h>
#include <stdatomic.h>

struct queue {
    char *bytes;
    size_t capacity, message_max;
    /* Each side has a copy of the other's count, so that it seldom touches that line. */
    alignas(CACHE_LINE_BYTES) size_t own_written, known_read;
    alignas(CACHE_LINE_BYTES) _Atomic size_t written;
    alignas(CACHE_LINE_BYTES) _Atomic size_t read;
    size_t known_written, prefetched;
};

/* A capacity is a power of two: this is the largest up to `bytes`. */
static inline size_t queue_capacity_within(size_t bytes)
{
    return 1UL << (63 - __builtin_clzl(bytes));
}

void queue_open(struct queue *queue, size_t capacity_bytes, size_t message_bytes_max);
void queue_close(struct queue *queue);

/* Writer: room for the longest message, aligned to 8 bytes, or NULL when full. queue_push() sends it. */
void *queue_reserve(struct queue *queue);
void queue_push(struct queue *queue, size_t length);

/* Reader: the oldest message, or NULL. It stays until queue_pop(). */
void *queue_peek(struct queue *queue, size_t *length);
void queue_pop(struct queue *queue);

/* Reader: starts to fetch at most so many bytes of what waits. Another core wrote them, and each line would
 * cost a miss in turn. False if nothing waits. */
bool queue_prefetch(struct queue *queue, size_t bytes);

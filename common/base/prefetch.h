/* For code that works through a buffer larger than the caches in short pieces. The processor's own
 * prefetching stops at each page. */
#pragma once

#include "common/base/base.h"

enum { PREFETCH_AHEAD_BYTES = 4096 };

enum prefetch_use { TO_READ, TO_WRITE };

static inline void prefetch_bytes(const void *start, size_t bytes, enum prefetch_use use)
{
    for (size_t offset = 0; offset < bytes; offset += CACHE_LINE_BYTES) {
        const char *line = (const char *)start + offset;
        if (use == TO_WRITE)
            __builtin_prefetch(line, true);
        else
            __builtin_prefetch(line);
    }
}

/* Fetches as many bytes as this piece has, further on. They may lie past the buffer's end. */
static inline void prefetch_ahead(const void *piece, size_t bytes, enum prefetch_use use)
{
    prefetch_bytes((const char *)piece + PREFETCH_AHEAD_BYTES, bytes, use);
}

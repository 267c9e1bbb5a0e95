#include "common/frame_ring/frame_ring.h"

#include "common/base/shared_memory.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int frame_ring_open(struct frame_ring **frame_ring)
{
    struct shared_memory memory;
    int status = shared_memory_open(&memory, "warptrig-ring", sizeof(**frame_ring));
    if (!status)
        close(memory.fd);
    *frame_ring = memory.base;
    return status;
}

void frame_ring_close(struct frame_ring *frame_ring)
{
    if (frame_ring)
        munmap(frame_ring, SHARED_MEMORY_BYTES(sizeof(*frame_ring)));
}

/* The race with the writer is by design: each word's tag tells which lap it is of. */
__attribute__((no_sanitize("thread"))) unsigned
frame_ring_sample(const struct frame_ring *frame_ring, uint64_t cell, struct hit hits[EVENT_HITS_MAX])
{
    const volatile uint32_t *words = frame_ring->words;
    uint32_t header = words[word_place(cell, 0)];
    if (!word_has_tag(header, cell_tag(cell)) || !(header & WORD_OPENS_EVENT))
        return 0;
    for (unsigned i = 1; i <= header_hit_count(header); i++) {
        uint32_t word = words[word_place(cell, i)];
        if (!word_has_tag(word, cell_tag(cell + i / CELL_WORDS)))
            return 0;
        memcpy(&hits[i - 1], &word, sizeof(word));
    }
    return header_hit_count(header);
}

void frame_ring_mend(struct frame_ring *frame_ring)
{
    uint64_t first = FRAME_RING_LOAD(frame_ring->cells_written), end = first;
    uint64_t limit = FRAME_RING_LOAD(frame_ring->cells_released) + FRAME_RING_CELLS;
    for (uint64_t word = first * CELL_WORDS; word < limit * CELL_WORDS; word++)
        if (word_has_tag(frame_ring->words[word % FRAME_RING_WORDS], cell_tag(word / CELL_WORDS)))
            end = word / CELL_WORDS + 1;
    if (end == first)
        return;
    end = MIN(end + EVENT_CELLS_MAX, limit);
    for (uint64_t word = first * CELL_WORDS; word < end * CELL_WORDS; word++)
        frame_ring->words[word % FRAME_RING_WORDS] = cell_tag(word / CELL_WORDS);
    FRAME_RING_STORE(frame_ring->cells_written, end);
}

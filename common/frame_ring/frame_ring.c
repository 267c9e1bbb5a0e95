#include "common/frame_ring/frame_ring.h"

#include "common/base/shared_memory.h"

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

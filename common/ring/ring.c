#include "common/ring/ring.h"

#include "common/base/shared_memory.h"

#include <sys/mman.h>
#include <unistd.h>

int ring_open(struct frame_ring **ring)
{
    struct shared_memory memory;
    int status = shared_memory_open(&memory, "warptrig-ring", sizeof(**ring));
    if (!status)
        close(memory.fd);
    *ring = memory.base;
    return status;
}

void ring_close(struct frame_ring *ring)
{
    if (ring)
        munmap(ring, SHARED_MEMORY_BYTES(sizeof(*ring)));
}

/* The model's stand-in for a PCIe slot: a local socket, over which the host hands the card its DMA memory and
 * the card hands back its registers. Nothing else passes; when one end goes, the other finds the slot empty.
 * Both ends must belong to one user. No call blocks. */
#pragma once

#include "common/base/shared_memory.h"

/* Where the host's memory lies on the card's bus, as an IOMMU would put it. */
#define SLOT_MEMORY_ADDRESS (1ULL << 32)

/* Each returns a socket for close(), or -errno. */
int slot_listen(const char *name);
int slot_accept(int listener);
int slot_connect(const char *name);

int slot_give(int slot, const struct shared_memory *memory);

/* Maps what the other end gave, as shared_memory_map() does. -EAGAIN: it has not yet. */
int slot_take(int slot, struct shared_memory *memory);

bool slot_is_empty(int slot);

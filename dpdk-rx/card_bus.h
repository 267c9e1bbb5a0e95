/* Where the card's registers and DMA memory come from: the model's slot. For a real card, VFIO would take
 * this file's place. Nothing blocks. */
#pragma once

#include "common/base/shared_memory.h"
#include "formats/wire/card_registers.h"

struct card_bus {
    /* Both stay where they are from card_bus_open() on. Without a card, the registers keep their last values.
     */
    struct card_registers *registers;
    struct card_memory *memory;
    uint64_t memory_address; /* as the card sees it */

    const char *name;
    int slot;
    struct shared_memory registers_map, memory_map;
};

/* card_bus_close() must follow, whatever this returns. */
int card_bus_open(struct card_bus *bus, const char *name, size_t memory_bytes);
void card_bus_close(struct card_bus *bus);

/* Call until it returns 0: then the registers are a card's, and no earlier card can reach the memory. */
int card_bus_attach(struct card_bus *bus);
void card_bus_detach(struct card_bus *bus);

/* Whether an attached card has been pulled out. */
bool card_bus_is_empty(const struct card_bus *bus);

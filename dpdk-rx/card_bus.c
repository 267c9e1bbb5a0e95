#include "dpdk-rx/card_bus.h"

#include "common/base/error.h"
#include "formats/wire/card_slot.h"

#include <unistd.h>

int card_bus_open(struct card_bus *bus, const char *name, size_t memory_bytes)
{
    *bus = (struct card_bus){.memory_address = SLOT_MEMORY_ADDRESS, .name = name, .slot = -1};
    int status = shared_memory_open(&bus->memory_map, "warptrig-dma", memory_bytes);
    if (!status)
        status = shared_memory_open(&bus->registers_map, "warptrig-no-card", sizeof(*bus->registers));
    bus->memory = bus->memory_map.base;
    bus->registers = bus->registers_map.base;
    return status;
}

void card_bus_close(struct card_bus *bus)
{
    card_bus_detach(bus);
    shared_memory_close(&bus->registers_map);
    shared_memory_close(&bus->memory_map);
}

int card_bus_attach(struct card_bus *bus)
{
    int status = 0;
    if (bus->slot < 0) {
        bus->slot = slot_connect(bus->name);
        status = bus->slot < 0 ? bus->slot : slot_give(bus->slot, &bus->memory_map);
    }
    if (!status && (status = slot_take(bus->slot, &bus->registers_map)) == -EAGAIN)
        return FAIL(EAGAIN, "it does not answer: is another trigger using it?");
    if (status)
        card_bus_detach(bus);
    return status;
}

void card_bus_detach(struct card_bus *bus)
{
    if (bus->slot >= 0)
        close(bus->slot);
    bus->slot = -1;
}

bool card_bus_is_empty(const struct card_bus *bus)
{
    return slot_is_empty(bus->slot);
}

#include "formats/wire/card_registers.h"

#include <string.h>

#define ASSERT_AT(type, field, offset) static_assert(offsetof(struct type, field) == (offset), "data sheet")
ASSERT_AT(card_registers, mac, 0x00c);
ASSERT_AT(card_registers, control, 0x040);
ASSERT_AT(card_registers, setup, 0x080);
ASSERT_AT(card_registers, setup.merge_window_fine, 0x0b0);
ASSERT_AT(card_registers, setup.map_address, 0x0b8);
ASSERT_AT(card_registers, setup.datagrams_address, 0x0c0);
ASSERT_AT(card_registers, transmit_tail, 0x100);
ASSERT_AT(card_registers, state, 0x180);
ASSERT_AT(card_registers, heartbeat, 0x1c0);
ASSERT_AT(card_registers, counters.intake, 0x200);
ASSERT_AT(card_registers, counters.intake.hits_in, 0x2b0);
ASSERT_AT(card_registers, counters.frames, 0x2c0);
ASSERT_AT(card_registers, counters.mtps_sent, 0x300);
ASSERT_AT(card_registers, counters.port_drops, 0x340);
ASSERT_AT(card_registers, counters.link[1].dropped_full, 0x4c0);
ASSERT_AT(card_transmit_ring, slot[1].payload, 64 + 1088 + 4);
ASSERT_AT(frame_ring, notes, 0x838000);
ASSERT_AT(frame_ring, frames, 0x848000);
ASSERT_AT(frame_ring, frames_written, 0x858000);
ASSERT_AT(frame_ring, choked, 0x858180);
ASSERT_AT(frame_record, built_ns, 48);
ASSERT_AT(frame_record, doubts_frames, 60);
ASSERT_AT(board_map, board[1].masked, 16 + 520 + 8);
ASSERT_AT(board_map, is_wide, 16656);
ASSERT_AT(card_datagrams, datagram[1].udp_port, 0x100 + 16 + 12);
ASSERT_AT(card_datagrams, payloads, 0x41000);

size_t card_memory_bytes(const struct settings *settings)
{
    return sizeof(struct card_memory) +
           (settings_input(settings) == INPUT_BOARDS ? 0 : sizeof(struct card_datagrams));
}

struct card_setup card_setup_of(const struct settings *settings, const struct geometry *geometry,
                                double speed, uint64_t memory_address)
{
    const struct network_settings *network = &settings->network;
    struct card_setup setup = {
        .ring_address = memory_address + offsetof(struct card_memory, frame_ring),
        .transmit_address = memory_address + offsetof(struct card_memory, transmit),
        .map_address = memory_address + offsetof(struct card_memory, map),
        .datagrams_address = settings_input(settings) == INPUT_BOARDS
                                 ? 0
                                 : memory_address + offsetof(struct card_memory, datagrams),
        .gather_timeout_ns = settings->trigger.deadline_us * 1000 / speed / 2,
        .board_mask = geometry->board_mask,
        .ip = network->ip,
        .l0tp_ip = network->l0tp_ip,
        .udp_port = network->udp_port,
        .l0tp_port = network->l0tp_port,
        .source = network->source_id,
        .lag_frames = settings->trigger.lag_frames,
        .merge_window_fine = fine_of_ns(settings->detector.merge_window_ns),
    };
    memcpy(setup.l0tp_mac, network->l0tp_mac, MAC_BYTES);
    return setup;
}

uint64_t card_drops(const struct card_counters *counters)
{
    uint64_t drops = counter_read(&counters->port_drops);
    for (const struct card_link_counters *link = counters->link; link < counters->link + CARD_LINKS_MAX;
         link++)
        drops += counter_read(&link->dropped_down) + counter_read(&link->dropped_busy) +
                 counter_read(&link->dropped_by_model) + counter_read(&link->dropped_full) +
                 counter_read(&link->dropped_stopped);
    return drops;
}

#define SET(name) json_object_set_new(object, #name, json_integer(counter_read(&counters->name)));

static json_t *link_json(const struct card_link_counters *counters)
{
    json_t *object = json_object();
    CARD_WIRE_COUNTERS(SET)
    CARD_FIFO_COUNTERS(SET)
    return object;
}

json_t *card_counters_json(const struct card_registers *registers)
{
    const struct card_counters *counters = &registers->counters;
    json_t *links = json_array(), *object = json_object();
    for (unsigned link = 0; link < MIN(registers->links, CARD_LINKS_MAX); link++)
        json_array_append_new(links, link_json(&counters->link[link]));
    CARD_CORE_COUNTERS(SET)
    CARD_TRANSMIT_COUNTERS(SET)
    SET(port_drops)
    json_object_set_new(object, "links", links);
    return object;
}

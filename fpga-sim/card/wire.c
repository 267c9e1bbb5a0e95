/* The links, from the boards to the card's FIFOs. */
#include "formats/raw/front_end.h"
#include "fpga-sim/card/nic_state.h"

#include <string.h>

/* One port stands for all the cables. Board b uses link b modulo the number of links, and a packet that is no
 * board's uses link 0. */
static unsigned link_of(const struct nic *nic, const uint8_t *bytes, size_t length)
{
    struct udp_datagram datagram;
    if (!bytes || udp_parse_ethernet(bytes, length, false, &datagram) != UDP_OK)
        return 0;
    return payload_board(nic->config.input, datagram.payload, datagram.length) %
           (unsigned)nic->config.settings->links;
}

void nic_receive(struct nic *nic, const uint8_t *bytes, size_t length, int64_t now_ns)
{
    const struct card_settings *settings = nic->config.settings;
    unsigned link = link_of(nic, bytes, length);
    struct nic_wire *wire = &nic->wire[link];
    struct card_link_counters *counters = &nic->registers->counters.link[link];
    counter_add(&counters->packets, 1);
    counter_add(&counters->bytes, length);

    double offered_ns = nic_model_ns(nic, now_ns), wire_ns = nic_wire_ns(&nic->timing, length);
    double landed_ns = MAX(offered_ns, wire->free_ns) + wire_ns;
    if (offered_ns >= wire->down_until_ns &&
        nic_fault_strikes(&wire->random, settings->card_link_down_chance)) {
        wire->down_until_ns = offered_ns + settings->card_link_down_us * 1000;
        counter_add(&counters->downs, 1);
    }
    struct nic_packet *packet = queue_reserve(&wire->packets);
    bool overflows = landed_ns - offered_ns > settings->board_buffer_kb * 1024 * nic->timing.wire_byte_ns;
    bool is_down = offered_ns < wire->down_until_ns;
    if (is_down || overflows || !packet) {
        counter_add(is_down     ? &counters->dropped_down
                    : overflows ? &counters->dropped_busy
                                : &counters->dropped_by_model,
                    1);
        return;
    }

    wire->free_ns = landed_ns;
    wire->busy_ns += wire_ns;
    *packet = (struct nic_packet){offered_ns, landed_ns, length};
    if (bytes)
        memcpy(packet->bytes, bytes, length);
    queue_push(&wire->packets, sizeof(*packet) + (bytes ? length : 0));
}

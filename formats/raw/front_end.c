#include "formats/raw/front_end.h"

#include "formats/raw/plugin_host.h"
#include "formats/raw/trb3.h"
#include "formats/wire/board.h"

#include <math.h>
#include <string.h>

static struct front_clock clock_with(long double tick_fine, int bits, int64_t zero_fine)
{
    int scale_bits = 61 - ilogbl(tick_fine);
    return (struct front_clock){tick_fine, bits, zero_fine, llroundl(ldexpl(tick_fine, scale_bits)),
                                scale_bits};
}

static struct front_clock clock_of(enum input input, const struct input_settings *settings)
{
    if (input == INPUT_TEL62)
        return clock_with(256, 32, 0);
    if (input == INPUT_PLUGIN)
        return clock_with(1e-3L / FINE_NS, 64, 0);
    if (settings->trb3_triggered)
        return clock_with(1e-3L * TRB3_TICK_PS / TRB3_TICK_PARTS / FINE_NS,
                          TRB3_TICK_BITS + TRB3_TICK_PART_BITS,
                          llround(settings->trb3_window_start_ns / FINE_NS));
    return clock_with(roundl(settings->trb3_window_ns / FINE_NS * 0x1p20L) / 0x1p20L, TRB3_TRIGGER_BITS,
                      SLICE_PHASE_FINE);
}

void front_end_open(struct front_end *front_end, const struct settings *settings)
{
    enum input input = settings_input(settings);
    assert(input != INPUT_BOARDS);
    struct front_clock clock = clock_of(input, &settings->input);
    *front_end = (struct front_end){
        input, settings, clock, input == INPUT_PLUGIN ? plugin_host_open(&settings->network, clock) : NULL};
}

void front_end_close(struct front_end *front_end)
{
    plugin_host_close(front_end->plugin);
}

enum packet_fate front_end_slice(struct front_end *front_end, const struct udp_datagram *datagram,
                                 struct slices *slices)
{
    const struct settings *settings = front_end->settings;
    slices->payload = datagram->payload;
    slices->bytes = datagram->length;
    slices->count = slices->hits_untimed = slices->hits_outside = 0;
    if (front_end->plugin)
        return plugin_host_slice(front_end->plugin, datagram, slices);
    if (!settings_takes_port(settings, datagram->to.port))
        return PACKET_FOREIGN;
    return (front_end->input == INPUT_TEL62 ? tel62_slice : trb3_slice)(settings, datagram, slices);
}

bool front_end_flush(struct front_end *front_end, struct slices *slices)
{
    slices->count = slices->bytes = slices->hits_untimed = slices->hits_outside = 0;
    return front_end->plugin && plugin_host_flush(front_end->plugin, slices);
}

unsigned front_end_sources(enum input input, const struct geometry *geometry,
                           struct tdc_source sources[SOURCES_MAX])
{
    memcpy(sources, geometry->source, geometry->source_count * sizeof(*sources));
    bool is_dirich = input == INPUT_TRB3;
    unsigned count = geometry->source_count, each = is_dirich ? DIRICH_CHANNELS : BOARD_CHANNELS;
    while (each * SOURCES_MAX < geometry->channel_count)
        each *= 2;
    for (unsigned channel = 0; !geometry->source_count && channel < geometry->channel_count; channel++)
        if (geometry->tube[channel].state != TUBE_ABSENT &&
            (!count || sources[count - 1].first_channel != channel / each * each))
            sources[count++] = (struct tdc_source){channel / each + (is_dirich ? DIRICH_FIRST_ADDRESS : 0),
                                                   is_dirich, channel / each * each, each};
    return count;
}

unsigned payload_board(enum input input, const uint8_t *payload, size_t length)
{
    enum { SUB_ID_AT = 7, ADDRESS_AT = TRB3_ENVELOPE_BYTES + 8 };
    if (input == INPUT_TRB3) /* its low byte, in either order */
        return length < ADDRESS_AT + 4 ? 0 : payload[ADDRESS_AT] ^ payload[ADDRESS_AT + 3];
    size_t at = input == INPUT_TEL62 ? SUB_ID_AT : offsetof(struct board_header, board);
    return at < length ? payload[at] : 0;
}

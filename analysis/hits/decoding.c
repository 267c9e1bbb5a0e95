#include "analysis/hits/decoding.h"

#include "common/base/error.h"
#include "formats/raw/plugin_host.h"
#include "formats/raw/tel62_words.h"
#include "formats/raw/trb3_words.h"
#include "pcap-replay/capture/reception.h"
#include "trigger/unusable.h"

#include <stdlib.h>
#include <string.h>

struct decoding {
    const struct settings *settings;
    bool (*take)(void *context, const struct decoded_edge *edge);
    void *context;
    struct decoded_counts *counts;
    bool is_stopped;
    struct front_end front_end;
    struct slices slices;
    int64_t near_ticks;
    uint32_t words[RAW_DATAGRAM_BYTES_MAX / sizeof(uint32_t)];
};

static void give(struct decoding *decoding, struct decoded_edge edge)
{
    struct decoded_counts *counts = decoding->counts;
    ++*(edge.is_trailing    ? &counts->trailing_edges
        : edge.is_reference ? &counts->reference_hits
                            : &counts->hits);
    decoding->is_stopped |= !decoding->take(decoding->context, &edge);
}

/* Each returns the damage. */
static unsigned decode_tel62(struct decoding *decoding, const struct slice *slice, double start_ns)
{
    struct tel62_cursor cursor = tel62_start(decoding->words, slice->bytes / sizeof(uint32_t));
    for (struct raw_edge edge; tel62_goes_on(&cursor);)
        if (tel62_next(&cursor, slice->start_ticks, &edge))
            give(decoding, (struct decoded_edge){start_ns + edge.time_fine * FINE_NS, slice->source,
                                                 edge.channel, .is_trailing = edge.is_trailing});
    return cursor.damage;
}

static unsigned decode_trb3(struct decoding *decoding, const struct slice *slice, double start_ns)
{
    const struct input_settings *input = &decoding->settings->input;
    const struct fine_range usual = {0};
    struct trb3_cursor cursor = trb3_start(decoding->words, slice->bytes / sizeof(uint32_t),
                                           slice->is_swapped, input->trb3_ignored_errors);
    struct trb3_hit reference = trb3_find_reference(&cursor), hit;
    double tick_ns = start_ns - input->trb3_window_start_ns + trb3_early_ps(reference.fine, usual) / 1e3;
    while (trb3_goes_on(&cursor))
        if (trb3_next(&cursor, &hit))
            give(decoding,
                 (struct decoded_edge){tick_ns + trb3_after_ps(hit, reference.ticks, usual) / 1e3,
                                       slice->source, hit.channel, !hit.is_rising, !hit.channel, hit.fine});
    return cursor.damage;
}

/* As the plugin gave them, so also those that lie outside their slice. */
static void decode_plugin(struct decoding *decoding)
{
    const struct warptrig_slice *slice = plugin_host_latest(decoding->front_end.plugin);
    decoding->counts->hits_untimed += slice->hits_untimed;
    for (const struct warptrig_slice_hit *hit = slice->hit; hit < slice->hit + slice->hit_count; hit++) {
        give(decoding, (struct decoded_edge){hit->time_ps / 1e3, slice->source, .channel = hit->channel});
        if (hit->width_ps)
            give(decoding, (struct decoded_edge){(hit->time_ps + hit->width_ps) / 1e3, slice->source,
                                                 hit->channel, .is_trailing = true});
    }
}

static void decode_slices(struct decoding *decoding)
{
    const struct front_end *front_end = &decoding->front_end;
    const struct slices *slices = &decoding->slices;
    struct decoded_counts *counts = decoding->counts;
    if (front_end->plugin) {
        counts->slices += slices->count;
        decode_plugin(decoding);
        return;
    }
    for (const struct slice *slice = slices->slice; slice < slices->slice + slices->count; slice++) {
        decoding->near_ticks =
            clock_unwrap(&front_end->clock, slice->start_ticks,
                         counts->slices++ ? decoding->near_ticks : (int64_t)slice->start_ticks);
        double start_ns = clock_time_fine(&front_end->clock, decoding->near_ticks) * FINE_NS;
        memcpy(decoding->words, slices->payload + slice->offset, slice->bytes);
        unsigned damage =
            !slice->span_ticks
                ? 0
                : (front_end->input == INPUT_TEL62 ? decode_tel62 : decode_trb3)(decoding, slice, start_ns);
        damage |= slice->is_flagged ? DAMAGE_BOARD_ERROR : 0;
        for (unsigned kind = 0; kind < DAMAGE_KINDS; kind++)
            counts->slices_damaged[kind] += damage >> kind & 1;
    }
}

/* The clusters near a frame's edge are sent twice, and given once. */
static enum packet_fate decode_board(struct decoding *decoding, const struct udp_datagram *datagram)
{
    struct board_packet packet;
    enum board_verdict verdict = board_decode(datagram->payload, datagram->length, &packet);
    for (size_t i = 0, next_hit = 0; verdict == BOARD_OK && i < packet.header.cluster_count; i++) {
        int32_t cluster;
        memcpy(&cluster, packet.clusters + i * sizeof(cluster), sizeof(cluster));
        for (unsigned left = board_cluster_hits(cluster); left; left--) {
            uint16_t hit;
            memcpy(&hit, packet.hits + next_hit++ * sizeof(hit), sizeof(hit));
            int64_t time_fine = (int64_t)packet.header.frame * FRAME_FINE + board_cluster_time(cluster) +
                                (hit >> board_hit_shift(board_is_wide(&packet.header)));
            if ((uint32_t)board_cluster_time(cluster) < FRAME_FINE)
                give(decoding,
                     (struct decoded_edge){time_fine * FINE_NS, packet.header.board,
                                           .channel = board_hit_channel(board_is_wide(&packet.header), hit)});
        }
    }
    decoding->counts->slices += verdict == BOARD_OK;
    return packet_fate_of_board(verdict);
}

static enum packet_fate decode_datagram(struct decoding *decoding, const struct udp_datagram *datagram)
{
    if (settings_input(decoding->settings) == INPUT_BOARDS)
        return decode_board(decoding, datagram);
    enum packet_fate fate = front_end_slice(&decoding->front_end, datagram, &decoding->slices);
    if (fate == PACKET_USED)
        decode_slices(decoding);
    return fate;
}

int capture_decode(struct paths paths, const struct settings *settings,
                   bool (*take)(void *context, const struct decoded_edge *edge), void *context,
                   struct decoded_counts *counts)
{
    struct reception reception = reception_of(paths, settings, false);
    struct capture_reader *reader;
    int status = capture_open_all(&reader, paths);
    if (status)
        return status;
    struct decoding *decoding = allocate(1, sizeof(*decoding));
    *decoding = (struct decoding){settings, take, context, .counts = counts};
    if (settings_input(settings) != INPUT_BOARDS)
        front_end_open(&decoding->front_end, settings);
    struct capture_packet packet;
    struct udp_datagram datagram;
    while (!decoding->is_stopped && (status = capture_next_packet(reader, &packet)) > 0) {
        if (!capture_unwrap(reader, &packet, &datagram))
            continue;
        enum packet_fate fate = reception_fate(&reception, &packet, &datagram);
        counter_add(&counts->packets[fate == PACKET_USED ? decode_datagram(decoding, &datagram) : fate], 1);
    }
    while (!status && front_end_flush(&decoding->front_end, &decoding->slices))
        decode_slices(decoding);
    const struct capture_counts *read = capture_counts(reader);
    char name[PATHS_NAME_BYTES];
    paths_name(paths, name);
    if (status >= 0)
        status = counts->packets[PACKET_USED]
                     ? 0
                     : unusable_capture(name, read, counts->packets, settings, LEVEL_L0);
    counter_add(&counts->packets[PACKET_TRUNCATED], read->fate[CAPTURE_CUT]);
    counter_add(&counts->packets[PACKET_FRAGMENT], read->fate[CAPTURE_LONE_FRAGMENT]);
    front_end_close(&decoding->front_end);
    capture_close(reader);
    free(decoding);
    return status;
}

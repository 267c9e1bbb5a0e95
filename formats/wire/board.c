#include "formats/wire/board.h"

#include <string.h>

static int32_t cluster_at(const struct board_packet *packet, size_t index)
{
    int32_t cluster;
    memcpy(&cluster, packet->clusters + index * sizeof(cluster), sizeof(cluster));
    return cluster;
}

WIDEST_VECTORS static bool clusters_are_sound(const struct board_packet *packet)
{
    size_t count = packet->header.cluster_count;
    if (!count)
        return !packet->header.hit_count;

    /* No early exit, so that it vectorises. */
    int32_t first = cluster_at(packet, 0);
    unsigned hits = board_cluster_hits(first), faults = !hits;
    for (size_t i = 1; i < count; i++) {
        int32_t cluster = cluster_at(packet, i);
        hits += board_cluster_hits(cluster);
        faults |= !board_cluster_hits(cluster);
        faults |= board_cluster_time(cluster) < board_cluster_time(cluster_at(packet, i - 1));
    }
    return !faults && hits == packet->header.hit_count && board_cluster_time(first) >= -BOARD_EDGE_FINE &&
           board_cluster_time(cluster_at(packet, count - 1)) < FRAME_FINE + BOARD_EDGE_FINE;
}

enum board_verdict board_decode(const uint8_t *payload, size_t length, struct board_packet *packet)
{
    struct board_header *header = &packet->header;
    if (length < sizeof(*header))
        return BOARD_BAD_LENGTH;
    memcpy(header, payload, sizeof(*header));
    if (header->version != BOARD_FORMAT_VERSION)
        return BOARD_BAD_VERSION;
    if (length != board_packet_bytes(header->cluster_count, header->hit_count))
        return BOARD_BAD_LENGTH;
    if (header->flags & ~(BOARD_LAST_PACKET | BOARD_END_OF_BURST | BOARD_IS_WIDE) ||
        header->sequence >= BOARD_PACKETS_MAX)
        return BOARD_BAD_HEADER;
    packet->clusters = payload + sizeof(*header);
    packet->hits = payload + board_packet_bytes(header->cluster_count, 0);
    return clusters_are_sound(packet) ? BOARD_OK : BOARD_BAD_CLUSTERS;
}

size_t board_encode(uint8_t *payload, const struct board_header *header, const int32_t *clusters,
                    const uint16_t *hits)
{
    memcpy(payload, header, sizeof(*header));
    memcpy(payload + sizeof(*header), clusters, header->cluster_count * sizeof(*clusters));
    memcpy(payload + board_packet_bytes(header->cluster_count, 0), hits, header->hit_count * sizeof(*hits));
    return board_packet_bytes(header->cluster_count, header->hit_count);
}

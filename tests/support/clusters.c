#include "tests/support/clusters.h"

#include <string.h>

struct edit {
    int32_t shift_fine;
    unsigned nth, noise_channel;
    int32_t noise_fine, noise_end_fine, noise_step_fine;
};

static void apply(struct packet *packet, struct edit edit)
{
    int32_t clusters[FRAME_CLUSTERS_MAX];
    uint16_t hits[FRAME_HITS_MAX];
    struct board_packet old;
    assert_int_equal(board_decode(packet->payload, packet->length, &old), BOARD_OK);
    struct board_header header = old.header;
    header.cluster_count = header.hit_count = 0;
    for (unsigned i = 0;; i++) {
        int32_t cluster = INT32_MAX / 2;
        if (i < old.header.cluster_count)
            memcpy(&cluster, old.clusters + i * sizeof(cluster), sizeof(cluster));
        int32_t time_fine = board_cluster_time(cluster) + edit.shift_fine;
        for (; edit.noise_fine < MIN(edit.noise_end_fine, time_fine);
             edit.noise_fine += edit.noise_step_fine) {
            clusters[header.cluster_count++] = board_cluster(edit.noise_fine, 1);
            hits[header.hit_count++] = board_hit(edit.noise_channel, 0);
        }
        if (i == old.header.cluster_count)
            break;
        unsigned count = board_cluster_hits(cluster);
        if (edit.nth && i % edit.nth == 0 && time_fine >= -BOARD_EDGE_FINE &&
            time_fine < FRAME_FINE + BOARD_EDGE_FINE) {
            clusters[header.cluster_count++] = board_cluster(time_fine, count);
            memcpy(hits + header.hit_count, old.hits, count * sizeof(*hits));
            header.hit_count += count;
        }
        old.hits += count * sizeof(*hits);
    }
    assert_true(board_packet_bytes(header.cluster_count, header.hit_count) <= sizeof(packet->payload));
    packet->length = board_encode(packet->payload, &header, clusters, hits);
}

void packet_shift(struct packet *packet, int32_t shift_fine)
{
    apply(packet, (struct edit){shift_fine, .nth = 1});
}

void packet_thin(struct packet *packet, unsigned nth)
{
    apply(packet, (struct edit){.nth = nth});
}

void packet_add_noise(struct packet *packet, unsigned channel, int32_t first_fine, int32_t end_fine,
                      int32_t step_fine)
{
    apply(packet, (struct edit){0, 1, channel, first_fine, end_fine, step_fine});
}

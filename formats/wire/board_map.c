#include "formats/wire/board_map.h"

#include "common/geometry/board_t0.h"

#include <string.h>

/* The finder parts a ring's hits at a pause of time_gap_ns. With the spread of a particle's hits, verdicts
 * begin to change when a board is this many such gaps out. */
static const double gaps_in_time = 2.5;

void board_map_make(struct board_map *map, const struct settings *settings, const struct geometry *geometry)
{
    double merge_ns = settings->detector.merge_window_ns,
           finder_ns = settings->finder.no_hit_times ? merge_ns
                                                     : fmax(gaps_in_time * settings->finder.time_gap_ns, 1);
    *map = (struct board_map){.coincidence_fine = fine_of_ns(fmin(finder_ns, merge_ns)),
                              .sound_share = settings->detector.board_sound_share,
                              .is_wide = geometry_has_wide_boards(geometry)};
    for (unsigned channel = 0; channel < geometry->channel_count; channel++) {
        unsigned number = geometry_board(geometry, channel);
        bool is_masked = geometry->tube[channel].state == TUBE_MASKED;
        unsigned own =
            channel % MIN(geometry->board_channels, WIDE_BOARD_CHANNELS); /* raw hits need no mask */
        map->board[number].masked[own / 64] |= (uint64_t)is_masked << channel % 64;
        map->board[number].live_tubes += geometry->tube[channel].state == TUBE_LIVE;
        map->masking_boards |= (uint32_t)is_masked << number;
    }
    map->masked_boards = map->masking_boards & ~geometry->board_mask;
    for (unsigned number = 0; number < BOARDS_MAX; number++)
        map->board[number].t0_fine = lround(board_t0_ns(geometry, number) / FINE_NS);
}

const struct board_packet *board_unmask(const struct board_packet *packet, const struct board_map *map,
                                        struct board_scratch *scratch, struct board_packet *unmasked)
{
    const uint64_t *masked = map->board[packet->header.board].masked;
    const uint8_t *next_hit = packet->hits;
    unsigned cluster_count = 0, hit_count = 0;
    for (unsigned i = 0; i < packet->header.cluster_count; i++) {
        int32_t cluster;
        memcpy(&cluster, packet->clusters + i * sizeof(cluster), sizeof(cluster));
        unsigned first_hit = hit_count;
        for (unsigned left = board_cluster_hits(cluster); left; left--, next_hit += sizeof(uint16_t)) {
            uint16_t hit;
            memcpy(&hit, next_hit, sizeof(hit));
            scratch->hits[hit_count] = hit;
            hit_count += !(masked[board_hit_channel(map->is_wide, hit) / 64] >> hit % 64 & 1);
        }
        scratch->clusters[cluster_count] = board_cluster(board_cluster_time(cluster), hit_count - first_hit);
        cluster_count += hit_count > first_hit;
    }
    *unmasked = (struct board_packet){packet->header, (uint8_t *)scratch->clusters, (uint8_t *)scratch->hits};
    unmasked->header.cluster_count = cluster_count;
    unmasked->header.hit_count = hit_count;
    return unmasked;
}

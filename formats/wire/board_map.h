/* What building events needs of the geometry and the settings. It holds no pointers, since the card reads it
 * too. */
#pragma once

#include "common/settings/settings.h"
#include "formats/wire/board.h"
#include "formats/wire/udp.h"

static_assert(1 << WIDE_BOARD_HIT_SHIFT == WIDE_BOARD_CHANNELS, "a hit names any channel");

struct board_map {
    uint32_t masking_boards;   /* that have a masked channel */
    uint32_t masked_boards;    /* that have no other: their packets are passed over */
    uint32_t coincidence_fine; /* two boards' clusters this near each other coincide */
    float sound_share;         /* the setting `board_sound_share` */
    struct mapped_board {
        int32_t t0_fine;
        uint32_t live_tubes;
        uint64_t masked[WIDE_BOARD_CHANNELS / 64]; /* a bit for each channel */
    } board[BOARDS_MAX];
    uint32_t is_wide; /* as every packet must state */
};

void board_map_make(struct board_map *map, const struct settings *settings, const struct geometry *geometry);

struct board_scratch {
    int32_t clusters[UDP_FRAME_BYTES_MAX / sizeof(int32_t)];
    uint16_t hits[UDP_FRAME_BYTES_MAX / sizeof(uint16_t)];
};

/* Fills and returns `unmasked`, which points into `scratch`: the packet without its masked channels' hits. A
 * cluster keeps its time, and goes when it has no hit left. */
const struct board_packet *board_unmask(const struct board_packet *packet, const struct board_map *map,
                                        struct board_scratch *scratch, struct board_packet *unmasked);

/* A TEL62 fragment's words, a warp's worth at a time. formats/mep/tel62.h has the same layout for triggered
 * events. Compiles as C and as CUDA. */
#pragma once

#include "common/base/warp.h"
#include "formats/mep/tel62_layout.h"
#include "formats/raw/edge.h"

/* It is the same in all threads of a warp, but for `damage`. */
struct tel62_cursor {
    const uint32_t *words;
    uint32_t count, at;
    uint32_t header_due; /* the place where the present slot ends */
    uint32_t fpgas_left, fpga, slots_left;
    bool has_errors; /* in a block after its slots */
    unsigned damage;
};

WARP_FN bool tel62_goes_on(const struct tel62_cursor *cursor)
{
    return cursor->count;
}

WARP_FN void tel62_stop(struct tel62_cursor *cursor, bool is_whole)
{
    cursor->damage |= is_whole ? 0 : DAMAGE_BAD_BLOCK;
    cursor->count = 0;
}

/* From the end of one FPGA's slots to the first slot of the next. */
WARP_FN void tel62_next_fpga(struct tel62_cursor *cursor)
{
    do {
        if (cursor->has_errors) {
            const uint32_t words = cursor->at < cursor->count ? cursor->words[cursor->at] >> 16 : 0;
            cursor->at = words ? cursor->at + words : UINT32_MAX;
        }
        if (!cursor->fpgas_left || cursor->at >= cursor->count) {
            tel62_stop(cursor, !cursor->fpgas_left && cursor->at == cursor->count);
            return;
        }
        const uint32_t header = cursor->words[cursor->at++];
        cursor->header_due = cursor->at;
        cursor->fpga = header >> 16 & 0xff;
        cursor->slots_left = header & 0xff;
        cursor->has_errors = header >> 24 & 1;
        if (cursor->fpga >= TEL62_FPGAS || (cursor->fpgas_left & -cursor->fpgas_left) != 1U << cursor->fpga) {
            tel62_stop(cursor, false);
            return;
        }
        cursor->damage |= cursor->has_errors ? DAMAGE_BOARD_ERROR : 0;
        cursor->fpgas_left &= cursor->fpgas_left - 1;
    } while (!cursor->slots_left);
}

/* Takes any words. */
WARP_FN struct tel62_cursor tel62_start(const uint32_t *words, unsigned count)
{
    struct tel62_cursor cursor = {words, count, 1,     0, count ? words[0] % (1 << TEL62_FPGAS) : 0,
                                  0,     0,     false, 0};
    if (count && words[0] >> 24 == TEL62_FORMAT)
        tel62_next_fpga(&cursor);
    else
        tel62_stop(&cursor, false);
    return cursor;
}

/* While tel62_goes_on(). True if this thread's word was an edge. `start_periods` is the slice's start on the
 * board's clock. A slot's header counts fewer than 16,384 words, so it looks like no TDC word: the threads
 * need not follow the headers one by one, and only check that each is where the one before says. */
WARP_FN bool tel62_next(struct tel62_cursor *cursor, uint32_t start_periods, struct raw_edge *edge)
{
    const uint32_t place = cursor->at + WARP_THREAD, word = cursor->words[MIN(place, cursor->count - 1)];
    const unsigned type = word >> 28, fpga = cursor->fpga, spare_bits = 32 - TEL62_TIME_BITS;
    const bool is_header = type < TDC_LEADING;
    const uint32_t headers = warp_vote(is_header),
                   due = warp_latest(is_header ? place + (word >> 16) : 0, &cursor->header_due);
    const uint32_t ends = warp_vote(place == due && votes_before(headers) == cursor->slots_left),
                   stops =
                       ends | warp_vote(place >= cursor->count || (is_header ? place != due : place >= due));
    const unsigned taken = votes_first(stops);
    cursor->at += taken;
    cursor->slots_left -= votes_count(headers);
    if (ends & stops & -stops)
        tel62_next_fpga(cursor);
    else if (stops)
        tel62_stop(cursor, false);
    if (is_header || WARP_THREAD >= taken)
        return false;

    if (type >= TDC_ERROR || fpga >= TDC_FPGAS) {
        cursor->damage |= type == TDC_ERROR ? DAMAGE_BOARD_ERROR : DAMAGE_BAD_WORD;
        return false;
    }
    edge->time_fine = (int32_t)((word - start_periods * 256) << spare_bits) >> spare_bits;
    edge->channel = fpga * FPGA_CHANNELS + (word >> TEL62_TIME_BITS) % FPGA_CHANNELS;
    edge->is_trailing = type == TDC_TRAILING;
    return true;
}

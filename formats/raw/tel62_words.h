/* A TEL62 fragment's words, for many threads at once: one finds each FPGA's run of words, and then any can
 * take any word. formats/mep/tel62.h has the same layout for triggered events. Compiles as C and as CUDA. */
#pragma once

#include "formats/mep/tel62_layout.h"
#include "formats/raw/edge.h"

/* One FPGA's slots: their headers, and their TDC words. */
struct tel62_run {
    uint16_t first, count; /* of the words */
    uint8_t fpga, slots;
};

/* Takes any words, and fills at most TEL62_FPGAS runs. Returns the damage. */
SHARED_FN unsigned tel62_find_runs(const uint32_t *words, unsigned count, struct tel62_run *runs,
                                   unsigned *run_count)
{
    unsigned at = 1, damage = 0;
    *run_count = 0;
    if (!count || words[0] >> 24 != TEL62_FORMAT)
        return DAMAGE_BAD_BLOCK;
    for (unsigned fpgas = words[0] % (1 << TEL62_FPGAS); fpgas; fpgas &= fpgas - 1) {
        if (at == count)
            return DAMAGE_BAD_BLOCK;
        const uint32_t header = words[at++];
        const unsigned first = at, slots = header & 0xff, has_errors = header >> 24 & 1,
                       fpga = header >> 16 & 0xff;
        unsigned end = at;
        for (unsigned block = 0; block < slots + has_errors; block++) {
            if (at == count || (words[at] >> 16) - 1 >= count - at)
                return DAMAGE_BAD_BLOCK;
            at += words[at] >> 16;
            end = block < slots ? at : end;
        }
        if (fpga >= TEL62_FPGAS || (fpgas & -fpgas) != 1U << fpga)
            return DAMAGE_BAD_BLOCK;
        damage |= has_errors ? DAMAGE_BOARD_ERROR : 0;
        struct tel62_run run = {(uint16_t)first, (uint16_t)(end - first), (uint8_t)fpga, (uint8_t)slots};
        runs[(*run_count)++] = run;
    }
    return at == count ? damage : damage | DAMAGE_BAD_BLOCK;
}

/* A slot's header counts fewer than 16,384 words, so it is no TDC word. A run must hold as many as it has
 * slots. */
SHARED_FN bool tel62_is_slot_header(uint32_t word)
{
    return word >> 28 < TDC_LEADING;
}

/* For any other word of a run. `start_periods` is the slice's start on the board's clock. Returns the damage.
 */
SHARED_FN unsigned tel62_edge(uint32_t word, unsigned fpga, uint32_t start_periods, struct raw_edge *edge)
{
    const unsigned type = word >> 28, spare_bits = 32 - TEL62_TIME_BITS;
    edge->time_fine = (int32_t)((word - start_periods * 256) << spare_bits) >> spare_bits;
    edge->channel = fpga * FPGA_CHANNELS + (word >> TEL62_TIME_BITS) % FPGA_CHANNELS;
    edge->is_trailing = type == TDC_TRAILING;
    return type == TDC_ERROR                       ? DAMAGE_BOARD_ERROR
           : type > TDC_ERROR || fpga >= TDC_FPGAS ? DAMAGE_BAD_WORD
                                                   : 0;
}

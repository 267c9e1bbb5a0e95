/* The [l0tp] section of the settings: the model of NA62's L0 trigger processor. */
#pragma once

#include "common/base/value.h"

#define L0TP_INPUT_NAMES "chod|rich|lav|muv3|newchod|talk|lkr"
enum l0tp_input { L0TP_CHOD, L0TP_RICH, L0TP_LAV, L0TP_MUV3, L0TP_NEWCHOD, L0TP_TALK, L0TP_LKR, L0TP_INPUTS };

enum {
    L0TP_MASKS = 16,
    L0TP_CONTROL_MASK = L0TP_MASKS, /* its index, after the physics masks */
    L0TP_SKIP_MAX = 128,            /* packets: all that the latency memory spans */
    L0TP_OFFSET_MAX_NS = 50000,     /* of a source's times */
};

/* Typed as "rich:1 chod !muv3:14 /200": bits that must be set (14 unless named), vetoes, and a downscale. */
struct l0tp_mask {
    char text[VALUE_PHRASE_BYTES];
    uint16_t cared[L0TP_INPUTS], wanted[L0TP_INPUTS];
    uint64_t downscale; /* 0 for a mask that is not in use */
};

struct l0tp_settings {
    enum l0tp_input reference, control;
    struct l0tp_mask mask[L0TP_MASKS + 1];
    uint64_t fine_bits, spacing_periods;
    double latency_us;
    struct value_numbers choke_us, error_us;
    struct l0tp_input_settings {
        uint64_t cut_fine, skip;
    } input[L0TP_INPUTS];
};

extern const struct value_spec l0tp_settings_table[];

/* For struct settings_section. */
int l0tp_settings_parse(void *settings, size_t mask_offset);

/* NA62's source ID of that input. */
static inline uint8_t l0tp_source_id(enum l0tp_input input)
{
    static const uint8_t ids[L0TP_INPUTS] = {0x18, 0x1c, 0x10, 0x30, 0x38, 0x60, 0x24};
    return ids[input];
}

/* L0TP_INPUTS for an ID that is none of those. */
static inline enum l0tp_input l0tp_input_of(uint8_t source_id)
{
    enum l0tp_input input = L0TP_CHOD;
    while (input < L0TP_INPUTS && l0tp_source_id(input) != source_id)
        input = (enum l0tp_input)(input + 1); /* CUDA compiles this too */
    return input;
}

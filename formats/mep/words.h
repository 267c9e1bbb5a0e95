/* Little-endian words at any address, and their bit fields. For the codecs of NA62's formats. */
#pragma once

#include "common/base/base.h"

#include <string.h>

static inline uint32_t word_at(const uint8_t *bytes)
{
    uint32_t word;
    memcpy(&word, bytes, sizeof(word));
    return word;
}

/* Returns the address after it. */
static inline uint8_t *word_put(uint8_t *bytes, uint32_t word)
{
    memcpy(bytes, &word, sizeof(word));
    return bytes + sizeof(word);
}

static inline uint32_t bits(uint32_t word, int first, int count)
{
    return word >> first & ((1U << count) - 1);
}

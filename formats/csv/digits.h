/* Numbers as text. printf() would take ten times as long as finding the rings. */
#pragma once

#include <math.h>
#include <stdint.h>
#include <string.h>

enum { GROUP = 100000000 };

#define ZERO_DIGITS 0x3030303030303030

/* The eight decimal digits of `value`, a byte each, the first in the lowest. Each step halves every field at
 * once, dividing by a multiplication and a shift. */
static inline uint64_t eight_digits(uint32_t value)
{
    uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
    uint64_t hundreds = fours * 10486 >> 20 & 0x0000007f0000007f;
    uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = twos * 103 >> 10 & 0x000f000f000f000f;
    return tens | (twos - 10 * tens) << 8;
}

/* Writes `value`, which is below GROUP, with at least `width` digits. Spoils up to 8 bytes. */
static inline char *put_group(char *text, uint32_t value, int width)
{
    uint64_t digits = eight_digits(value);
    int zeros = __builtin_ctzll(digits | 1ULL << 8 * (8 - width)) / 8;
    digits = (digits | ZERO_DIGITS) >> 8 * zeros;
    memcpy(text, &digits, sizeof(digits));
    return text + 8 - zeros;
}

/* Returns the end of the digits. Spoils up to 8 bytes after it. */
static inline char *put_whole(char *text, uint64_t value)
{
    if (value < GROUP)
        return put_group(text, value, 1);
    uint64_t high = value / GROUP;
    text = high < GROUP ? put_group(text, high, 1)
                        : put_group(put_group(text, high / GROUP, 1), high % GROUP, 8);
    return put_group(text, value % GROUP, 8);
}

static inline char *put_field(char *text, uint64_t value, char separator)
{
    text = put_whole(text, value);
    *text = separator;
    return text + 1;
}

/* As "%.3f", for a size below 2^63. Spoils up to 8 bytes after its end. */
static inline char *put_three_decimals(char *text, double value)
{
    const double size = fabs(value);
    const int64_t whole = (int64_t)size;
    const uint32_t thousandths = lrintl(1000.0L * (size - (double)whole)); /* so wide that it is exact */
    *text = '-';
    text = put_whole(text + (value < 0), whole + thousandths / 1000);
    *text = '.';
    return put_group(text + 1, thousandths % 1000, 3);
}

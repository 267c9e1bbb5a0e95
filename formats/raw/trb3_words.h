/* The words of one TDC of a TRB3 or a DiRICH, before version 4. docs/inputs.md has the layout. Compiles as C
 * and as CUDA. */
#pragma once

#include "common/base/warp.h"
#include "common/geometry/geometry.h"
#include "formats/raw/edge.h"

enum trb3_kind { TRB3_TRAILER, TRB3_HEADER, TRB3_DEBUG, TRB3_EPOCH, TRB3_HIT };

enum {
    TRB3_TICK_PS = 5000,
    TRB3_COARSE_BITS = 11,
    TRB3_TICK_BITS = 28 + TRB3_COARSE_BITS,
    TRB3_FINE_FAILED = 0x3ff,
    TRB3_FINE_FIRST = 20, /* the usual range */
    TRB3_FINE_LAST = 500,
};

struct trb3_hit {
    uint64_t ticks;
    unsigned channel, fine;
    bool is_rising;
};

/* It is the same in all threads of a warp, but for `damage`. */
struct trb3_cursor {
    const uint32_t *next, *end;
    bool is_swapped;
    uint32_t ignored_errors;
    uint32_t epoch_word; /* the latest; or 0 */
    unsigned damage;
};

SHARED_FN uint32_t trb3_word(uint32_t stored, bool is_swapped)
{
    return is_swapped ? stored << 24 | (stored & 0xff00) << 8 | (stored >> 8 & 0xff00) | stored >> 24
                      : stored;
}

SHARED_FN bool trb3_is_header(uint32_t word)
{
    return word >> 29 == TRB3_HEADER && (word >> 24 & 0xf) <= 1;
}

/* Takes any words. */
WARP_FN struct trb3_cursor trb3_start(const uint32_t *words, unsigned count, bool is_swapped,
                                      uint32_t ignored_errors)
{
    struct trb3_cursor cursor = {words, words + count, is_swapped, ignored_errors, 0, 0};
    if (!count || !trb3_is_header(trb3_word(words[0], is_swapped))) {
        cursor.damage = DAMAGE_BAD_BLOCK;
        cursor.end = words;
    }
    return cursor;
}

WARP_FN bool trb3_goes_on(const struct trb3_cursor *cursor)
{
    return cursor->next < cursor->end;
}

/* While trb3_goes_on(). True if this thread's word was a hit. */
WARP_FN bool trb3_next(struct trb3_cursor *cursor, struct trb3_hit *hit)
{
    const uint32_t word = cursor->next + WARP_THREAD < cursor->end
                              ? trb3_word(cursor->next[WARP_THREAD], cursor->is_swapped)
                              : 0,
                   kind = word >> 29,
                   epoch_word = warp_latest(kind == TRB3_EPOCH ? word : 0, &cursor->epoch_word);
    cursor->next += WARP_THREADS;
    hit->ticks = (uint64_t)(epoch_word % (1 << 28)) << TRB3_COARSE_BITS | word % (1 << TRB3_COARSE_BITS);
    hit->channel = word >> 22 & 0x7f;
    hit->fine = word >> 12 & 0x3ff;
    hit->is_rising = word >> 11 & 1;
    if (kind == TRB3_HIT && epoch_word)
        return true;
    const uint32_t errors = kind == TRB3_HEADER ? word & 0xff : kind == TRB3_TRAILER ? word & 0xffff : 0;
    cursor->damage |= kind > TRB3_HIT                    ? DAMAGE_BAD_WORD
                      : kind == TRB3_HIT                 ? DAMAGE_BAD_BLOCK
                      : errors & ~cursor->ignored_errors ? DAMAGE_BOARD_ERROR
                                                         : 0;
    return false;
}

/* The first rising edge of channel 0, in every thread. Without one, the cursor is damaged and at its end. */
WARP_FN struct trb3_hit trb3_find_reference(struct trb3_cursor *cursor)
{
    struct trb3_cursor ahead = *cursor;
    struct trb3_hit hit = {0, 0, 0, false};
    while (trb3_goes_on(&ahead)) {
        const uint32_t found = warp_vote(trb3_next(&ahead, &hit) && !hit.channel && hit.is_rising &&
                                         hit.fine != TRB3_FINE_FAILED);
        if (found) {
            const struct trb3_hit reference = {warp_get(hit.ticks, votes_first(found)), 0,
                                               (unsigned)warp_get(hit.fine, votes_first(found)), true};
            return reference;
        }
    }
    cursor->damage |= ahead.damage | DAMAGE_BAD_BLOCK;
    cursor->next = cursor->end;
    return hit;
}

/* How long before its tick a hit came. A failed measurement is taken for the middle. */
SHARED_FN int32_t trb3_early_ps(unsigned fine, struct fine_range range)
{
    const int first = range.last ? range.first : (int)TRB3_FINE_FIRST,
              last = range.last ? range.last : (int)TRB3_FINE_LAST;
    return fine == TRB3_FINE_FAILED
               ? TRB3_TICK_PS / 2
               : (MIN(MAX((int)fine, first), last) - first) * TRB3_TICK_PS / (last - first);
}

/* After the reference's tick. The counters wrap, and a hit over 2 ms away counts as that far. */
SHARED_FN int32_t trb3_after_ps(struct trb3_hit hit, uint64_t reference_ticks, struct fine_range range)
{
    const int64_t far = 400000, ticks = (int64_t)((hit.ticks - reference_ticks) << (64 - TRB3_TICK_BITS)) >>
                                        (64 - TRB3_TICK_BITS);
    return (int32_t)MIN(MAX(ticks, -far), far) * TRB3_TICK_PS - trb3_early_ps(hit.fine, range);
}

/* Rounds down. In whole numbers, so that every back end agrees. */
SHARED_FN int64_t trb3_fine_of_ps(int64_t time_ps)
{
    return time_ps * (int64_t)(4294967296e-3 / FINE_NS + 0.5) >> 32;
}

#include "formats/mep/srb.h"

#include "common/base/error.h"
#include "formats/mep/words.h"

#include <stdlib.h>

enum { HEADER_BYTES = 8, EDGE_BYTES = 2, EDGE_TRAILING = 1 << 5, EDGE_ERROR = 1 << 14 };
enum { FIRST_SLOT_FAR = 100 }; /* periods from the trigger: a hit's time has 16 bits */

/* The true time at which the first slot begins, after the trigger's timestamp. */
static int64_t first_slot_fine(const struct mep_fragment *fragment, const struct straw_timing *timing)
{
    uint32_t trigger = fragment->timestamp - timing->timestamp_offset;
    return (int64_t)(int32_t)(word_at(fragment->payload + 4) - trigger) * PERIOD_FINE - timing->t0_fine;
}

static bool fits(const struct mep_fragment *fragment, const struct straw_timing *timing)
{
    return llabs(first_slot_fine(fragment, timing)) <= (int64_t)FIRST_SLOT_FAR * PERIOD_FINE;
}

/* Release 0.1.0 knew no offset and no T0. Its fragments show that by a first slot near their own timestamp,
 * and are taken so only where they would otherwise be damage. */
static const struct straw_timing *timing_of(const struct mep_fragment *fragment,
                                            const struct straw_timing *timing)
{
    static const struct straw_timing plain = {0};
    return fragment->length >= HEADER_BYTES && !fits(fragment, timing) && fits(fragment, &plain) ? &plain
                                                                                                 : timing;
}

uint32_t srb_trigger_timestamp(const struct mep_fragment *fragment, const struct straw_timing *timing)
{
    return fragment->timestamp -
           (fragment->source == MEP_SOURCE_STRAW ? timing_of(fragment, timing)->timestamp_offset : 0);
}

static unsigned counted_edges(const uint8_t counts[STRAW_PERIODS])
{
    unsigned total = 0;
    for (unsigned slot = 0; slot < STRAW_PERIODS; slot++)
        total += counts[slot];
    return total;
}

/* Most slots are empty, at random, so a loop over each slot's edges would be mispredicted. Instead, each slot
 * writes its number into mark[] at the index of its first edge, where the next slot overwrites that of an
 * empty one. One loop over all edges then reads the marks. */
static void decode_edges(const uint8_t *words, const uint8_t counts[STRAW_PERIODS], unsigned total,
                         struct straw_hit origin, struct srb_hits *hits)
{
    enum { USUAL_EDGES = 64 }; /* a fixed size is cleared without a call or a branch */
    uint8_t mark[STRAW_PERIODS * SRB_SLOT_EDGES + 1];
    memset(mark, 0, USUAL_EDGES);
    if (total > USUAL_EDGES)
        memset(mark, 0, total);
    for (unsigned slot = 0, first = 0; slot < STRAW_PERIODS; first += counts[slot++])
        mark[first] = slot;

    struct straw_hit *next = hits->hit + hits->count;
    unsigned slot = 0, seen = 0;
    for (size_t i = 0; i < total; i++) {
        uint16_t word;
        memcpy(&word, words + i * EDGE_BYTES, EDGE_BYTES);
        slot = MAX(slot, mark[i]);
        *next = (struct straw_hit){origin.channel + bits(word, 6, 8),
                                   origin.time_fine +
                                       (int)(slot * PERIOD_FINE + bits(word, 0, 5) * STRAW_STEP_FINE)};
        next += !(word & EDGE_TRAILING);
        seen |= word;
    }
    hits->count = next - hits->hit;
    hits->errors = seen >= EDGE_ERROR;
}

int srb_decode(const struct mep_fragment *fragment, const struct straw_timing *timing, struct srb_hits *hits)
{
    const uint8_t *payload = fragment->payload;
    if (fragment->length < HEADER_BYTES)
        return FAIL(EINVAL, "a payload of %d bytes is no straw board's", fragment->length);
    hits->special = bits(word_at(payload), 15, 1);
    hits->errors = false;
    if (hits->special)
        return 0;
    if (bits(word_at(payload), 16, 16) != fragment->length || fragment->length < HEADER_BYTES + STRAW_PERIODS)
        return FAIL(EINVAL, "the straw board states a wrong length for its %d bytes", fragment->length);

    const uint8_t *counts = payload + fragment->length - STRAW_PERIODS;
    unsigned total = counted_edges(counts);
    if (HEADER_BYTES + roundup(total * EDGE_BYTES, sizeof(uint32_t)) + STRAW_PERIODS != fragment->length)
        return FAIL(EINVAL, "the slots count %u edges, which do not fill %d bytes", total, fragment->length);
    timing = timing_of(fragment, timing);
    int64_t start_fine = first_slot_fine(fragment, timing);
    if (!fits(fragment, timing))
        return FAIL(EINVAL, "by straw_t0_ns, the first slot lies %jd clock periods from its trigger",
                    (intmax_t)(start_fine / PERIOD_FINE));
    if (total && hits->count <= STRAW_HITS_MAX)
        decode_edges(payload + HEADER_BYTES, counts, total,
                     (struct straw_hit){fragment->sub_id * STRAW_BOARD_CHANNELS, (int16_t)start_fine}, hits);
    return 0;
}

size_t srb_encode(uint8_t *payload, const struct board_readout *readout, const struct straw_timing *timing)
{
    uint8_t counts[STRAW_PERIODS] = {0}, *end = payload + HEADER_BYTES;
    for (const struct edge *edge = readout->edges; edge < readout->edges + readout->edge_count; edge++) {
        unsigned time_fine = edge->time_fine - timing->first_slot * PERIOD_FINE,
                 slot = time_fine / PERIOD_FINE;
        assert(slot < STRAW_PERIODS && edge->channel < STRAW_BOARD_CHANNELS);
        if (counts[slot] == SRB_SLOT_EDGES) {
            end[-1] |= EDGE_ERROR >> 8;
            continue;
        }
        uint16_t word =
            edge->channel << 6 | edge->trailing * EDGE_TRAILING | time_fine % PERIOD_FINE / STRAW_STEP_FINE;
        end = mempcpy(end, &word, EDGE_BYTES);
        counts[slot]++;
    }
    end = mempcpy(end, &(uint16_t){0}, (end - payload) % sizeof(uint32_t));
    uint32_t length = (uint8_t *)mempcpy(end, counts, STRAW_PERIODS) - payload;
    word_put(payload, length << 16 | board_trigger_type(readout->word) << 8 | readout->board);
    word_put(payload + 4, readout->timestamp + timing->first_slot);
    return length;
}

/* The pomh and domh finders: every tube is a candidate centre, with a histogram of its distances to the
 * points. */
#pragma once

#include "gpu-pipe/finders/classic/peel.h"

/* A histogram lives in registers. Points are counted in 4 bits a bin, and before that can overflow the counts
 * move on to 8 bits a bin. */
enum { HISTOGRAM_BINS = 16, NIBBLE_MAX = 15, DOMH_CENTRES = 8 };

struct histogram {
    lane_float x, y; /* its centre, in the unit of the axis */
    lane_unsigned nibbles[2];
    lane_unsigned bytes[4]; /* even and odd bins of each word of nibbles */
};

/* Bins are equal in squared distance: each covers the same area, and none needs a square root. Scaled so that
 * a bin is 1 wide, the first starts at `start`. */
struct histogram_axis {
    float scale, start;
};

LANE_FN struct histogram_axis histogram_axis_of(const struct finder_tables *tables)
{
    float inner = fmaxf(tables->radius_min - tables->pitch, 0), outer = 1 + tables->pitch;
    float bins_an_area = HISTOGRAM_BINS / (outer * outer - inner * inner);
    return (struct histogram_axis){sqrtf(bins_an_area), inner * inner * bins_an_area};
}

LANE_FN void histogram_start(struct histogram *histogram, const struct finder_tables *tables,
                             struct histogram_axis axis, lane_int channel)
{
    lane_int known = lane_select_int(channel < tables->channel_count, channel, 0);
    lane_mask live =
        (known == channel) & (lane_gather_int(&tables->tube->delay_fine, TUBE_WORDS * known) != TUBE_DEAD);
    histogram->x =
        lane_select(live, lane_gather(&tables->tube->x, TUBE_WORDS * known), FAR_AWAY) * axis.scale;
    histogram->y = lane_gather(&tables->tube->y, TUBE_WORDS * known) * axis.scale;
    histogram->nibbles[0] = histogram->nibbles[1] = (lane_unsigned)lane_ints(0);
    for (int word = 0; word < 4; word++)
        histogram->bytes[word] = (lane_unsigned)lane_ints(0);
}

LANE_FN void histogram_count(struct histogram *histogram, struct histogram_axis axis, float x, float y)
{
    lane_float dx = histogram->x - x, dy = histogram->y - y;
    /* Above 2^23 floats are whole numbers, so the sum's low bits are its bin. */
    lane_float sum = lane_fma(dx, dx, lane_fma(dy, dy, -0.5F - axis.start)) + 0x1.8p23F;
    lane_int bin = lane_bits(sum) - lane_bits(lane_floats(0x1.8p23F));
    lane_unsigned one = (lane_unsigned)lane_ints(1) << (lane_unsigned)(bin & 7) * 4;
    for (int word = 0; word < 2; word++)
        histogram->nibbles[word] += (lane_unsigned)lane_select_int(bin >> 3 == word, (lane_int)one, 0);
}

LANE_FN void histogram_carry(struct histogram *histogram)
{
    for (int word = 0; word < 4; word++)
        histogram->bytes[word] += histogram->nibbles[word / 2] >> 4 * (word % 2) & 0x0f0f0f0f;
    histogram->nibbles[0] = histogram->nibbles[1] = (lane_unsigned)lane_ints(0);
}

LANE_FN lane_int histogram_bin(const struct histogram *histogram, int bin)
{
    if (bin < 0 || bin >= HISTOGRAM_BINS)
        return lane_ints(0);
    return (lane_int)(histogram->bytes[bin / 8 * 2 + bin % 2] >> bin % 8 / 2 * 8 & 0xff);
}

LANE_FN lane_int histogram_three_bins(const struct histogram *histogram, int middle)
{
    return histogram_bin(histogram, middle - 1) + histogram_bin(histogram, middle) +
           histogram_bin(histogram, middle + 1);
}

/* A peak is its height, then its bin, then the channel, so that peaks compare as numbers. No tube lies at a
 * ring's very centre, so its points spread over several bins: the height weighs five of them as 1, 2, 3,
 * 2, 1. */
LANE_FN lane_int histogram_peak(const struct histogram *histogram, lane_int channel)
{
    lane_int best = lane_ints(0);
    for (int bin = 1; bin < HISTOGRAM_BINS - 1; bin++) {
        lane_int height = histogram_three_bins(histogram, bin - 1) + histogram_three_bins(histogram, bin) +
                          histogram_three_bins(histogram, bin + 1);
        lane_int peak = height * HISTOGRAM_BINS + bin;
        best = lane_select_int(peak > best, peak, best);
    }
    return lane_select_int(best >= (int)HISTOGRAM_BINS, best * CENTRES_MAX + channel, 0);
}

LANE_FN void histograms_fill(const struct peel *peel, struct histogram_axis axis,
                             struct histogram *histograms, int width)
{
    for (int point = 0; point < peel->left;) {
        int end = MIN(point + NIBBLE_MAX, peel->left);
        ROLLED do
        {
            float x = peel->scratch->x[point] * axis.scale, y = peel->scratch->y[point] * axis.scale;
            for (int i = 0; i < width; i++)
                histogram_count(&histograms[i], axis, x, y);
        }
        while (++point < end)
            ;
        for (int i = 0; i < width; i++)
            histogram_carry(&histograms[i]);
    }
}

/* The highest peak among this warp's share of the tubes, of which each lane takes `width` at a time. */
LANE_FN int histograms_search(const struct peel *peel, struct team team, struct histogram *histograms,
                              int width)
{
    struct histogram_axis axis = histogram_axis_of(peel->tables);
    lane_int best = lane_ints(0);
    FOR_TEAM (team, first, howmany(peel->tables->channel_count, width * LANES) * LANES) {
        lane_int channel = first * width + lane_index();
        for (int i = 0; i < width; i++)
            histogram_start(&histograms[i], peel->tables, axis, channel + i * LANES);
        histograms_fill(peel, axis, histograms, width);
        UNROLLED for (int i = 0; i < width; i++)
        {
            lane_int peak = histogram_peak(&histograms[i], channel + i * LANES);
            best = lane_select_int(peak > best, peak, best);
        }
    }
    return lanes_greatest(best);
}

LANE_FN struct circle histograms_circle(const struct finder_tables *tables, int peak)
{
    struct histogram_axis axis = histogram_axis_of(tables);
    int channel = peak % CENTRES_MAX, bin = peak / CENTRES_MAX % HISTOGRAM_BINS;
    return (struct circle){tables->tube[channel].x, tables->tube[channel].y,
                           sqrtf(axis.start + bin + 0.5F) / axis.scale};
}

LANE_FN void histograms_find(struct peel peel, struct histogram *histograms, int width)
{
    while (peel_goes_on(&peel)) {
        int peak = team_greatest(peel.team, peel.scratch->slots,
                                 histograms_search(&peel, peel.team, histograms, width));
        peel_take(&peel, histograms_circle(peel.tables, peak));
    }
}

LANE_FN void pomh_find(struct team team, const struct finder_tables *tables, struct event_scratch *event,
                       struct peel_scratch *scratch, const char *desks, int hit_count)
{
    (void)desks;
    struct point_store store;
    struct histogram histogram;
    histograms_find(peel_start(team, tables, event, scratch, &store, hit_count), &histogram, 1);
}

LANE_FN void domh_find(struct team team, const struct finder_tables *tables, struct event_scratch *event,
                       struct peel_scratch *scratch, const char *desks, int hit_count)
{
    (void)desks;
    struct point_store store;
    struct histogram histograms[DOMH_CENTRES];
    histograms_find(peel_start(team, tables, event, scratch, &store, hit_count), histograms, DOMH_CENTRES);
}

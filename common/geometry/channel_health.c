#include "common/geometry/channel_health.h"

#include "common/base/error.h"

#include <math.h>
#include <stdlib.h>

/* A tube is compared with those up to two places away. Silent ones are left out, as tubes often die a whole
 * connector at a time. */
static const double reach_pitches = 2.1;
enum { NEIGHBOURS_MAX = 64 };

/* Light varies by less than these factors from tube to tube. */
static const double hot_factor = 4, dead_factor = 10;

/* Where this many hits are expected, a sound tube has none once in ten million times. */
enum { DUE_HITS_MIN = 16 };

struct neighbours {
    unsigned count;
    struct surroundings {
        uint32_t channel, count, near[NEIGHBOURS_MAX];
    } tube[];
};

/* Tubes are put in order by disk, then by rows as high as the reach, then from left to right. */
struct place {
    int64_t row;
    float x_mm;
    uint32_t channel;
};

static int by_place(const void *left, const void *right)
{
    const struct place *a = left, *b = right;
    return a->row != b->row ? (a->row > b->row) - (a->row < b->row)
                            : (a->x_mm > b->x_mm) - (a->x_mm < b->x_mm);
}

/* Looks into the row above, its own, or the row below. */
static void find_near(struct neighbours *neighbours, const struct geometry *geometry,
                      const struct place *places, int rows_up, float reach_mm)
{
    const struct place *first = places, *end = places + neighbours->count;
    for (const struct place *own = places; own < end; own++) {
        struct surroundings *around = &neighbours->tube[own - places];
        const struct place from = {own->row + rows_up, own->x_mm - reach_mm, 0},
                           to = {from.row, own->x_mm + reach_mm, 0};
        around->channel = own->channel;
        while (first < end && by_place(first, &from) < 0)
            first++;
        for (const struct place *other = first;
             other < end && by_place(other, &to) < 0 && around->count < NEIGHBOURS_MAX; other++) {
            float dx = other->x_mm - own->x_mm,
                  dy = geometry->tube[other->channel].y_mm - geometry->tube[own->channel].y_mm;
            if (other != own && dx * dx + dy * dy < reach_mm * reach_mm)
                around->near[around->count++] = other->channel;
        }
    }
}

struct neighbours *neighbours_of(const struct geometry *geometry)
{
    struct neighbours *neighbours =
        allocate(1, sizeof(*neighbours) + geometry->tube_count * sizeof(struct surroundings));
    struct place *places = allocate(geometry->tube_count, sizeof(*places));
    float reach_mm = reach_pitches * geometry->pitch_mm;
    for (const struct tube *tube = geometry->tube; tube < geometry->tube + geometry->channel_count; tube++)
        if (tube->state == TUBE_LIVE)
            places[neighbours->count++] =
                (struct place){((int64_t)tube->disk << 48) + llroundf(tube->y_mm / reach_mm), tube->x_mm,
                               tube - geometry->tube};
    qsort(places, neighbours->count, sizeof(*places), by_place);
    for (int rows_up = -1; rows_up <= 1; rows_up++)
        find_near(neighbours, geometry, places, rows_up, reach_mm);
    free(places);
    return neighbours;
}

static int by_count(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

static double hits_due(const struct surroundings *around, const uint32_t *hits)
{
    uint32_t near[NEIGHBOURS_MAX] = {0};
    unsigned count = 0;
    for (unsigned i = 0; i < around->count; i++)
        if (hits[around->near[i]])
            near[count++] = hits[around->near[i]];
    qsort(near, count, sizeof(*near), by_count);
    return count ? near[count / 2] : hits[around->channel];
}

static enum channel_health health_of(double hits, double due)
{
    if (hits > hot_factor * due + DUE_HITS_MIN)
        return CHANNEL_HOT;
    if (due < DUE_HITS_MIN)
        return CHANNEL_UNSURE;
    return hits * dead_factor <= due - DUE_HITS_MIN ? CHANNEL_DEAD : CHANNEL_SOUND;
}

void channel_health_find(const struct neighbours *neighbours, const uint32_t *hits, uint8_t *health)
{
    for (const struct surroundings *tube = neighbours->tube; tube < neighbours->tube + neighbours->count;
         tube++)
        health[tube->channel] = health_of(hits[tube->channel], hits_due(tube, hits));
}

json_t *channel_health_json(const struct geometry *geometry, const uint8_t *health,
                            enum channel_health wanted)
{
    json_t *channels = json_array();
    for (unsigned channel = 0; channel < geometry->channel_count; channel++)
        if (health[channel] == wanted)
            json_array_append_new(channels, json_integer(channel));
    return channels;
}

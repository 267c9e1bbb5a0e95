#include "common/geometry/channel_health.h"

#include "common/base/error.h"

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
        uint16_t channel, count, near[NEIGHBOURS_MAX];
    } tube[];
};

static void find_near(struct surroundings *around, const struct geometry *geometry, unsigned channel)
{
    const struct tube *tube = &geometry->tube[channel];
    float reach_mm = reach_pitches * geometry->pitch_mm;
    around->channel = channel;
    for (unsigned i = 0; i < geometry->channel_count && around->count < NEIGHBOURS_MAX; i++) {
        const struct tube *other = &geometry->tube[i];
        float dx = other->x_mm - tube->x_mm, dy = other->y_mm - tube->y_mm;
        if (i != channel && other->state == TUBE_LIVE && other->disk == tube->disk &&
            dx * dx + dy * dy < reach_mm * reach_mm)
            around->near[around->count++] = i;
    }
}

struct neighbours *neighbours_of(const struct geometry *geometry)
{
    struct neighbours *neighbours =
        allocate(1, sizeof(*neighbours) + geometry->channel_count * sizeof(struct surroundings));
    for (unsigned channel = 0; channel < geometry->channel_count; channel++)
        if (geometry->tube[channel].state == TUBE_LIVE)
            find_near(&neighbours->tube[neighbours->count++], geometry, channel);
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

json_t *channel_health_json(const uint8_t *health, enum channel_health wanted)
{
    json_t *channels = json_array();
    for (unsigned channel = 0; channel < CHANNELS_MAX; channel++)
        if (health[channel] == wanted)
            json_array_append_new(channels, json_integer(channel));
    return channels;
}

#include "common/geometry/nearest_tube.h"

#include "common/base/error.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A tube reaches as far as the corner of a square pixel. */
static const double reach_pitches = 0.71, centre_pitches = 0.1;

enum { PLACES_A_TUBE = 8, PLACE_BITS_MAX = 20 };

/* Points come back, as they are tubes' centres, so each answer is kept. */
struct answer {
    double x_mm, y_mm;
    uint32_t channel;
    bool is_known, is_off_centre;
};

/* Two hash tables. The first has a chain of tubes for each square cell, which is as wide as a tube reaches.
 */
struct tube_map {
    const struct geometry *geometry;
    double reach_mm;
    unsigned place_bits;
    uint32_t *first, *next; /* channels; `next` is by channel too */
    struct answer *answers;
};

static size_t place_of(const struct tube_map *map, double x, double y)
{
    uint64_t bits[2];
    memcpy(bits, (double[]){x, y}, sizeof(bits));
    uint64_t hash = (bits[0] ^ bits[0] >> 32) * 0x9e3779b97f4a7c15 + (bits[1] ^ bits[1] >> 32);
    return (hash ^ hash >> 32) * 0xbf58476d1ce4e5b9 >> (64 - map->place_bits);
}

static uint32_t *chain_of(const struct tube_map *map, double x_mm, double y_mm, int right, int up)
{
    return &map->first[place_of(map, floor(x_mm / map->reach_mm) + right, floor(y_mm / map->reach_mm) + up)];
}

static struct answer search(const struct tube_map *map, double x_mm, double y_mm)
{
    uint32_t nearest = NO_CHANNEL;
    double least_mm2 = map->reach_mm * map->reach_mm, centre_mm = centre_pitches * map->geometry->pitch_mm;
    for (int cell = 0; cell < 9; cell++)
        for (uint32_t channel = *chain_of(map, x_mm, y_mm, cell % 3 - 1, cell / 3 - 1); channel != NO_CHANNEL;
             channel = map->next[channel]) {
            const struct tube *tube = &map->geometry->tube[channel];
            double dx_mm = tube->x_mm - x_mm, dy_mm = tube->y_mm - y_mm, mm2 = dx_mm * dx_mm + dy_mm * dy_mm;
            if (mm2 < least_mm2 || (mm2 == least_mm2 && tube->state == TUBE_LIVE)) {
                least_mm2 = mm2;
                nearest = channel;
            }
        }
    return (struct answer){x_mm, y_mm, nearest, true,
                           nearest != NO_CHANNEL && least_mm2 > centre_mm * centre_mm};
}

static bool is_for(const struct answer *answer, double x_mm, double y_mm)
{
    return answer->x_mm == x_mm && answer->y_mm == y_mm && answer->is_known;
}

/* An answer whose place is taken goes to the neighbouring one, if that is free. */
static const struct answer *answer_for(const struct tube_map *map, double x_mm, double y_mm)
{
    const size_t place = place_of(map, x_mm, y_mm);
    struct answer *own = &map->answers[place], *other = &map->answers[place ^ 1];
    if (is_for(own, x_mm, y_mm))
        return own;
    if (is_for(other, x_mm, y_mm))
        return other;
    struct answer *answer = own->is_known && !other->is_known ? other : own;
    *answer = search(map, x_mm, y_mm);
    return answer;
}

static struct tube_map map_of(const struct geometry *geometry, size_t points)
{
    struct tube_map map = {.geometry = geometry, .reach_mm = reach_pitches * geometry->pitch_mm};
    size_t wanted = MIN(points + geometry->tube_count, (size_t)PLACES_A_TUBE * geometry->tube_count),
           places = 1;
    for (; places < wanted && map.place_bits < PLACE_BITS_MAX; places *= 2)
        map.place_bits++;
    map.answers =
        allocate(1, places * sizeof(struct answer) + (places + geometry->channel_count) * sizeof(uint32_t));
    map.first = memset(map.answers + places, 0xff, places * sizeof(uint32_t));
    map.next = map.first + places;
    for (uint32_t channel = 0; channel < geometry->channel_count; channel++) {
        const struct tube *tube = &geometry->tube[channel];
        if (tube->state == TUBE_ABSENT)
            continue;
        uint32_t *chain = chain_of(&map, tube->x_mm, tube->y_mm, 0, 0);
        map.next[channel] = *chain;
        *chain = channel;
    }
    return map;
}

size_t nearest_tubes(const struct geometry *geometry, size_t count, const double *x_mm, const double *y_mm,
                     uint32_t *channels)
{
    const struct tube_map map = map_of(geometry, count);
    size_t off_centre = 0;
    for (size_t i = 0; i < count; i++) {
        const struct answer *answer = answer_for(&map, x_mm[i], y_mm[i]);
        channels[i] = answer->channel;
        off_centre += answer->is_off_centre;
    }
    free(map.answers);
    return off_centre;
}

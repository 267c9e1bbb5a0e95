#include "common/geometry/geometry.h"

#include "common/base/error.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DISK_TUBES = 976, GRID_HALF = 24, GRID_SITES = 4 * GRID_HALF * GRID_HALF, PITCH_SAMPLES = 64 };

static size_t room_of(const struct geometry *geometry)
{
    return (size_t)BOARDS_MAX * geometry->board_channels;
}

void geometry_release(struct geometry *geometry)
{
    free(geometry->tube);
    memset(geometry, 0, sizeof(*geometry));
}

void geometry_copy(struct geometry *to, const struct geometry *from)
{
    struct tube *tubes = reallocate(to->tube, room_of(from), sizeof(*tubes));
    *to = *from;
    to->tube = memcpy(tubes, from->tube, room_of(from) * sizeof(*tubes));
}

struct tube *geometry_place(struct geometry *geometry, unsigned channel)
{
    assert(channel < CHANNELS_MAX);
    for (size_t room; channel >= (room = room_of(geometry));) {
        /* Each board sends a packet a frame, so a large detector is better off with few. */
        geometry->board_channels =
            room ? MAX(2 * geometry->board_channels, WIDE_BOARD_CHANNELS) : BOARD_CHANNELS;
        geometry->tube = reallocate(geometry->tube, room_of(geometry), sizeof(struct tube));
        memset(geometry->tube + room, 0, (room_of(geometry) - room) * sizeof(struct tube));
    }
    return &geometry->tube[channel];
}

static int check_size(const struct geometry *geometry, unsigned board_channels, const char *format)
{
    if (geometry->board_channels <= board_channels)
        return 0;
    return FAIL(
        ERANGE,
        "the geometry goes up to channel %u, but %s at %u: a larger detector takes raw hits (--input)",
        geometry->channel_count - 1, format, BOARDS_MAX * board_channels - 1);
}

int geometry_check_stream(const struct geometry *geometry)
{
    return check_size(geometry, WIDE_BOARD_CHANNELS, "the board stream ends");
}

int geometry_check_boards(const struct geometry *geometry)
{
    return check_size(geometry, BOARD_CHANNELS, "triggered MEPs end");
}

/* A site of the hexagonal grid, in half pitches and in rows, so that comparisons are exact. */
struct site {
    int x, row;
};

static int by_row(const void *left, const void *right)
{
    const struct site *a = left, *b = right;
    return a->row != b->row ? a->row - b->row : a->x - b->x;
}

static int by_distance(const void *left, const void *right)
{
    const struct site *a = left, *b = right;
    int order = a->x * a->x + 3 * a->row * a->row - b->x * b->x - 3 * b->row * b->row;
    return order ? order : by_row(left, right);
}

void geometry_default(struct geometry *geometry)
{
    static const float pitch_mm = 18, spot_mm[2][2] = {{-146.8F, -19.8F}, {-196.7F, -9.5F}};

    struct site sites[GRID_SITES];
    for (int i = 0; i < GRID_SITES; i++) {
        int row = i / (2 * GRID_HALF) - GRID_HALF, column = i % (2 * GRID_HALF) - GRID_HALF;
        sites[i] = (struct site){2 * column + 1 - (row & 1), row};
    }
    qsort(sites, GRID_SITES, sizeof(*sites), by_distance);
    qsort(sites, DISK_TUBES, sizeof(*sites), by_row);

    geometry_release(geometry);
    for (int disk = 0; disk < 2; disk++)
        for (int i = 0; i < DISK_TUBES; i++) {
            int board = 2 * disk + i / (DISK_TUBES / 2);
            *geometry_place(geometry, board * BOARD_CHANNELS + i % (DISK_TUBES / 2)) = (struct tube){
                .x_mm = spot_mm[disk][0] + sites[i].x * pitch_mm / 2,
                .y_mm = spot_mm[disk][1] + sites[i].row * pitch_mm * sqrtf(3) / 2,
                .disk = disk,
                .state = TUBE_LIVE,
            };
        }
    geometry_finish(geometry);
}

static float neighbour_distance_mm(const struct geometry *geometry, const struct tube *tube)
{
    float nearest_mm = INFINITY;
    for (const struct tube *other = geometry->tube; other < geometry->tube + geometry->channel_count; other++)
        if (other != tube && other->state != TUBE_ABSENT && other->disk == tube->disk)
            nearest_mm = fminf(nearest_mm, hypotf(other->x_mm - tube->x_mm, other->y_mm - tube->y_mm));
    return nearest_mm;
}

static int by_value(const void *left, const void *right)
{
    float a = *(const float *)left, b = *(const float *)right;
    return (a > b) - (a < b);
}

void geometry_finish(struct geometry *geometry)
{
    uint32_t *present = allocate(room_of(geometry), sizeof(*present));
    unsigned count = 0;
    double sum_x_mm = 0, sum_y_mm = 0;
    geometry->tube_count = geometry->board_mask = 0;
    for (unsigned channel = 0; channel < room_of(geometry); channel++) {
        const struct tube *tube = &geometry->tube[channel];
        if (tube->state == TUBE_ABSENT)
            continue;
        present[count++] = channel;
        sum_x_mm += tube->x_mm;
        sum_y_mm += tube->y_mm;
        geometry->channel_count = channel + 1;
        if (tube->state == TUBE_LIVE) {
            geometry->tube_count++;
            geometry->board_mask |= 1U << geometry_board(geometry, channel);
        }
    }
    assert(count);
    geometry->centre_x_mm = sum_x_mm / count;
    geometry->centre_y_mm = sum_y_mm / count;

    geometry->reach_mm = 0;
    for (unsigned i = 0; i < count; i++) {
        const struct tube *tube = &geometry->tube[present[i]];
        geometry->reach_mm = fmaxf(geometry->reach_mm, hypotf(tube->x_mm - geometry->centre_x_mm,
                                                              tube->y_mm - geometry->centre_y_mm));
    }

    float distances_mm[PITCH_SAMPLES];
    for (unsigned i = 0; i < PITCH_SAMPLES; i++)
        distances_mm[i] =
            neighbour_distance_mm(geometry, &geometry->tube[present[i * count / PITCH_SAMPLES]]);
    qsort(distances_mm, PITCH_SAMPLES, sizeof(*distances_mm), by_value);
    geometry->pitch_mm = distances_mm[PITCH_SAMPLES / 2];
    free(present);
}

/* An event's working memory, and lanes that are views. One warp works on an event.
 *
 * Most arrays are rows of STRAW_VIEWS, so that a lane has a column to itself. Every function that stores what
 * another lane reads calls lanes_sync() before its first store and after its last, so none need know what ran
 * before it. */
#pragma once

#include "common/straws/track.h"
#include "gpu-pipe/tracks/halves.h"
#include "gpu-pipe/tracks/tables.h"

enum { VIEW_HITS_MAX = 48, VIEW_CLUSTERS_MAX = 16, POINTS_MAX = 96, WAITING_MAX = 16 };
enum { CLUSTER_SLOTS = VIEW_CLUSTERS_MAX * STRAW_VIEWS }; /* a slot is row * STRAW_VIEWS + view */
enum { LISTED_MAX = 6 * VIEW_CLUSTERS_MAX + LANES_MAX };  /* a list is of six views at most */

/* A hit's key orders it by cell and then time. */
enum { KEY_CELL_SHIFT = 16, KEY_TIME_STEP = 2, KEY_TIME_MASK = 0xfffe, KEY_USED = 1, KEY_NONE = 1 << 30 };

#define ANGLE2_MIN 1e-12F /* added to what may be 0 and divides */
#define NOWHERE_MM 1e6F   /* the place of a cluster that is absent or used */

/* A straight line, at the magnet's z. */
struct line {
    float x_mm, slope_x, y_mm, slope_y;
};

/* Scattering lets the two lines miss each other a little. */
struct path {
    struct line before, after;
    float time_ns;
};

LANE_FN float path_bend(const struct path *path)
{
    return path->after.slope_x - path->before.slope_x;
}

struct fit {
    struct path path;
    int hits, shared;    /* straws that fit: its own, and those of a track found before */
    int hidden, misses;  /* straws that do not: with too early a hit, and with a late one or none */
    int views, chambers; /* with hits of its own */
    float chi2, merit;
};

/* Arrays that lanes pack into have room for a last turn that overhangs. A lookup may read 32 floats, so no
 * array that it is used on comes last. */
struct track_scratch {
    int key[VIEW_HITS_MAX + 1][STRAW_VIEWS], count[STRAW_VIEWS];
    float cluster_mm[CLUSTER_SLOTS];
    float listed_mm[LISTED_MAX], listed_slot[LISTED_MAX];
    int point[STRAW_CHAMBERS][POINTS_MAX + LANES_MAX];

    /* Of the present seed and fit. */
    float unbent_mm[STRAW_VIEWS], lever_mm[STRAW_VIEWS], bend_per_mm[STRAW_VIEWS];
    int crossed_key[VIEW_PLANES][STRAW_VIEWS], fitted_key[VIEW_PLANES][STRAW_VIEWS];
    float weight[STRAW_VIEWS], pull[STRAW_VIEWS], pull_per_ns[STRAW_VIEWS];

    int wanted_by[CLUSTER_SLOTS]; /* a bit for each waiting track on that cluster */
    struct path waiting[WAITING_MAX];
    float waiting_merit[WAITING_MAX];

    /* Last, so that all rows start on a cache line. */
    int point_count[STRAW_CHAMBERS];
    struct fit kept[EVENT_TRACKS_MAX];
};

/* What every lane knows of the event. */
struct search {
    const struct tracker_tables *tables;
    struct track_scratch *scratch;
    int hit_rows, cluster_rows;
    int clusters_left, seeds_left, waiting_count, track_count;
    bool too_large;
};

/* Adds a wanted key to its view's column, in any order. The last row takes what does not fit. */
LANE_FN void view_append(struct track_scratch *scratch, int view, int key, bool wanted)
{
#ifdef __CUDACC__
    if (wanted)
        scratch->key[min(atomicAdd(&scratch->count[view], 1), VIEW_HITS_MAX)][view] = key;
#else
    int row = scratch->count[view]; /* without a branch, which pile-up would make a coin toss */
    scratch->key[MIN(row, VIEW_HITS_MAX)][view] = key;
    scratch->count[view] = row + wanted;
#endif
}

/* Each lane stores its value in its own row of its column, if that is one of the first `rows`. */
LANE_FN void column_put(float *columns, lane_int row, int rows, lane_float value)
{
#ifdef __CUDACC__
    if (row < rows)
        lane_store(columns + row * STRAW_VIEWS, value);
#else
    for (int to = 0; to < rows; to++) /* quicker than a scatter */
        lane_store(columns + to * STRAW_VIEWS,
                   lane_select(row == to, value, lane_load(columns + to * STRAW_VIEWS)));
#endif
}

struct crossing {
    lane_float across_mm, along_mm, slope;
};

/* Where the path meets each view. */
LANE_FN struct crossing cross_views(const struct tracker_tables *tables, const struct path *path, int first)
{
    lane_float z_mm = lane_load(tables->z_mm + first);
    lane_mask after = z_mm > 0;
    lane_float slope_x = lane_select(after, path->after.slope_x, path->before.slope_x);
    lane_float slope_y = lane_select(after, path->after.slope_y, path->before.slope_y);
    lane_float x_mm = lane_fma(slope_x, z_mm, lane_select(after, path->after.x_mm, path->before.x_mm));
    lane_float y_mm = lane_fma(slope_y, z_mm, lane_select(after, path->after.y_mm, path->before.y_mm));
    lane_float across_x = lane_load(tables->across_x + first), across_y = lane_load(tables->across_y + first);
    struct crossing crossing = {
        lane_fma(across_x, x_mm, lane_fma(across_y, y_mm, -lane_load(tables->centre_mm + first))),
        lane_fma(across_x, y_mm, -across_y * x_mm),
        lane_fma(across_x, slope_x, across_y * slope_y),
    };
    return crossing;
}

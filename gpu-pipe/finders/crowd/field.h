/* A crowded event's points, sorted into rows of cells so that those near any place are a few runs of
 * neighbours. There is no limit but the event's on how many a cell holds. */
#pragma once

#include "gpu-pipe/finders/points/points.h"

enum { FIELD_POINTS = EVENT_HITS_MAX + LANES_MAX };

/* Points are in the order of their cells, and within a cell in that of their channels. */
struct field {
    float x[FIELD_POINTS], y[FIELD_POINTS];
    int sorted_key[FIELD_POINTS];
    union {
        struct {
            int light[FIELD_POINTS]; /* what the rings add to the density, in LIGHT_STEPs */
            int claim[FIELD_POINTS]; /* the best proposal through the point */
        };
        struct {                       /* while it is sorted */
            int arrival[FIELD_POINTS]; /* by hit: its cell, plus GRID_CELLS_MAX for each that came there
                                          before */
            int by_cell[FIELD_POINTS];
        };
        float time_ns[FIELD_POINTS]; /* for a plugin's kernel */
    };
    int key[FIELD_POINTS];                     /* the caller's hits, which become the keys of all flashes */
    int start[GRID_CELLS_MAX + 2 * LANES_MAX]; /* each cell's first point; then their number */
    int hits_at[KEY_TIME_MAX + 1];
    int slots[LANES_MAX], repeats;
} __attribute__((aligned(64)));

/* Makes the keys, and returns the span of their times. */
LANE_FN struct span field_take(struct team team, const struct finder_tables *tables, struct field *field,
                               int hit_count)
{
    bool delayed = tables->has_delays && hits_have_times(field->key, hit_count);
    team_sync(team);
    struct span own = {KEY_TIME_MAX, 0};
    FOR_TEAM (team, first, hit_count) {
        lane_store_int(field->key + first, hit_keys(tables, field->key, first, hit_count, delayed, 0));
        const struct span turn = keys_survey(field->key + first, LANES, 0).span;
        own = (struct span){MIN(own.from, turn.from), MAX(own.to, turn.to)};
    }
    if (team.warps == 1)
        return own;
    if (lane_leads())
        field->slots[team.warp] = own.from * (KEY_TIME_MAX + 1) + own.to;
    team_sync(team);
    const lane_int spans = lane_gather_int(field->slots, lane_min_unsigned(lane_index(), team.warps - 1));
    return (struct span){-lanes_greatest(-spans) / (KEY_TIME_MAX + 1),
                         lanes_greatest(spans & (int)KEY_TIME_MAX)};
}

LANE_FN bool key_is_in(int key, struct span span)
{
    return key != KEY_NONE && (key & KEY_TIME_MAX) >= span.from && (key & KEY_TIME_MAX) <= span.to;
}

LANE_FN const struct finder_tube *key_tube(const struct finder_tables *tables, int key)
{
    return &tables->tube[key >> KEY_CHANNEL_SHIFT];
}

/* Turns the counts of the cells into their starts. Each warp takes one stretch. */
LANE_FN void field_accumulate(struct team team, struct field *field, int cells)
{
    int stretch = howmany(cells, team.warps * LANES) * LANES, from = team.warp * stretch;
    int to = MIN(from + stretch, cells), before = 0;
    if (team.warps > 1) {
        lane_int sum = lane_ints(0);
        for (int first = from; first < to; first += LANES)
            sum += lane_load_int(field->start + first);
        int total = lanes_sum(sum);
        if (lane_leads())
            field->slots[team.warp] = total;
        team_sync(team);
        before = lanes_sum(lane_select_int(lane_index() < team.warp, lane_load_int(field->slots), 0));
    }
    for (int first = from; first < to; first += LANES) {
        lane_int count = lane_load_int(field->start + first), through = lanes_running_sum(count);
        lane_store_int(field->start + first, through - count + before);
        before += lanes_pick(through, LANES - 1);
    }
    team_sync(team);
}

/* Lists the hits of the span by cell, each cell's in no order. */
LANE_FN void field_deal(struct team team, const struct finder_tables *tables, struct field *field,
                        int hit_count, struct span span)
{
    const int cells = tables->grid.rows * tables->grid.columns + 1;
    FOR_TEAM (team, first, cells)
        lane_store_int(field->start + first, lane_ints(0));
    team_sync(team);
    if (team_leads(team))
        field->repeats = 0;
    FOR_ITEMS (team, hit, hit_count)
        if (key_is_in(field->key[hit], span)) {
            int cell = key_tube(tables, field->key[hit])->cell;
            field->arrival[hit] = team_add(&field->start[cell], 1) * GRID_CELLS_MAX + cell;
        }
    team_sync(team);
    field_accumulate(team, field, cells);
    FOR_ITEMS (team, hit, hit_count)
        if (key_is_in(field->key[hit], span)) {
            unsigned arrival = field->arrival[hit];
            field->by_cell[field->start[arrival % GRID_CELLS_MAX] + arrival / GRID_CELLS_MAX] =
                field->key[hit];
        }
    team_sync(team);
}

/* Puts each dealt hit in its place. One whose tube has an earlier hit is struck off instead, or with
 * `keeps_later` only one whose tube has another at the same time. */
LANE_FN void field_rank(struct team team, const struct finder_tables *tables, struct field *field,
                        int hit_count, struct span span, bool keeps_later)
{
    FOR_ITEMS (team, hit, hit_count) {
        const int key = field->key[hit];
        if (!key_is_in(key, span))
            continue;
        const unsigned arrival = field->arrival[hit], cell = arrival % GRID_CELLS_MAX;
        const int from = field->start[cell], to = field->start[cell + 1],
                  own = from + arrival / GRID_CELLS_MAX;
        const int twin_from = keeps_later ? key : key & ~KEY_TIME_MAX;
        int place = from, twins = 0;
        for (int first = from; first < to; first += ITEM_LANES) {
            const item_int index = first + item_index(), other = item_load(field->by_cell + first);
            const item_int precedes = (index < to) & ((other < key) | ((other == key) & (index < own)));
            place += items_count(precedes);
            twins += items_count(precedes & (other >= twin_from));
        }
        field->x[place] = key_tube(tables, key)->x;
        field->y[place] = key_tube(tables, key)->y;
        field->sorted_key[place] = key;
        if (twins) {
            field->key[hit] = KEY_NONE;
            team_add(&field->repeats, 1);
        }
    }
    team_sync(team);
}

/* Sorts the hits of the span, again if any was struck off, and returns how many points they make. */
LANE_FN int field_sort(struct team team, const struct finder_tables *tables, struct field *field,
                       int hit_count, struct span span, bool keeps_later)
{
    do {
        field_deal(team, tables, field, hit_count, span);
        field_rank(team, tables, field, hit_count, span, keeps_later);
    } while (lanes_agreed(field->repeats));
    const int count = lanes_agreed(field->start[tables->grid.rows * tables->grid.columns]);
    FOR_TEAM (team, first, count + LANES) {
        lane_store_int(field->light + first, lane_ints(0));
        lane_store_int(field->claim + first, lane_ints(0));
    }
    team_sync(team);
    return count;
}

/* The cells that a square touches. */
struct window {
    int first_cell, rows, columns;
};

LANE_FN struct window window_about(const struct finder_grid *grid, float x, float y, float reach)
{
    int row = grid_row(grid, y - reach), column = grid_column(grid, x - reach);
    return (struct window){row * grid->columns + column, grid_row(grid, y + reach) - row + 1,
                           grid_column(grid, x + reach) - column + 1};
}

/* Loops over a window's points. It has at most RUNS_MAX rows: see grid_make(). */
#define FOR_WINDOW(run, field, grid, window) \
    FOR_RUNS (run, (field)->start, (window).first_cell, (grid)->columns, (window).columns, (window).rows)

LANE_FN struct lane_point field_points(const struct field *field, struct lane_run run)
{
    const lane_float x = run_load(field->x, run), y = run_load(field->y, run);
    return (struct lane_point){lane_select(run.is_real, x, FAR_AWAY), lane_select(run.is_real, y, 0.0F),
                               lane_ints(0)};
}

/* The multi finder for an event that is not small. docs/finders.md explains it. */
#pragma once

#include "gpu-pipe/finders/crowd/rounds.h"

LANE_FN bool member_is_reported(const struct member *member)
{
    return member->state != MEMBER_DROPPED && member->worth >= 0;
}

LANE_FN void crowd_describe(const struct crowd *crowd, struct band ring, struct ring *report)
{
    const struct finder_tables *tables = crowd->visit.tables;
    const struct field *field = &crowd->scratch->field;
    struct window window = window_about(&tables->grid, ring.x, ring.y, ring_reach(tables, ring, 1));
    struct band_tally tally = {0};
    FOR_WINDOW (run, field, &tables->grid, window) {
        struct lane_point point = field_points(field, run);
        point.time = key_time(lane_select_int(run.is_real, run_load_int(field->sorted_key, run), 0));
        band_tally_add(&tally, point, ring);
    }
    band_report(tables, &tally, ring, tables->band, report);
}

/* Appends the flash's rings, as far as there is room, in the order of their names. Returns the new count. */
LANE_FN int crowd_report(struct crowd *crowd, struct ring *rings, int count, int room)
{
    struct crowd_scratch *scratch = crowd->scratch;
    int *names = scratch->name, found = 0;
    FOR_ITEMS (crowd->team, i, crowd->members + LANES)
        names[i] = i < crowd->members && member_is_reported(&scratch->member[i]) ? scratch->member[i].name
                                                                                 : INT32_MAX;
    team_sync(crowd->team);
    FOR_LANES (first, crowd->members)
        found += lanes_count(lanes_chosen(lane_load_int(names + first) != INT32_MAX));
    for (int i = crowd->team.warp; i < crowd->members; i += crowd->team.warps) {
        int name = lanes_agreed(names[i]), place = count;
        FOR_LANES (first, crowd->members)
            place += lanes_count(lanes_chosen(lane_load_int(names + first) < name));
        if (name != INT32_MAX && place < room)
            crowd_describe(crowd, scratch->member[i].ring, &rings[place]);
    }
    return count + found;
}

/* Counts the points at each time. */
LANE_FN void crowd_time_hits(struct team team, struct field *field, int hit_count, struct span span)
{
    FOR_TEAM (team, first, KEY_TIME_MAX + 1)
        lane_store_int(field->hits_at + first, lane_ints(0));
    team_sync(team);
    FOR_ITEMS (team, hit, hit_count)
        if (key_is_in(field->key[hit], span))
            team_add(&field->hits_at[field->key[hit] & KEY_TIME_MAX], 1);
    team_sync(team);
}

/* As keys_flash(), from the counts of crowd_time_hits(). */
LANE_FN struct span crowd_flash(const struct finder_tables *tables, const struct field *field,
                                struct span *rest)
{
    struct span flash = *rest;
    rest->from = rest->to + 1;
    if (flash.to - flash.from <= 2 * tables->time_gap_fine)
        return flash;
    int left = 0, hits = 0;
    for (int time = flash.from; time <= flash.to; time++)
        left += field->hits_at[time];
    for (int time = flash.from, last = time; left >= FLASH_HITS_MIN; time++) {
        int now = field->hits_at[time];
        if (now && time > flash.from + 2 * tables->time_gap_fine &&
            pause_ends_flash(tables, (struct span){last, time}, flash.from, hits)) {
            rest->from = time;
            return (struct span){flash.from, last};
        }
        last = now ? time : last;
        hits += now;
        left -= now;
    }
    return flash;
}

/* The whole team calls it, with the hits in scratch->field.key, and ends with a team_sync(). Each warp has
 * its own `desk`. `rings` has room for rings_room() of them. */
LANE_FN void crowd_find(struct team team, const struct finder_tables *tables, struct crowd_scratch *scratch,
                        struct crowd_counts *counts, struct guess_desk *desk, int hit_count,
                        struct event_rings *rings)
{
    struct field *field = &scratch->field;
    struct crowd crowd = {team, scratch, counts, {tables, field, desk, 0, 0, 0}, 0, 0, 0};
    struct span rest = field_take(team, tables, field, hit_count);
    if (rest.to - rest.from > 2 * tables->time_gap_fine) {
        field_sort(team, tables, field, hit_count, rest, true);
        crowd_time_hits(team, field, hit_count, rest);
    }

    const int room = rings_room(hit_count);
    int count = 0;
    bool overflows = false;
    while (rest.from <= rest.to) {
        struct span flash = crowd_flash(tables, field, &rest);
        flash.to = lanes_agreed(flash.to);
        rest.from = lanes_agreed(rest.from);
        if (team_leads(team))
            *counts = (struct crowd_counts){0, 0, 0, {0, 0}, 0};
        crowd.points = field_sort(team, tables, field, hit_count, flash, false);
        crowd.members = 0;
        for (crowd.round_number = 0; crowd.round_number < ROUNDS; crowd.round_number++)
            crowd_round(&crowd);
        count = crowd_report(&crowd, rings->ring, count, room);
        overflows |= lanes_agreed(counts->overflows || counts->members > MEMBERS_MAX);
        team_sync(team);
    }
    if (team_leads(team)) {
        rings->has_more = overflows || count > room;
        rings->count = rings->has_more ? 0 : count;
    }
    team_sync(team);
}

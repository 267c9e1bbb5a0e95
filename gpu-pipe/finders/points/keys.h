/* An event's hits in a fixed order, so that its rings do not depend on the order in which they came. */
#pragma once

#include "common/event/event.h"
#include "gpu-pipe/finders/points/tables.h"
#include "gpu-pipe/lanes/lanes.h"

enum { POINTS_MAX = SMALL_HITS_MAX + 1, TUBE_WORDS = sizeof(struct finder_tube) / 4 };

/* A key is a hit that sorts by channel, then by time: the channel above 9 bits of time (less the tube's
 * delay, plus KEY_TIME_ZERO). */
enum { KEY_TIME_ZERO = 128, KEY_TIME_MAX = 511, KEY_NONE = INT32_MAX };

#define KEY_CHANNEL_SHIFT 9

/* While they are sorted, equal keys are told apart by their places in the input. In a detector of few
 * channels a key has room for that below it, which is quicker. */
enum { PLACE_BITS = 8, FEW_CHANNELS = 1 << (31 - PLACE_BITS - KEY_CHANNEL_SHIFT) };
static_assert(SMALL_HITS_MAX < 1 << PLACE_BITS, "a key has room for any hit's place");

/* Fewer hits are not split off as a flash of their own: they are more likely a ring's early or late ones. */
enum { FLASH_HITS_MIN = 5 };

/* A pause can end a flash only if, at the rate of the hits before it, this many would have come in it. */
enum { PAUSE_HITS_MIN = 12 };

/* What every finder shares with its caller. */
struct event_scratch {
    struct ring_slot rings;
    union {
        struct hit hits[POINTS_MAX]; /* the input, which is overwritten */
        int words[POINTS_MAX];
    };
    int sorted[1 + POINTS_MAX]; /* the keys, from [1] on, so that the first has a neighbour to load */
} __attribute__((aligned(64)));

/* Keys' times, both ends included. */
struct span {
    int from, to;
};

struct keys {
    int count;
    struct span span;
};

LANE_FN lane_int key_channel(lane_int key)
{
    return key >> KEY_CHANNEL_SHIFT;
}

LANE_FN lane_int key_time(lane_int key)
{
    return key & KEY_TIME_MAX;
}

LANE_FN bool hits_have_times(const int *words, int hit_count)
{
    lane_int any = lane_ints(0);
    FOR_LANES (first, hit_count)
        any |= lane_select_int(first + lane_index() < hit_count, lane_load_int(words + first), 0);
    return lanes_greatest(any & HIT_TIME_MAX_FINE << HIT_WORD_TIME_SHIFT);
}

/* The keys of the hits from `first`; KEY_NONE where there is no hit or no live tube. */
LANE_FN lane_int hit_keys(const struct finder_tables *tables, const int *words, int first, int hit_count,
                          bool delayed, int place_bits)
{
    lane_int word = lane_load_int(words + first), place = first + lane_index();
    lane_int channel = lane_select_int(place < hit_count, word & HIT_WORD_CHANNEL_MASK, -1);
    channel = lane_min_unsigned(channel, tables->channel_count); /* a dead tube follows the last */
    lane_int delay_fine = lane_gather_int(&tables->tube->delay_fine, TUBE_WORDS * channel);
    lane_int time = KEY_TIME_ZERO + (word >> HIT_WORD_TIME_SHIFT & HIT_TIME_MAX_FINE);
    if (delayed)
        time = lane_min_unsigned(lane_max_int(time - delay_fine, 0), (int)KEY_TIME_MAX);
    lane_unsigned key = (lane_unsigned)(channel << KEY_CHANNEL_SHIFT | time) << place_bits |
                        (lane_unsigned)(place & ((1 << place_bits) - 1));
    return lane_select_int(delay_fine != TUBE_DEAD, (lane_int)key, (int)KEY_NONE);
}

/* How many keys come before each. There are few, so this beats a sort: no step waits for another. */
LANE_FN lane_int keys_rank(struct team team, const int *keys, int count, lane_int key)
{
    int stride = team.warps > 1 ? LANES : MIN(LANES, 8); /* teams serve latency: fewer branches */
    lane_unsigned rank = (lane_unsigned)lane_ints(0);
    ROLLED
    for (int first = 0; first < count; first += stride) {
        UNROLLED
        for (int i = 0; i < stride; i++)
            rank += (lane_unsigned)(keys[first + i] - key) >> 31;
    }
    return (lane_int)rank;
}

/* The same for keys that may be equal. */
LANE_FN lane_int keys_rank_by_place(const int *keys, int count, lane_int key, lane_int place)
{
    lane_unsigned rank = (lane_unsigned)lane_ints(0);
    for (int i = 0; i < count; i++)
        rank += (lane_unsigned)(keys[i] - key + ((i - place) >> 31)) >> 31;
    return (lane_int)rank;
}

LANE_FN struct keys keys_survey(const int *keys, int count, int place_bits)
{
    lane_int live = lane_ints(0), earliest = lane_ints((int)KEY_TIME_MAX), latest = lane_ints(0);
    FOR_LANES (first, count) {
        lane_int key = lane_load_int(keys + first);
        live = lane_count_up(live, key != (int)KEY_NONE);
        earliest = lane_min_unsigned(earliest, key_time(key >> place_bits));
        latest = lane_max_int(latest, lane_select_int(key != (int)KEY_NONE, key_time(key >> place_bits), 0));
    }
    return (struct keys){lanes_sum(live), {-lanes_greatest(-earliest), lanes_greatest(latest)}};
}

/* Sorts the keys of the hits on live tubes. */
LANE_FN struct keys keys_sort(struct team team, const struct finder_tables *tables,
                              struct event_scratch *event, int hit_count)
{
    /* Input without hit times has 0 throughout, and the tubes' delays must not be subtracted from that. */
    bool delayed = tables->has_delays && hits_have_times(event->words, hit_count);
    const int place_bits = tables->channel_count <= FEW_CHANNELS ? PLACE_BITS : 0;
    if (tables->has_delays)
        team_sync(team);
    FOR_TEAM (team, first, hit_count)
        lane_store_int(event->words + first,
                       hit_keys(tables, event->words, first, hit_count, delayed, place_bits));
    team_sync(team);

    FOR_TEAM (team, first, hit_count) {
        lane_int key = lane_load_int(event->words + first);
        lane_int rank = place_bits ? keys_rank(team, event->words, hit_count, key)
                                   : keys_rank_by_place(event->words, hit_count, key, first + lane_index());
        lane_scatter_int(event->sorted + 1, rank, key >> place_bits, key != (int)KEY_NONE);
    }
    struct keys keys = keys_survey(event->words, hit_count, place_bits);
    team_sync(team);
    return keys;
}

/* A flash is the hits of particles that came together. It ends at a pause that is longer than the settings'
 * gap, too long to be chance, and has enough hits on both sides. This asks about the side before. */
LANE_FN bool pause_ends_flash(const struct finder_tables *tables, struct span pause, int flash_from, int hits)
{
    int length = pause.to - pause.from;
    return length > tables->time_gap_fine && hits >= FLASH_HITS_MIN &&
           length * (hits - 1) >= PAUSE_HITS_MIN * (pause.from - flash_from + 1);
}

/* `rest` starts with a key's time; the next flash is taken off its front. */
LANE_FN struct span keys_flash(const struct finder_tables *tables, const struct event_scratch *event,
                               int key_count, struct span *rest)
{
    struct span flash = *rest;
    int gap = tables->time_gap_fine;
    rest->from = rest->to + 1;
    for (int horizon = flash.from + 2 * gap; horizon < flash.to;) {
        lane_int last = lane_ints(0), next = lane_ints(flash.to), before = lane_ints(0), after = lane_ints(0);
        FOR_LANES (first, key_count) {
            lane_int place = first + lane_index(), key = lane_load_int(event->sorted + 1 + first);
            lane_mask no_repeat = (place == 0) | (key != lane_load_int(event->sorted + first));
            lane_int time = lane_select_int((place < key_count) & no_repeat, key_time(key), -1);
            last = lane_max_int(last, lane_select_int(time <= horizon, time, 0));
            next = lane_min_unsigned(next, lane_select_int(time > horizon, time, -1));
            before = lane_count_up(before, (time >= flash.from) & (time <= horizon));
            after = lane_count_up(after, time > horizon);
        }
        struct span pause = {lanes_greatest(last), -lanes_greatest(-next)};
        int hits = lanes_sum(before), length = pause.to - pause.from;
        if (lanes_sum(after) < FLASH_HITS_MIN)
            break;
        if (pause_ends_flash(tables, pause, flash.from, hits)) {
            rest->from = pause.to;
            return (struct span){flash.from, pause.from};
        }
        horizon = (length > gap ? pause.to : pause.from) + gap;
    }
    return flash;
}

/* Lists each tube's first key in the span, and returns their number. */
LANE_FN int keys_choose(struct team team, const struct event_scratch *event, int key_count, struct span span,
                        int *list)
{
    int count = 0;
    FOR_LANES (first, key_count) {
        lane_int place = first + lane_index();
        lane_int key = lane_load_int(event->sorted + 1 + first);
        lane_int before = lane_load_int(event->sorted + first);
        lane_mask fresh =
            (place == 0) | (key_channel(before) != key_channel(key)) | (key_time(before) < span.from);
        lane_mask timely = (key_time(key) >= span.from) & (key_time(key) <= span.to);
        unsigned chosen = lanes_chosen((place < key_count) & fresh & timely);
        if (team.warp == 0)
            lane_pack_int(list + count, key, chosen);
        count += lanes_count(chosen);
    }
    team_sync(team);
    return count;
}

#include "trigger/l0/events/soundness.h"

#include <string.h>

enum {
    STEPS_A_FRAME = 64,       /* the budget for comparing clusters, in frames of the beam */
    SAMPLED_CLUSTERS = 32,    /* of each board in a frame */
    COINCIDENCES_LEAST = 100, /* of the typical board, for a finding */
    STALE_PAIRS = 1 << 16,    /* so many chance coincidences and still no finding: there is no beam */
    HITS_LEAST = 4000,        /* that a board should have had, for a finding */
    ROUNDS_TO_LEARN = 3,      /* rounds of evidence before a board's usual share is known */
    USUAL_BOARDS = 4,         /* light is spread more unevenly over more boards than this */
};

static const float sigmas = 5, hit_share_least = 0.6F;

struct boards {
    unsigned count;
    unsigned number[BOARDS_MAX]; /* by rank */
};

/* The upper one of two. */
static float median(const float *values, unsigned count)
{
    float best = INFINITY;
    for (unsigned i = 0; i < count; i++) {
        unsigned not_above = 0;
        for (unsigned j = 0; j < count; j++)
            not_above += values[j] <= values[i];
        best = not_above > count / 2 ? fminf(best, values[i]) : best;
    }
    return best;
}

static void conclude(struct finding *finding, uint32_t unsound_boards, uint32_t frame)
{
    if (!unsound_boards)
        finding->vouched_from_frame = finding->since_frame;
    finding->unsound_boards = unsound_boards;
    finding->since_frame = frame;
}

/* No branch depends on the data. */
static unsigned count_coincidences(const int32_t *a, unsigned a_count, const int32_t *b, unsigned b_count,
                                   int32_t offset_fine, uint32_t near_fine)
{
    unsigned coincidences = 0;
    for (unsigned i = 0, j = 0; i < a_count && j < b_count;) {
        int32_t apart_fine = board_cluster_time(a[i]) - board_cluster_time(b[j]) - offset_fine;
        coincidences += apart_fine + near_fine <= 2 * near_fine;
        i += apart_fine <= 0;
        j += apart_fine > 0;
    }
    return coincidences;
}

static void sample_pairs(struct soundness *soundness, const struct frame *frame, const struct boards *boards)
{
    const struct board_map *map = soundness->map;
    int32_t end_fine = FRAME_FINE;
    unsigned count[BOARDS_MAX] = {0};
    for (const struct board_frame *board = frame->board; board < frame->board + boards->count; board++)
        if (board->cluster_count > SAMPLED_CLUSTERS)
            end_fine = MIN(end_fine, board_cluster_time(board->clusters[SAMPLED_CLUSTERS]));
    for (unsigned a = 0; a < boards->count; a++)
        while (board_cluster_time(frame->board[a].clusters[count[a]]) < end_fine)
            count[a]++;
    float chance = (2.0F * map->coincidence_fine + 1) / MAX(end_fine + BOARD_EDGE_FINE, BOARD_EDGE_FINE);
    for (unsigned a = 0; a < boards->count; a++)
        for (unsigned b = a + 1; b < boards->count; b++) {
            int32_t offset_fine =
                map->board[boards->number[a]].t0_fine - map->board[boards->number[b]].t0_fine;
            soundness->pair[a][b].seen +=
                count_coincidences(frame->board[a].clusters, count[a], frame->board[b].clusters, count[b],
                                   offset_fine, map->coincidence_fine);
            soundness->pair[a][b].by_chance += chance * count[a] * count[b];
            soundness->credit_steps -= count[a] + count[b] + 1;
        }
}

/* Of one board with a set of others, by their ranks. */
static struct pair pairs_with(const struct soundness *soundness, unsigned rank, uint32_t others)
{
    struct pair sum = {0};
    for (others &= ~(1U << rank); others; others &= others - 1) {
        unsigned other = __builtin_ctz(others);
        sum.seen += soundness->pair[MIN(rank, other)][MAX(rank, other)].seen;
        sum.by_chance += soundness->pair[MIN(rank, other)][MAX(rank, other)].by_chance;
    }
    return sum;
}

/* Grows a set from the best-connected board, by every board that coincides with it. Two boards that are late
 * together stay outside it too. False while the evidence is not enough. */
static bool find_out_of_time(const struct soundness *soundness, const struct boards *boards,
                             uint32_t *unsound_boards)
{
    const uint32_t all = UINT32_MAX >> (BOARDS_MAX - boards->count);
    float excess[BOARDS_MAX], most_tubes = 1, by_chance = 0;
    unsigned best = 0;
    for (unsigned rank = 0; rank < boards->count; rank++) {
        struct pair pairs = pairs_with(soundness, rank, all);
        excess[rank] = pairs.seen - pairs.by_chance;
        best = excess[rank] > excess[best] ? rank : best;
        by_chance = fmaxf(by_chance, pairs.by_chance);
        most_tubes = fmaxf(most_tubes, soundness->map->board[boards->number[rank]].live_tubes);
    }
    float typical = median(excess, boards->count);
    if (typical < COINCIDENCES_LEAST || typical < sigmas * sqrtf(by_chance))
        return false;

    float needed_a_tube =
        soundness->map->sound_share * typical * fminf((float)USUAL_BOARDS / boards->count, 1) / most_tubes;
    uint32_t joined = 1U << best, before;
    bool is_certain;
    do {
        before = joined;
        is_certain = true;
        *unsound_boards = 0;
        for (uint32_t rest = all & ~joined; rest; rest &= rest - 1) {
            unsigned rank = __builtin_ctz(rest), number = boards->number[rank];
            struct pair pairs = pairs_with(soundness, rank, joined);
            float short_by =
                needed_a_tube * soundness->map->board[number].live_tubes - (pairs.seen - pairs.by_chance);
            joined |= (uint32_t)(short_by <= 0) << rank;
            is_certain &= short_by > sigmas * sqrtf(pairs.seen + 4);
            *unsound_boards |= 1U << number;
        }
    } while (joined != before);
    return is_certain;
}

static void watch_timing(struct soundness *soundness, const struct frame *frame, const struct boards *boards)
{
    sample_pairs(soundness, frame, boards);
    soundness->credit_steps -= boards->count * boards->count;
    uint32_t unsound_boards;
    bool has_finding = find_out_of_time(soundness, boards, &unsound_boards);
    if (has_finding)
        conclude(&soundness->timing, unsound_boards, frame->number);
    if (has_finding || soundness->pair[0][1].by_chance > STALE_PAIRS)
        for (unsigned rank = 0; rank < boards->count; rank++)
            memset(soundness->pair[rank], 0, boards->count * sizeof(struct pair));
}

/* A board is short of hits if it has none while the others have many, or if its share has fallen within the
 * spill. */
static void watch_share(struct soundness *soundness, const struct frame *frame, const struct boards *boards)
{
    uint32_t all_hits = 0, unsound_boards = 0;
    for (unsigned rank = 0; rank < boards->count; rank++)
        all_hits += soundness->hits[rank] += frame->board[rank].hit_count;
    unsigned hits_least = soundness->share.unsound_boards ? HITS_LEAST / 8 : HITS_LEAST; /* to resume soon */
    if (all_hits < 2 * hits_least * boards->count)
        return;

    float fair_hits[BOARDS_MAX], usual_hits[BOARDS_MAX], of_usual[BOARDS_MAX], all_tubes = 0;
    for (unsigned rank = 0; rank < boards->count; rank++)
        all_tubes += soundness->map->board[boards->number[rank]].live_tubes;
    for (unsigned rank = 0; rank < boards->count; rank++) {
        fair_hits[rank] = soundness->map->board[boards->number[rank]].live_tubes / all_tubes * all_hits;
        /* No more than its tubes' share is asked of it, so that noise which dies down is no fall. */
        usual_hits[rank] = fminf(soundness->usual_share[rank] * all_hits, fair_hits[rank]);
        of_usual[rank] = soundness->hits[rank] / fmaxf(usual_hits[rank], 1);
    }
    float least =
        hit_share_least * fminf(median(of_usual, boards->count), 1); /* noise on one lowers all others */
    for (unsigned rank = 0; rank < boards->count; rank++) {
        bool is_empty = !soundness->hits[rank] && fair_hits[rank] >= hits_least;
        bool has_fallen = soundness->shares_learnt >= ROUNDS_TO_LEARN && usual_hits[rank] >= hits_least &&
                          of_usual[rank] < least;
        unsound_boards |= (uint32_t)(is_empty || has_fallen) << boards->number[rank];
    }
    bool learns = !unsound_boards && !soundness->share.unsound_boards;
    soundness->shares_learnt += learns;
    for (unsigned rank = 0; rank < boards->count; rank++) {
        if (learns)
            soundness->usual_share[rank] +=
                ((float)soundness->hits[rank] / all_hits - soundness->usual_share[rank]) /
                soundness->shares_learnt;
        soundness->hits[rank] = 0;
    }
    conclude(&soundness->share, unsound_boards, frame->number);
}

/* Findings and evidence carry over, so that a low rate adds up too. The beam's shape need not. */
static void begin_spill(struct soundness *soundness)
{
    soundness->timing.since_frame = soundness->timing.vouched_from_frame = 0;
    soundness->share.since_frame = soundness->share.vouched_from_frame = 0;
    if (!soundness->share.unsound_boards)
        soundness->shares_learnt = 0;
}

void soundness_watch(struct soundness *soundness, const struct frame *frame)
{
    if (frame_missing_boards(frame) || powerof2(frame->board_mask) || !(soundness->map->sound_share > 0))
        return;
    if (frame->spill != soundness->spill || (int32_t)(frame->number - soundness->last_frame) < 0)
        begin_spill(soundness);
    soundness->spill = frame->spill;
    soundness->last_frame = frame->number;

    struct boards boards;
    boards.count = 0;
    for (uint32_t rest = frame->board_mask; rest; rest &= rest - 1)
        boards.number[boards.count++] = __builtin_ctz(rest);
    watch_share(soundness, frame, &boards);
    soundness->credit_steps = MIN(soundness->credit_steps + STEPS_A_FRAME * (int32_t)soundness->queues, 0);
    if (!soundness->credit_steps)
        watch_timing(soundness, frame, &boards);
}

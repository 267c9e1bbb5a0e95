/* The event builder against a plain reading of its rule, on clusters far denser than any beam. */
#include "common/base/error.h"
#include "common/base/random.h"
#include "tests/support/support.h"
#include "trigger/l0/events/builder.h"

#include <stdlib.h>
#include <string.h>

enum { BOARDS = 3, BOARD_MASK = 0x80000005, FRAMES = 3, CLUSTERS_MAX = 600, WINDOW_FINE = 62 };

static const unsigned board_numbers[BOARDS] = {0, 2, 31};

struct cluster {
    int time_fine; /* from the start of frame 0 */
    unsigned board, hit_count;
    uint16_t hits[300];
};

static struct cluster clusters[CLUSTERS_MAX];
static size_t cluster_count;

struct event {
    int time_fine;
    unsigned hit_count;
    uint64_t hit_sum; /* the order of hits is free */
    enum event_flaw flaw;
};

static uint64_t hit_hash(unsigned channel, unsigned time_fine)
{
    return random_bits(&(struct random){channel << 16 | time_fine});
}

static void add_cluster(struct random *random, int time_fine, unsigned board, unsigned hit_count)
{
    struct cluster *cluster = &clusters[cluster_count++];
    *cluster = (struct cluster){time_fine, board_numbers[board], .hit_count = hit_count};
    for (unsigned i = 0; i < hit_count; i++)
        cluster->hits[i] = random_bits(random);
}

static void fill_frame(struct frame *frame, int number)
{
    frame_reset(frame, BOARD_MASK, 0, number, 0);
    for (unsigned board = 0; board < BOARDS; board++) {
        static int32_t words[CLUSTERS_MAX];
        static uint16_t hits[FRAME_HITS_MAX];
        struct board_header header = {BOARD_FORMAT_VERSION, .board = board_numbers[board],
                                      .flags = BOARD_LAST_PACKET};
        for (const struct cluster *cluster = clusters; cluster < clusters + cluster_count; cluster++) {
            int time_fine = cluster->time_fine - number * FRAME_FINE;
            if (cluster->board != header.board || time_fine < -BOARD_EDGE_FINE ||
                time_fine >= FRAME_FINE + BOARD_EDGE_FINE)
                continue;
            words[header.cluster_count++] = board_cluster(time_fine, cluster->hit_count);
            memcpy(hits + header.hit_count, cluster->hits, cluster->hit_count * sizeof(*hits));
            header.hit_count += cluster->hit_count;
        }
        static uint8_t payload[sizeof(words) + sizeof(hits)];
        struct board_packet packet;
        assert_int_equal(board_decode(payload, board_encode(payload, &header, words, hits), &packet),
                         BOARD_OK);
        assert_int_equal(frame_add(frame, &packet, 0), PACKET_USED);
    }
}

/* Each frame by itself, as separate cores would. */
static size_t build(struct event *events)
{
    struct frame *frame = allocate(1, frame_bytes(BOARD_MASK));
    size_t count = 0;
    for (int number = 0; number < FRAMES; number++) {
        fill_frame(frame, number);
        struct builder builder;
        struct built_event built;
        for (builder_start(&builder, frame, 6); builder_next(&builder, &built); count++) {
            events[count] =
                (struct event){number * FRAME_FINE + built.time_fine, built.hit_count, 0, built.flaw};
            for (unsigned i = 0; !built.flaw && i < built.hit_count; i++)
                events[count].hit_sum +=
                    hit_hash(built.hits[i].channel, built.hits[i].time_fine) + built.hits[i].tag;
        }
    }
    free(frame);
    return count;
}

static int seam_before(int edge_fine)
{
    int previous = edge_fine - BOARD_EDGE_FINE - 1, longest = 0, seam = 0;
    for (size_t i = 0; i <= cluster_count; i++) {
        int time_fine = i < cluster_count ? MIN(clusters[i].time_fine, edge_fine) : edge_fine;
        if (time_fine - previous > longest) {
            longest = time_fine - previous;
            seam = time_fine;
        }
        previous = MAX(previous, time_fine);
    }
    return seam;
}

/* All frames in one pass over the clusters, which are in time order. */
static size_t build_plainly(struct event *events)
{
    size_t count = 0;
    for (size_t i = 0; i < cluster_count; count++) {
        struct event event = {.time_fine = clusters[i].time_fine};
        int seam = seam_before(roundup(event.time_fine + 1, FRAME_FINE)), latest = event.time_fine;
        for (; i < cluster_count; i++) {
            const struct cluster *cluster = &clusters[i];
            bool near = cluster->time_fine < event.time_fine + WINDOW_FINE ||
                        cluster->time_fine < latest + BUILDER_GLUE_FINE;
            if (!near || (event.time_fine < seam && cluster->time_fine >= seam))
                break;
            latest = cluster->time_fine;
            event.hit_count += cluster->hit_count;
            for (unsigned k = 0; k < cluster->hit_count; k++)
                event.hit_sum += hit_hash(cluster->board * 512 + cluster->hits[k] % 512,
                                          latest - event.time_fine + cluster->hits[k] / 512);
        }
        if (event.hit_count > EVENT_HITS_MAX || latest - event.time_fine > 127)
            event = (struct event){event.time_fine, event.hit_count, 0, EVENT_TOO_LARGE};
        events[count] = event;
    }
    return count;
}

static size_t assert_builds_as_the_rule_says(struct event *got)
{
    static struct event wanted[CLUSTERS_MAX];
    size_t count = build_plainly(wanted);
    assert_int_equal(build(got), count);
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(got[i].time_fine, wanted[i].time_fine);
        assert_int_equal(got[i].hit_count, wanted[i].hit_count);
        assert_int_equal(got[i].hit_sum, wanted[i].hit_sum);
        assert_int_equal(got[i].flaw, wanted[i].flaw);
    }
    return count;
}

static void frames_built_apart_use_every_cluster_once(void **state)
{
    static struct event events[CLUSTERS_MAX];
    for (uint64_t seed = 0; seed < 1500; seed++) {
        struct random random = {seed};
        cluster_count = 0;
        unsigned gap_fine = 25 + random_below(&random, 150), hits = 1 + random_below(&random, 70);
        for (int edge = FRAME_FINE; edge < FRAMES * FRAME_FINE; edge += FRAME_FINE)
            for (int time = edge - 700; time < edge + 700; time += random_below(&random, gap_fine))
                add_cluster(&random, time, random_below(&random, BOARDS), 1 + random_below(&random, hits));
        assert_builds_as_the_rule_says(events);
    }
}

static void an_event_across_an_edge_belongs_to_its_first_cluster(void **state)
{
    struct random random = {1};
    struct event events[4] = {0};
    cluster_count = 0;
    add_cluster(&random, FRAME_FINE - 1, 0, 5);
    add_cluster(&random, FRAME_FINE + 3, 1, 7);
    assert_int_equal(assert_builds_as_the_rule_says(events), 1);
    assert_int_equal(events[0].time_fine, FRAME_FINE - 1);
    assert_int_equal(events[0].hit_count, 12);
}

static void an_event_holds_8192_hits_and_more_are_flagged_not_cut(void **state)
{
    struct random random = {1};
    struct event events[4] = {0};
    cluster_count = 0;
    for (unsigned i = 0; i < 2 * 32; i++)
        add_cluster(&random, 1000 * (1 + i / 32) + i % 32, i % 3, EVENT_HITS_MAX / 32);
    add_cluster(&random, 2040, 1, 1);
    assert_int_equal(assert_builds_as_the_rule_says(events), 2);
    assert_int_equal(events[0].flaw, EVENT_WHOLE);
    assert_int_equal(events[1].flaw, EVENT_TOO_LARGE);
    assert_int_equal(events[1].hit_count, EVENT_HITS_MAX + 1);
}

static void a_board_that_sends_more_than_a_frame_holds_is_counted(void **state)
{
    static int32_t words[FRAME_CLUSTERS_MAX / 2 + 1];
    static uint16_t hits[COUNT_OF(words)];
    static uint8_t payload[UDP_FRAME_BYTES_MAX];
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = board_cluster(0, 1);
    struct frame *frame = allocate(1, frame_bytes(1));
    frame_reset(frame, 1, 0, 0, 0);
    for (uint16_t sequence = 0; sequence < 2; sequence++) {
        struct board_header header = {BOARD_FORMAT_VERSION, .flags = sequence, .sequence = sequence,
                                      .cluster_count = COUNT_OF(words), .hit_count = COUNT_OF(hits)};
        struct board_packet packet;
        assert_int_equal(board_decode(payload, board_encode(payload, &header, words, hits), &packet),
                         BOARD_OK);
        assert_int_equal(frame_add(frame, &packet, 0), sequence ? PACKET_OVERFULL : PACKET_USED);
    }
    assert_int_equal(frame_missing_boards(frame), 1);
    free(frame);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frames_built_apart_use_every_cluster_once),
        cmocka_unit_test(an_event_across_an_edge_belongs_to_its_first_cluster),
        cmocka_unit_test(an_event_holds_8192_hits_and_more_are_flagged_not_cut),
        cmocka_unit_test(a_board_that_sends_more_than_a_frame_holds_is_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

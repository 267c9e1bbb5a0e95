/* Whatever slices a decoder gives, every packet ends in one counter, and whole frames hold their hits. */
#include "common/base/random.h"
#include "tests/support/support.h"
#include "trigger/l0/events/assembler.h"
#include "trigger/l0/events/builder.h"

enum { BOARDS = 3, PACKETS = 3000 };

static struct random dice;
static unsigned faults_in_100;
static int64_t now_ps[BOARDS];
static uint64_t hits_sent;
static bool is_ending;

static bool goes_wrong(void)
{
    return random_below(&dice, 100) < faults_in_100;
}

/* The board that is furthest behind sends a slice of up to 30 us; the last ones end together. */
static enum warptrig_decoded decode(const uint8_t *payload, size_t length, uint16_t udp_port,
                                    struct warptrig_slice *slice)
{
    static int64_t spill_end_ps;
    for (unsigned board = 0; board < BOARDS; board++)
        slice->board = now_ps[board] < now_ps[slice->board] ? board : slice->board;
    int64_t *board_ps = &now_ps[slice->board], length_ps = 1 + random_below(&dice, 30000000);
    slice->start_ps =
        goes_wrong() ? (int64_t)(random_bits(&dice) >> random_below(&dice, 64) >> 1) / 2 : *board_ps;
    slice->end_ps = *board_ps = is_ending ? spill_end_ps : *board_ps + length_ps;
    if (!is_ending)
        spill_end_ps = slice->start_ps + 60000000;
    if (goes_wrong())
        slice->end_ps = slice->start_ps + length_ps / 1000;
    slice->spill = goes_wrong();
    slice->ends_spill = is_ending || goes_wrong();
    slice->hit_count = random_below(&dice, goes_wrong() ? WARPTRIG_SLICE_HITS_MAX : 1 + length_ps / 100000);
    uint32_t spread_ps = goes_wrong() ? 1 : MAX(MIN(slice->end_ps - slice->start_ps, INT32_MAX), 1);
    for (unsigned i = 0; i < slice->hit_count; i++)
        slice->hit[i] = (struct warptrig_slice_hit){slice->start_ps + random_below(&dice, spread_ps),
                                                    random_below(&dice, BOARD_CHANNELS)};
    hits_sent += slice->hit_count;
    return goes_wrong() ? WARPTRIG_MALFORMED : WARPTRIG_DECODED;
}

/* Returns how many hits came out in whole events. */
static uint64_t play(unsigned faults)
{
    dice = (struct random){faults};
    faults_in_100 = faults;
    hits_sent = now_ps[0] = now_ps[1] = now_ps[2] = 0;
    counter fates[PACKET_FATE_COUNT] = {0};
    struct assembler_config config = {.board_mask = (1 << BOARDS) - 1,
                                      .udp_port = 100,
                                      .queues = 1,
                                      .lag_frames = 32,
                                      .timeout_ns = INT64_MAX,
                                      .decode = decode};
    struct assembler *assembler = assembler_open(&config, fates);
    uint64_t hits = 0, packets = 0;
    for (unsigned sent = 0; sent <= PACKETS; sent++) {
        is_ending = sent >= PACKETS - BOARDS;
        if (sent < PACKETS)
            assembler_add(assembler, &(struct udp_datagram){0}, 0);
        else
            assembler_flush(assembler);
        for (const struct frame *frame; (frame = assembler_take(assembler, 0));) {
            struct builder builder;
            struct built_event event;
            for (builder_start(&builder, frame, 6); builder_next(&builder, &event);)
                hits += event.flaw == EVENT_INCOMPLETE ? 0 : event.hit_count;
        }
    }
    assembler_close(assembler);
    for (int fate = 0; fate < PACKET_FATE_COUNT; fate++)
        packets += fates[fate];
    assert_int_equal(packets, PACKETS);
    return hits;
}

static void sound_slices_of_any_length_lose_no_hit(void **state)
{
    uint64_t hits = play(0);
    assert_int_equal(hits, hits_sent);
}

static void faulty_slices_keep_the_books_balanced(void **state)
{
    for (unsigned faults = 1; faults < 40; faults *= 3) {
        uint64_t hits = play(faults);
        assert_true(hits < hits_sent);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sound_slices_of_any_length_lose_no_hit),
        cmocka_unit_test(faulty_slices_keep_the_books_balanced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

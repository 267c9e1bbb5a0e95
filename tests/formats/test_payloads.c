/* The payloads of MEPs, against words worked out by hand, against themselves, and against any bytes. */
#include "common/base/error.h"
#include "common/base/random.h"
#include "formats/mep/l0tp_record.h"
#include "formats/mep/srb.h"
#include "formats/mep/tel62.h"
#include "tests/support/support.h"

#include <stdlib.h>
#include <string.h>

static struct board_event decoded;
static uint8_t payload[1 << 15];

static struct mep_fragment fragment_of(const void *bytes, size_t length, uint32_t timestamp)
{
    return (struct mep_fragment){.timestamp = timestamp, .payload = bytes, .length = length};
}

static const struct straw_timing plain = {.first_slot = -4};

static size_t encode_straws(uint8_t *bytes, const struct board_readout *readout)
{
    return srb_encode(bytes, readout, &plain);
}

/* In the form that the TEL62's decoder gives. */
static int decode_straws(const struct mep_fragment *fragment, struct board_event *event)
{
    static struct srb_hits hits;
    hits.count = 0;
    int status = srb_decode(fragment, &plain, &hits);
    for (unsigned i = 0; i < hits.count; i++)
        event->edge[i] = (struct edge){hits.hit[i].channel, false, hits.hit[i].time_fine};
    event->edge_count = hits.count;
    event->special = hits.special;
    event->errors = hits.errors;
    return status;
}

static void a_mep_has_na62s_layout(void **state)
{
    static const uint32_t want[] = {0x1400ffff, 0x1f020020, 0x00ff000c, 77,
                                    0xaaaaaaaa, 0x8000000c, 99,         0xbbbbbbbb};
    struct mep_fragment first = {0xffff, 77, (uint8_t *)&want[4], 4, MEP_SOURCE_STRAW, 31, false};
    struct mep_fragment last = {0x10000, 99, (uint8_t *)&want[7], 4, MEP_SOURCE_STRAW, 31, true};
    assert_int_equal(mep_append(payload, mep_append(payload, 0, &first), &last), sizeof(want));
    assert_memory_equal(payload, want, sizeof(want));

    struct mep mep;
    assert_int_equal(mep_decode(payload, sizeof(want), &mep), 0);
    assert_true(!mep.fragment[0].ends_burst && mep.fragment[1].ends_burst);
    assert_true(mep.fragment[1].event == 0x10000 && mep.fragment[1].source == 0x14 &&
                mep.fragment[1].sub_id == 31);
}

static void a_tel62_payload_has_na62s_layout(void **state)
{
    static const uint32_t want[] = {0x0102040f, 0x0000ff00, 0x0001ff02, 0x0002ffff, 0x412fffc8,
                                    0x00020000, 0x51280090, 0x0002ff00, 0x0003ff00};
    static const struct edge edges[] = {{128 + 37, false, 200}, {128 + 37, true, 400}};
    assert_int_equal(tel62_encode(payload, &(struct board_readout){2, L0TP_PHYSICS, 0x2ffff, edges, 2}),
                     sizeof(want));
    assert_memory_equal(payload, want, sizeof(want));
}

static void a_straw_payload_has_na62s_layout(void **state)
{
    static const uint32_t want[] = {0x00204005, 996, 0x3fdf0041, 0x00000062, 1, 2, 0, 0};
    static const struct edge edges[] = {{1, false, -1024 + 8}, {255, false, 248}, {1, true, 16}};
    assert_int_equal(encode_straws(payload, &(struct board_readout){5, L0TP_CONTROL, 1000, edges, 3}),
                     sizeof(want));
    assert_memory_equal(payload, want, sizeof(want));

    struct mep_fragment fragment = fragment_of(want, sizeof(want), 999); /* its first slot is then -3 */
    assert_int_equal(decode_straws(&fragment, &decoded), 0);
    assert_int_equal(decoded.edge_count, 2);
    assert_true(decoded.edge[0].channel == 1 && decoded.edge[0].time_fine == -768 + 8);
    assert_true(decoded.edge[1].channel == 255 && decoded.edge[1].time_fine == 256 + 248);
}

static void straw_times_count_from_the_trigger_in_either_convention(void **state)
{
    static const struct straw_timing na62 = {0x1f01, -261, -65716};
    static struct srb_hits hits;
    const uint32_t triggers[] = {0, 1000, UINT32_MAX - 5};
    for (size_t i = 0; i < COUNT_OF(triggers); i++) {
        uint32_t words[] = {0x001c0400, triggers[i] - 261, 0x0041, 1, 0, 0, 0};
        struct mep_fragment fragment = fragment_of(words, sizeof(words), triggers[i] + 0x1f01);
        fragment.source = MEP_SOURCE_STRAW;
        hits.count = 0;
        assert_int_equal(srb_trigger_timestamp(&fragment, &na62), triggers[i]);
        assert_int_equal(srb_decode(&fragment, &na62, &hits), 0);
        assert_int_equal(srb_decode(&fragment, &plain, &hits), -EINVAL);
        words[1] = triggers[i] - 4; /* as release 0.1.0 wrote it */
        fragment.timestamp = triggers[i];
        assert_int_equal(srb_trigger_timestamp(&fragment, &na62), triggers[i]);
        assert_int_equal(srb_decode(&fragment, &na62, &hits), 0);
        assert_true(hits.count == 2 && hits.hit[0].time_fine == -1100 + 8 &&
                    hits.hit[1].time_fine == -1024 + 8);
    }
}

static void an_l0tp_record_has_na62s_layout(void **state)
{
    static const uint32_t want[L0TP_RECORD_BYTES / 4] = {0x00011134, 0x00004022, 0,
                                                         0x41000000, 7,          0x80022211};
    struct l0tp_trigger trigger = {0x1234,
                                   L0TP_PHYSICS | L0TP_CONTROL,
                                   0x8002,
                                   {1, 0x4022, [L0TP_LKR] = 0x4100}},
                        back;
    l0tp_record_encode(payload, &trigger, &(struct l0tp_trigger){0x7ff, .word = L0TP_START_OF_BURST});
    assert_memory_equal(payload, want, sizeof(want));

    struct mep_fragment fragment = fragment_of(want, sizeof(want), 0x12);
    assert_int_equal(l0tp_record_decode(&fragment, &back), 0);
    assert_true(back.time_fine == 0x1234 && back.word == trigger.word && back.masks == 0x8002);
    assert_memory_equal(back.id, trigger.id, sizeof(back.id));
    fragment.length = 23;
    assert_int_equal(l0tp_record_decode(&fragment, &back), -EINVAL);
}

static void a_full_straw_slot_is_marked(void **state)
{
    static const struct edge edges[SRB_SLOT_EDGES + 1];
    for (unsigned count = SRB_SLOT_EDGES; count <= SRB_SLOT_EDGES + 1; count++) {
        size_t length = encode_straws(payload, &(struct board_readout){0, L0TP_PHYSICS, 9, edges, count});
        struct mep_fragment fragment = fragment_of(payload, length, 9);
        assert_int_equal(decode_straws(&fragment, &decoded), 0);
        assert_int_equal(decoded.edge_count, SRB_SLOT_EDGES);
        assert_int_equal(decoded.errors, count > SRB_SLOT_EDGES);
    }
}

static const struct codec {
    size_t (*encode)(uint8_t *, const struct board_readout *);
    int (*decode)(const struct mep_fragment *, struct board_event *);
    int channels, first_slot, slots, step_fine;
} codecs[] = {
    {tel62_encode, tel62_decode, 512, TEL62_FIRST_SLOT, TEL62_SLOTS, 1},
    {encode_straws, decode_straws, 256, -4, STRAW_PERIODS, STRAW_STEP_FINE},
};

/* Timestamps lie about the multiples of 2^11, 2^16 and 2^32, where the formats' counters wrap. */
static struct board_readout draw_readout(const struct codec *codec, struct random *random)
{
    static struct edge edges[4096];
    unsigned count = 0, gap_max = 2 << random_below(random, 10);
    int time_fine = codec->first_slot * PERIOD_FINE + (int)random_below(random, gap_max) * codec->step_fine;
    for (; time_fine < (codec->first_slot + codec->slots) * PERIOD_FINE;
         time_fine += (int)random_below(random, gap_max) * codec->step_fine)
        edges[count++] =
            (struct edge){random_below(random, codec->channels), random_below(random, 2), time_fine};
    uint32_t timestamp = (uint32_t)(1ULL << (11 + random_below(random, 22))) + random_below(random, 24) - 12;
    return (struct board_readout){random_below(random, 32), L0TP_PHYSICS, timestamp, edges, count};
}

static int by_time_and_channel(const void *left, const void *right)
{
    const struct edge *a = left, *b = right;
    return a->time_fine != b->time_fine ? a->time_fine - b->time_fine : a->channel - b->channel;
}

static void leading_edges_come_back(void **state)
{
    static struct edge want[4096];
    struct random random = {1};
    for (int round = 0; round < 1000; round++) {
        const struct codec *codec = &codecs[round % 2];
        struct board_readout readout = draw_readout(codec, &random);
        struct mep_fragment fragment =
            fragment_of(payload, codec->encode(payload, &readout), readout.timestamp);
        assert_int_equal(codec->decode(&fragment, &decoded), 0);
        unsigned count = 0;
        for (unsigned i = 0; i < readout.edge_count; i++)
            if (!readout.edges[i].trailing)
                want[count++] = readout.edges[i];
        assert_true(decoded.edge_count == count && !decoded.errors && !decoded.special);
        qsort(want, count, sizeof(*want), by_time_and_channel);
        qsort(decoded.edge, count, sizeof(*want), by_time_and_channel);
        for (unsigned i = 0; i < count; i++)
            assert_int_equal(by_time_and_channel(&want[i], &decoded.edge[i]), 0);
    }
}

/* Each payload lies in a block of its own size, so that a sanitizer sees a read past it. */
static void damaged_payloads_are_refused_or_stay_in_bounds(void **state)
{
    struct random random = {2};
    unsigned refused = 0, rounds = 6000;
    for (unsigned round = 0; round < rounds; round++) {
        const struct codec *codec = &codecs[round % 2];
        struct board_readout readout = draw_readout(codec, &random);
        size_t length = codec->encode(payload, &readout);
        payload[random_below(&random, length)] = random_bits(&random);
        length = round % 3 ? length : 1 + random_below(&random, length);
        void *block = memcpy(reallocate(NULL, length, 1), payload, length);
        struct mep_fragment fragment = fragment_of(block, length, readout.timestamp);
        int status = codec->decode(&fragment, &decoded);
        refused += status == -EINVAL;
        for (unsigned i = 0; !status && i < decoded.edge_count; i++)
            assert_true(decoded.edge[i].channel < codec->channels && i < length / 2);
        free(block);
    }
    assert_in_range(refused, rounds / 3, rounds - rounds / 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mep_has_na62s_layout),
        cmocka_unit_test(a_tel62_payload_has_na62s_layout),
        cmocka_unit_test(a_straw_payload_has_na62s_layout),
        cmocka_unit_test(straw_times_count_from_the_trigger_in_either_convention),
        cmocka_unit_test(an_l0tp_record_has_na62s_layout),
        cmocka_unit_test(a_full_straw_slot_is_marked),
        cmocka_unit_test(leading_edges_come_back),
        cmocka_unit_test(damaged_payloads_are_refused_or_stay_in_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

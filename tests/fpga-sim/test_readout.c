/* The boards' answer to a trigger, and what the farm unpacks of it. */
#include "common/base/error.h"
#include "formats/mep/tel62.h"
#include "formats/mep/unpack.h"
#include "fpga-sim/readout/packer.h"
#include "fpga-sim/settings/models.h"
#include "tests/support/support.h"

#include <stdlib.h>
#include <string.h>

enum {
    TRIGGER_FINE = 0x10000 * PERIOD_FINE + 40,
    FRAGMENTS = 1 + 4 + STRAW_BOARDS,
    FIRST_STRAW = 5,
    EVENTS = 8
};

static struct settings settings;
static struct geometry geometry;
static struct readout *readout;
static struct unpacker unpacker;
static struct level_batch batch;
static struct mep_fragment fragments[READOUT_FRAGMENTS_MAX];

static int set_up(void **state)
{
    static alignas(CACHE_LINE_BYTES) char blocks[2][1 << 16];
    static struct level_event events[EVENTS];
    settings_default(&settings);
    settings.straws.straw_noise_hz = 0;
    geometry_default(&geometry);
    readout = readout_open(&settings, &geometry, 1);
    unpacker_set_up(&unpacker, NULL, &settings.straws);
    batch = (struct level_batch){batch_in(blocks[0], EVENTS, 4096 + EVENT_HITS_MAX),
                                 batch_in(blocks[1], EVENTS, 4096), events};
    return 0;
}

static int tear_down(void **state)
{
    readout_close(readout);
    return 0;
}

/* With hits on so many channels from `channel` on, and perhaps a pion through the straws. */
static void add_particle(int after_fine, unsigned channel, unsigned hit_count, bool charged)
{
    struct particle particle = {TRIGGER_FINE + after_fine, .hit_count = hit_count};
    for (unsigned i = 0; i < hit_count; i++)
        particle.small_hits[i].channel = channel + i;
    particle.truth.decay = (struct decay){DECAY_PI_NU_NU, .z_mm = 130000, .track_count = charged,
                                          .track = {{TRACK_PION, 1, 25, .slopes = {0.006F, 0.004F}}}};
    readout_add(readout, &particle);
}

static void answer(uint8_t word)
{
    const struct mep_fragment *given;
    struct l0tp_trigger trigger = {TRIGGER_FINE, word, .masks = 6};
    assert_int_equal(readout_answer(readout, &trigger, &given), FRAGMENTS);
    memcpy(fragments, given, FRAGMENTS * sizeof(*given));
}

static void rich_boards_hold_five_periods_and_the_levels_take_one(void **state)
{
    const int after_fine[] = {-553, -552, -129, -128, 0, 127, 128, 727, 728};
    for (unsigned i = 0; i < COUNT_OF(after_fine); i++)
        add_particle(after_fine[i], 512 + i, 1, false);
    answer(L0TP_PHYSICS);
    assert_int_equal(tel62_decode(&fragments[2], &unpacker.board), 0);
    assert_int_equal(unpacker.board.edge_count, 7);
    assert_true(unpacker.board.edge[0].channel == 1 && unpacker.board.edge[6].channel == 7);

    assert_int_equal(unpack_event(&unpacker, fragments, FRAGMENTS, true, &batch), 0);
    const struct hit want[] = {{515, .time_fine = 0}, {516, .time_fine = 128}, {517, .time_fine = 255}};
    assert_int_equal(batch_hit_count(&batch.rich, 0), 3);
    assert_memory_equal(batch.rich.hits, want, sizeof(want));
    assert_true(batch.event[0].trigger.time_fine == TRIGGER_FINE && batch.event[0].trigger.masks == 6);
}

static void a_late_board_shows_an_earlier_particle(void **state)
{
    models_of(&settings)->boards.board_offsets_ns =
        (struct value_numbers){.count = 2, .item = {0, 5000 * FINE_NS}};
    readout_close(readout);
    readout = readout_open(&settings, &geometry, 1);
    add_particle(-5000, 511, 2, false);
    add_particle(0, 511, 2, false);
    readout_forget(readout, TRIGGER_FINE);
    answer(L0TP_PHYSICS);
    assert_int_equal(unpack_event(&unpacker, fragments, FRAGMENTS, true, &batch), 0);
    const struct hit want[] = {{511, .time_fine = RICH_LEAD_FINE}, {512, .time_fine = RICH_LEAD_FINE}};
    assert_int_equal(batch_hit_count(&batch.rich, 0), 2);
    assert_memory_equal(batch.rich.hits, want, sizeof(want));
}

static void straw_hits_come_from_all_particles_in_the_window(void **state)
{
    add_particle(-6000, 0, 0, true);
    add_particle(0, 0, 0, true);
    answer(L0TP_PHYSICS);
    unpack_event(&unpacker, fragments, FRAGMENTS, true, &batch);
    uint32_t first_slot;
    memcpy(&first_slot, fragments[FIRST_STRAW].payload + 4, sizeof(first_slot));
    assert_true(fragments[FIRST_STRAW].timestamp == 0x10000 + 0x1f01 && first_slot == 0x10000 - 261);
    unsigned lone = batch_hit_count(&batch.straws, 0);
    assert_in_range(lone, 20, 45);
    for (unsigned i = 0; i < lone; i++) {
        int time_fine = straw_batch_hits(&batch.straws, 0)[i].time_fine;
        assert_true(time_fine * FINE_NS > -15 && time_fine * FINE_NS < 175);
        assert_int_equal((time_fine + TRIGGER_FINE + unpacker.straw_timing.t0_fine) % STRAW_STEP_FINE, 0);
    }

    add_particle(2000, 0, 0, true);
    answer(L0TP_PHYSICS);
    unpack_event(&unpacker, fragments, FRAGMENTS, true, &batch);
    assert_true(batch_hit_count(&batch.straws, 1) > lone + 5);
    assert_int_equal(batch.event[1].number, 1);
}

static void particles_are_held_until_they_are_forgotten(void **state)
{
    for (int i = -1000; i <= 0; i++) {
        add_particle(1000 * i, 7, 1, false);
        readout_forget(readout, TRIGGER_FINE + 1000 * i);
    }
    assert_int_equal(readout_nearest_fine(readout, TRIGGER_FINE - 2900), 100);
    assert_int_equal(readout_nearest_fine(readout, TRIGGER_FINE - 9000), 3000);
}

static void without_the_l0tp_the_rich_gives_the_time(void **state)
{
    add_particle(-300, 0, 20, false);
    add_particle(0, 100, 2, false);
    add_particle(150, 200, 9, false);
    answer(L0TP_CONTROL);
    assert_int_equal(unpack_event(&unpacker, fragments + 1, FRAGMENTS - 1, true, &batch), 0);
    assert_near(batch.event[0].trigger.time_fine, TRIGGER_FINE + 150, 16);
    assert_int_equal(batch_hit_count(&batch.rich, 0), 9);

    answer(L0TP_END_OF_BURST);
    assert_int_equal(unpack_event(&unpacker, fragments + 1, FRAGMENTS - 1, true, &batch), 0);
    assert_true(batch.event[1].trigger.word == L0TP_END_OF_BURST && fragments[1].ends_burst);
    assert_int_equal(batch_hit_count(&batch.rich, 1), 0);
}

static void flaws_are_flagged(void **state)
{
    add_particle(0, 0, SMALL_HITS_MAX, true);
    answer(L0TP_PHYSICS);
    assert_int_equal(unpack_event(&unpacker, fragments, FRAGMENTS, true, &batch), 0);
    assert_int_equal(unpack_event(&unpacker, fragments, FRAGMENTS - 1, false, &batch), 0);
    fragments[FIRST_STRAW + 3].length -= 4;
    assert_int_equal(unpack_event(&unpacker, fragments, FRAGMENTS, true, &batch), -EINVAL);
    assert_contains(error_message(), "event 0, source 0x14, board 3: ");
    fragments[FIRST_STRAW + 3].source = 0x30; /* not ours to read */
    fragments[1].timestamp++;
    assert_int_equal(unpack_event(&unpacker, fragments, FRAGMENTS, true, &batch), -EINVAL);
    assert_contains(error_message(), "source 0x1c, board 0: its timestamp is 65537");

    add_particle(1, 600, 1, false);
    answer(L0TP_PHYSICS);
    assert_int_equal(unpack_event(&unpacker, fragments, FRAGMENTS, true, &batch), 0);
    const uint8_t want[] = {EVENT_WHOLE, EVENT_INCOMPLETE, EVENT_INCOMPLETE, EVENT_INCOMPLETE, EVENT_WHOLE};
    assert_memory_equal(batch.rich.flaw, want, sizeof(want));
    assert_int_equal(batch_hit_count(&batch.rich, 4), SMALL_HITS_MAX + 1);
}

static void too_many_straw_hits_are_flagged(void **state)
{
    struct edge edges[SRB_SLOT_EDGES];
    for (unsigned i = 0; i < SRB_SLOT_EDGES; i++)
        edges[i] = (struct edge){.time_fine = unpacker.straw_timing.t0_fine};
    uint8_t payload[1024];
    answer(L0TP_PHYSICS);
    size_t length = srb_encode(
        payload, &(struct board_readout){0, L0TP_PHYSICS, fragments->timestamp, edges, SRB_SLOT_EDGES},
        &unpacker.straw_timing);
    for (unsigned i = FIRST_STRAW; i < FRAGMENTS; i++) {
        fragments[i].payload = payload;
        fragments[i].length = length;
    }
    assert_int_equal(unpack_event(&unpacker, fragments, FIRST_STRAW + 4, true, &batch), 0);
    assert_int_equal(unpack_event(&unpacker, fragments, FRAGMENTS, true, &batch), 0);
    assert_int_equal(batch_hit_count(&batch.straws, 0), 4 * SRB_SLOT_EDGES);
    assert_int_equal(batch.straws.flaw[1], EVENT_TOO_LARGE);
}

/* Of the first RICH board's MEPs, the numbers of events as digits. */
static int note_mep(void *context, const uint8_t *packet, size_t length)
{
    struct mep mep = {0};
    assert_true(length <= 1000 && !mep_decode(packet, length, &mep));
    if (mep.source == MEP_SOURCE_RICH && !mep.sub_id)
        *strchr(context, 0) = (char)('0' + mep.fragment_count);
    return 0;
}

static void meps_end_at_multiples_at_the_mtu_and_with_the_burst(void **state)
{
    static char counts[16];
    static struct packer packer = {8, 1000, note_mep, .context = counts};
    for (int event = 0; event < 19; event++) {
        if (event == 8)
            add_particle(0, 0, 35, false);
        answer(event == 18 ? L0TP_END_OF_BURST : L0TP_PHYSICS);
        assert_int_equal(packer_add(&packer, fragments, FRAGMENTS), 0);
    }
    assert_string_equal(counts, "83323");

    add_particle(0, 100, 100, false);
    answer(L0TP_PHYSICS);
    assert_int_equal(packer_add(&packer, fragments, FRAGMENTS), -EMSGSIZE);
    assert_contains(error_message(), "raise the mtu");
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(rich_boards_hold_five_periods_and_the_levels_take_one),
        TEST(a_late_board_shows_an_earlier_particle),
        TEST(straw_hits_come_from_all_particles_in_the_window),
        TEST(particles_are_held_until_they_are_forgotten),
        TEST(without_the_l0tp_the_rich_gives_the_time),
        TEST(flaws_are_flagged),
        TEST(too_many_straw_hits_are_flagged),
        TEST(meps_end_at_multiples_at_the_mtu_and_with_the_burst),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

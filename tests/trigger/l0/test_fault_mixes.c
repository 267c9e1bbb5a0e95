/* The contract of docs/operation.md, under random mixes of faults, from the generator's particles to the
 * triggers of the L0TP's model. WARPTRIG_MIXES sets how many are drawn, and WARPTRIG_FIRST_MIX the first
 * seed. */
#include "fpga-sim/l0tp/l0tp.h"
#include "fpga-sim/settings/models.h"
#include "tests/trigger/l0/fault_mix.h"

#include <stdlib.h>
#include <string.h>

enum { PARTICLES_MAX = 20000, NEAR_FINE = 64, MASK_UNJUDGED = 1, MS_FRAMES = 157, MIXES_A_TRIGGER = 100 };

static struct rig *rig;
static struct mix mix;

static struct truth {
    size_t count;
    int64_t time_fine[PARTICLES_MAX];
    uint16_t masks[PARTICLES_MAX]; /* those that it passes in the clean spill */
} truth;

/* Of one spill. */
static struct seen {
    struct l0tp *l0tp;
    int64_t start_ns;
    uint32_t mtps;
    bool is_out_of_order;
    bool is_dead[MIX_FRAMES], is_suspect[MIX_FRAMES], has_unjudged[MIX_FRAMES];
    uint16_t masks[PARTICLES_MAX];
    size_t particle;
} seen;

static void take_particle(void *context, const struct particle *particle)
{
    assert_true(truth.count < PARTICLES_MAX);
    truth.time_fine[truth.count] = particle->time_fine;
    truth.count += particle->hit_count > 0;
}

static int take_packet(void *context, const uint8_t *payload, size_t length)
{
    struct packet *packet = &rig->packets[rig->packet_count++];
    memcpy(packet->payload, payload, packet->length = length);
    return 0;
}

static void take_trigger(void *context, const struct l0tp_trigger *trigger)
{
    while (seen.particle < truth.count && truth.time_fine[seen.particle] < trigger->time_fine - NEAR_FINE)
        seen.particle++;
    if (seen.particle < truth.count && truth.time_fine[seen.particle] < trigger->time_fine + NEAR_FINE)
        seen.masks[seen.particle] |= trigger->masks;
}

static void take_answer(void *context, uint16_t spill, int64_t now_ns, const uint8_t *mtp, size_t length)
{
    struct l0tp_packet packet;
    packet.input = L0TP_RICH;
    packet.arrival_ns = now_ns - seen.start_ns;
    assert_true(mtp_decode(mtp, length, &packet.header, packet.primitives));
    seen.is_out_of_order |= packet.header.frame != seen.mtps++;
    for (unsigned i = 0; i < packet.header.count && packet.header.frame < MIX_FRAMES; i++)
        seen.has_unjudged[packet.header.frame] |= !!(packet.primitives[i].id & PRIMITIVE_UNJUDGED);
    l0tp_take(seen.l0tp, &packet);
}

static void mark(bool *marks, const struct frame_ranges *ranges)
{
    for (const struct frame_range *range = ranges->range; range < ranges->range + ranges->count; range++)
        for (uint32_t frame = range->first; frame <= range->last && frame < MIX_FRAMES; frame++)
            marks[frame] = true;
}

static void take_spill(void *context, const struct spill_log *log)
{
    mark(seen.is_dead, &log->dead);
    mark(seen.is_suspect, &log->suspect);
}

/* Each line is a mask, and together they tell most changes of an event's hits. */
static void make_clean_spill(void)
{
    static const char *const keys[][2] = {{"bit5", "a: hits 1..9 | hits 20..24 | hits 35..39"},
                                          {"bit6", "b: hits 5..14 | hits 25..29 | hits 40..49"},
                                          {"bit7", "c: hits 12..17 | hits 22..32"},
                                          {"mask1", "rich:4"},
                                          {"mask2", "rich:5"},
                                          {"mask3", "rich:6"},
                                          {"mask4", "rich:7"},
                                          {"mask5", "rich:1"}};
    rig = rig_open(1, MIX_FRAMES, 1e6);
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        assert_int_equal(settings_set(&rig->settings, keys[i][0], keys[i][1]), 0);
    struct beam_config beam = {&rig->geometry, &rig->settings.finder, RICH_TYPICAL,
                               .seed = 1,      .rate_hz = 2e6,        .isolated = true};
    beam.events = ceil(MIX_FRAMES * FRAME_NS * beam.rate_hz / NS_PER_S);
    rig->packet_count = 0;
    assert_int_equal(spill_generate(&beam, &rig->settings, &(struct spill_sinks){.packet = take_packet},
                                    &(struct spill_extras){.particle = take_particle}, &rig->truth),
                     0);
    assert_int_equal(rig->packet_count, MIX_FRAMES * RIG_BOARDS);
}

static void start_trigger(unsigned queues_log2)
{
    rig->settings.network.queues_log2 = queues_log2;
    rig->route = route_of(&rig->settings.network);
    rig_restart(rig);
    rig->level0->trigger.config.take_answer = take_answer;
    rig->answerer->stream.config.spill_ended = take_spill;
}

static void play(void)
{
    memset(&seen, 0, sizeof(seen));
    assert_int_equal(l0tp_open(&seen.l0tp, &rig->settings.l0tp, take_trigger, NULL), 0);
    seen.start_ns = rig->level0->offline_now_ns + (MIX_START_TICK - 1) * (int64_t)FRAME_NS;
    for (uint32_t tick = 0, next = 0; next < mix.count; tick++) {
        for (; next < mix.count && mix.delivery[next].tick == tick; next++)
            rig_send(rig, mix.delivery[next].packet);
        rig_wait(rig, 1);
    }
    rig_wait(rig, 4 * DEADLINE_FRAMES);
    l0tp_end_burst(seen.l0tp);
    l0tp_close(seen.l0tp);
}

/* NULL if it holds. */
static const char *breach(void)
{
    if (seen.is_out_of_order || seen.mtps != MIX_FRAMES)
        return text("%u MTPs, %s", seen.mtps, seen.is_out_of_order ? "out of order" : "in order");
    for (size_t i = 0; i < truth.count; i++) {
        int64_t frame = MIN(truth.time_fine[i] / FRAME_FINE, MIX_FRAMES - 1);
        if (seen.masks[i] != truth.masks[i] && !(seen.masks[i] & MASK_UNJUDGED) && !seen.is_dead[frame] &&
            !seen.is_suspect[frame])
            return text("an event of frame %jd has masks 0x%x for 0x%x", (intmax_t)frame, seen.masks[i],
                        truth.masks[i]);
    }
    for (uint32_t frame = mix.calm_from_frame + MS_FRAMES; frame < MIX_FRAMES; frame++)
        if (seen.has_unjudged[frame])
            return text("frame %u is still unjudged", frame);
    struct books books = datapath_books(rig->level0->datapath);
    return books_balance(&books) ? NULL : "the books do not balance";
}

static uint64_t number_from(const char *variable, uint64_t otherwise)
{
    const char *text = getenv(variable);
    return text ? strtoull(text, NULL, 10) : otherwise;
}

static void every_event_is_right_covered_or_logged_and_judging_resumes(void **state)
{
    make_clean_spill();
    start_trigger(0);
    mix_draw(&mix, rig->packets, 0, 0, 0, 1);
    play();
    memcpy(truth.masks, seen.masks, sizeof(truth.masks));
    for (size_t i = 0; i < truth.count; i++)
        assert_true(truth.masks[i] && !(truth.masks[i] & MASK_UNJUDGED));

    /* Mixes follow each other as spills of one run, so each must also leave the trigger fit for the next. */
    uint64_t first = number_from("WARPTRIG_FIRST_MIX", 0), count = number_from("WARPTRIG_MIXES", 300),
             breaches = 0;
    for (uint64_t seed = first; seed < first + count && breaches < 20; seed++) {
        if (seed == first || seed % MIXES_A_TRIGGER == 0) {
            start_trigger(seed / MIXES_A_TRIGGER % 3);
            /* A trigger's very first spill may have begun before it, so it is answered only from where it is
             * heard. */
            mix_draw(&mix, rig->packets, seed - 1, 0, 0, rig->route.queues);
            play();
        }
        mix_draw(&mix, rig->packets, seed, seed, 1 + seed % MIX_FAULTS_MAX, rig->route.queues);
        play();
        const char *what = breach();
        if (what)
            print_error("mix %ju on %u queues: %s, after%s\n", (uintmax_t)seed, rig->route.queues, what,
                        mix.story);
        breaches += what != NULL;
    }
    assert_int_equal(breaches, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_event_is_right_covered_or_logged_and_judging_resumes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* L2 by itself: rings drawn around given tracks, and the verdicts on given candidates. */
#include "common/base/error.h"
#include "formats/wire/mtp.h"
#include "fpga-sim/settings/models.h"
#include "gpu-pipe/levels/judge.h"
#include "gpu-pipe/levels/match.h"
#include "tests/support/support.h"

#include <string.h>

static struct settings settings;
static struct geometry geometry;
static struct hit hits[EVENT_HITS_MAX];
static unsigned hit_count;
static struct event_rings rings;
static struct event_tracks tracks;
static union quantities found[EVENT_TRACKS_MAX];

static int set_up(void **state)
{
    settings_default(&settings);
    memset(&settings.menu, 0, sizeof(settings.menu));
    memset(settings.l0tp.mask, 0, sizeof(settings.l0tp.mask));
    geometry_default(&geometry);
    hit_count = rings.count = tracks.count = 0;
    return 0;
}

static void set(const char *key, const char *value)
{
    if (settings_set(&settings, key, value))
        fail_msg("%s", error_message());
}

/* Fires the tubes nearest to points spread evenly on the circle. */
static void draw_ring(float x_mm, float y_mm, float radius_mm, unsigned count, int after_fine)
{
    for (unsigned i = 0; i < count; i++) {
        double turn = 2 * M_PI * i / count, best_mm = INFINITY;
        for (unsigned channel = 0; channel < geometry.channel_count; channel++) {
            const struct tube *tube = &geometry.tube[channel];
            double off_mm =
                hypot(tube->x_mm - x_mm - radius_mm * cos(turn), tube->y_mm - y_mm - radius_mm * sin(turn));
            if (tube->state == TUBE_LIVE && off_mm < best_mm) {
                best_mm = off_mm;
                hits[hit_count] = (struct hit){channel, .time_fine = RICH_LEAD_FINE + after_fine};
            }
        }
        hit_count++;
    }
    if (count > 5)
        rings.ring[rings.count++] =
            (struct ring){x_mm, y_mm, radius_mm, count, .time_fine = RICH_LEAD_FINE + after_fine};
}

/* Its ring's centre is there, at a focal length of 17.02 m. */
static void add_track(float x_mm, float y_mm, float momentum_gev, float time_ns)
{
    tracks.track[tracks.count++] = (struct track){.slopes = {0.005F, y_mm / 17020},
                                                  .slope_x_after = x_mm / 17020,
                                                  .momentum_gev = momentum_gev,
                                                  .vertex_z_mm = 130000,
                                                  .time_ns = time_ns,
                                                  .charge = 1};
}

static unsigned match(void)
{
    struct matcher matcher;
    matcher_open(&matcher, &settings.finder, settings_apparatus(&settings), &geometry);
    unsigned count = match_event(&matcher, hits, hit_count, &rings, &tracks, found);
    matcher_close(&matcher);
    return count;
}

/* At 15 GeV/c a pion's ring is 106 mm and a muon's 148 mm. */
static void four_hits_give_a_slow_pion_its_mass_beside_a_piled_up_ring(void **state)
{
    add_track(-60, 20, 15, 1);
    draw_ring(-60, 20, 106, 4, 0);
    draw_ring(-20, 0, 190, 14, 40);
    assert_int_equal(match(), 1);
    assert_near(found[0].radius_mm, 106, 4);
    assert_near(found[0].mass_gev, PION_GEV, 0.003);
    assert_true(found[0].ring_hits == 4 && found[0].hits == 4 && found[0].rings == 0 && found[0].tracks == 1);
    assert_near(found[0].vertex_z_m, 130, 1e-3);
    assert_near(found[0].slope_x_mrad, -60 / 17.02, 1e-3);
}

static void tracks_count_each_other_only_if_they_are_in_time(void **state)
{
    add_track(-60, 20, 15, 0);
    add_track(-100, -40, 15, 2);
    add_track(-150, 70, 60, 1);
    draw_ring(-60, 20, 148, 8, 0);
    draw_ring(-100, -40, 190.6F, 13, 1);
    draw_ring(-150, 70, 188, 13, 30);
    assert_int_equal(match(), 3);
    assert_near(found[0].mass_gev, MUON_GEV, 0.006);
    assert_true(found[1].mass_gev < 0.04);
    assert_true(found[0].tracks == 2 && found[0].rings == 2 && found[0].electrons == 1 &&
                found[0].hits == 21);
    assert_true(found[2].tracks == 1 && found[2].rings == 1 && found[2].ring_hits == 13);
}

static void delays_are_taken_off_and_masked_tubes_left_out(void **state)
{
    add_track(-150, 0, 30, 0);
    draw_ring(-150, 0, 173, 10, 0);
    for (unsigned i = 0; i < hit_count; i++) {
        geometry.tube[hits[i].channel].t0_ns = 10 * i * FINE_NS;
        hits[i].time_fine += 10 * i;
    }
    geometry.tube[hits[0].channel].state = TUBE_MASKED;
    hits[hit_count++] = (struct hit){UINT16_MAX, .time_fine = RICH_LEAD_FINE};
    match();
    assert_true(found[0].ring_hits == 9);
}

static void what_is_not_measured_says_so(void **state)
{
    draw_ring(0, 0, 150, 1, 0);
    assert_int_equal(match(), 1);
    assert_true(found[0].tracks == 0 && found[0].hits == 1 && found[0].momentum_gev == UNMEASURED);
    add_track(0, 0, 13, 0);
    assert_int_equal(match(), 1);
    assert_true(found[0].ring_hits == 0 && found[0].mass_gev == UNMEASURED && found[0].momentum_gev == 13);
}

/* Of an event with a track of 20 GeV/c and one of 50. */
static struct level_verdict level_verdict_of(uint32_t number, struct l0tp_trigger trigger,
                                             enum event_flaw flaw)
{
    struct judge judge;
    assert_int_equal(judge_make(&judge, &settings.menu, &settings.l0tp, settings_apparatus(&settings)), 0);
    tracks.count = 0;
    add_track(0, 0, 20, 0);
    add_track(0, 0, 50, 0);
    struct level_verdict verdict = {.candidate_count = flaw ? 0 : match()};
    memcpy(verdict.candidate, found, sizeof(found));
    judge_event(&judge, &(struct level_event){number, trigger}, flaw, &verdict);
    return verdict;
}

#define ON_MASKS(bits) ((struct l0tp_trigger){.word = L0TP_PHYSICS, .masks = (bits)})

static void lines_are_downscaled_by_event_number_and_may_name_a_mask(void **state)
{
    set("accept0", "slow: momentum_gev ..30");
    set("accept1", "none: momentum_gev 30..40");
    set("accept2", "fast: momentum_gev 40.. /7");
    set("accept7", "third: l0_mask 3, tracks 2");
    assert_int_equal(level_verdict_of(14, ON_MASKS(0), EVENT_WHOLE).lines, 0x05);
    struct level_verdict verdict = level_verdict_of(15, ON_MASKS(0x1a), EVENT_WHOLE);
    assert_true(verdict.matched == 0x85 && verdict.lines == 0x81 && verdict.candidate[0].l0_mask == 1);
}

static void what_cannot_or_should_not_be_judged_is_kept(void **state)
{
    set("accept0", "none: tracks 5");
    set("mask1", "rich");
    set("mask2", "rich /100");
    struct l0tp_trigger control = {.word = L0TP_CONTROL}, unjudged = ON_MASKS(1);
    unjudged.id[L0TP_RICH] = PRIMITIVE_ALWAYS | PRIMITIVE_UNJUDGED;
    struct level_verdict plain = level_verdict_of(1, ON_MASKS(2), EVENT_WHOLE),
                         sample = level_verdict_of(1, ON_MASKS(6), EVENT_WHOLE);
    assert_true(!level_accepts(&plain) && level_accepts(&sample) && sample.pass == PASS_SAMPLE);
    assert_int_equal(level_verdict_of(1, control, EVENT_WHOLE).pass, PASS_SAMPLE);
    assert_int_equal(level_verdict_of(1, unjudged, EVENT_WHOLE).pass, PASS_UNJUDGED);
    assert_int_equal(level_verdict_of(1, control, EVENT_INCOMPLETE).pass, PASS_INCOMPLETE);
    assert_int_equal(level_verdict_of(1, ON_MASKS(2), EVENT_TOO_LARGE).pass, PASS_TOO_LARGE);
    assert_int_equal(level_verdict_of(1, (struct l0tp_trigger){.word = L0TP_CHOKE_ON}, EVENT_INCOMPLETE).pass,
                     PASS_SPECIAL);

    set("accept1", "refined: l0_mask 2, tracks 3 | l0_mask 16, tracks 3");
    assert_int_equal(level_verdict_of(1, ON_MASKS(6), EVENT_WHOLE).pass, PASS_NONE);
    assert_int_equal(level_verdict_of(1, control, EVENT_WHOLE).pass, PASS_NONE);
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup(name, set_up)
    const struct CMUnitTest tests[] = {
        TEST(four_hits_give_a_slow_pion_its_mass_beside_a_piled_up_ring),
        TEST(tracks_count_each_other_only_if_they_are_in_time),
        TEST(delays_are_taken_off_and_masked_tubes_left_out),
        TEST(what_is_not_measured_says_so),
        TEST(lines_are_downscaled_by_event_number_and_may_name_a_mask),
        TEST(what_cannot_or_should_not_be_judged_is_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

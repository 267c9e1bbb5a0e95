/* L1 and L2 together, on the kaon beam at its full rate. */
#include "common/base/error.h"
#include "fpga-sim/settings/models.h"
#include "tests/support/support.h"
#include "tests/trigger/l1/rig.h"

#include <stdlib.h>

static struct settings settings;
static struct outcome *outcomes;

/* Half the beam is that channel, so the pile-up is heavier than the mix's. Tracks are told by their true
 * momentum, so none may decay. */
static size_t study(enum decay_channel channel, size_t particles)
{
    settings_default(&settings);
    settings.finder.backend = BACKEND_CPU;
    models_of(&settings)->kaons.decay = channel;
    models_of(&settings)->kaons.forced_share = 0.5;
    models_of(&settings)->kaons.decay_in_flight = false;
    free(outcomes);
    return rig_study(&settings, 77, particles, channel, &outcomes);
}

static int by_value(const void *left, const void *right)
{
    return (*(const float *)left > *(const float *)right) - (*(const float *)left < *(const float *)right);
}

static void the_missing_mass_of_pi_pi0_peaks_at_the_pi0(void **state)
{
    static float mass2_gev2[8000];
    size_t count = study(DECAY_PI_PI0, COUNT_OF(mass2_gev2)), found = 0;
    for (size_t i = 0; i < count; i++)
        if (rig_own_candidate(&outcomes[i]))
            mass2_gev2[found++] = rig_own_candidate(&outcomes[i])->missing_mass2_gev2;
    assert_true(count > 500 && found > 0.97 * count);
    qsort(mass2_gev2, found, sizeof(float), by_value);
    assert_near(mass2_gev2[found / 2], 0.018219, 0.001);
    assert_true(mass2_gev2[found * 84 / 100] - mass2_gev2[found * 16 / 100] < 2 * 0.004);
}

static double share_taken_for_pions(size_t count)
{
    size_t taken = 0;
    for (size_t i = 0; i < count; i++) {
        const union quantities *own = rig_own_candidate(&outcomes[i]);
        taken += own && own->mass_gev >= 0.13F && own->mass_gev <= 0.2F;
    }
    return (double)taken / count;
}

static double share_on_the_signal_line(size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        kept += outcomes[i].verdict.lines & 1;
    return (double)kept / count;
}

static void muons_are_suppressed_a_hundred_times_and_pions_kept(void **state)
{
    size_t count = study(DECAY_MU_NU, 60000);
    assert_true(count > 4000 && share_taken_for_pions(count) < 0.01);
    assert_true(share_on_the_signal_line(count) < 0.04);
    count = study(DECAY_PI_NU_NU, 8000);
    assert_true(count > 500 && share_taken_for_pions(count) > 0.91);
    assert_true(share_on_the_signal_line(count) > 0.8);
}

static void three_pions_are_three_tracks_in_time(void **state)
{
    size_t count = study(DECAY_PI_PI_PI, 4000), whole = 0;
    for (size_t i = 0; i < count; i++)
        whole += rig_own_candidate(&outcomes[i]) && rig_own_candidate(&outcomes[i])->tracks >= 3;
    assert_true(count > 300 && whole > 0.75 * count);
}

static uint8_t lines_of_an_empty_event(struct levels *levels)
{
    struct level_work work;
    assert_int_equal(levels_work_open(levels, &work, 1), 0);
    work.batch.event[0].trigger.word = L0TP_PHYSICS;
    batch_add(&work.batch.rich, 0, 0, EVENT_WHOLE);
    straw_batch_add(&work.batch.straws, 0, 0, EVENT_WHOLE);
    assert_int_equal(levels_run(levels, &work), 0);
    uint8_t lines = work.verdicts[0].lines;
    levels_work_close(levels, &work);
    return lines;
}

static void a_new_menu_replaces_the_old_unless_it_is_bad(void **state)
{
    static struct geometry geometry;
    struct levels *levels;
    settings_default(&settings);
    geometry_default(&geometry);
    assert_int_equal(levels_open(&levels, &settings, &geometry, 1), 0);
    uint8_t before = lines_of_an_empty_event(levels);
    assert_int_equal(settings_set(&settings, "accept6", "empty: tracks 0"), 0);
    assert_int_equal(levels_reload(levels, &settings), 0);
    assert_int_equal(lines_of_an_empty_event(levels) ^ before, 1 << 6);

    assert_int_equal(settings_set(&settings, "accept7", "empty: hits 0"), 0);
    assert_int_equal(levels_reload(levels, &settings), -EINVAL);
    assert_int_equal(lines_of_an_empty_event(levels) ^ before, 1 << 6);
    levels_close(levels);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_missing_mass_of_pi_pi0_peaks_at_the_pi0),
        cmocka_unit_test(muons_are_suppressed_a_hundred_times_and_pions_kept),
        cmocka_unit_test(three_pions_are_three_tracks_in_time),
        cmocka_unit_test(a_new_menu_replaces_the_old_unless_it_is_bad),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

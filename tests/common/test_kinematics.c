#include "common/base/random.h"
#include "common/settings/settings.h"
#include "fpga-sim/settings/models.h"
#include "tests/support/support.h"

static struct apparatus apparatus_with(const char *key, const char *value)
{
    static struct settings settings;
    settings_default(&settings);
    if (key)
        assert_int_equal(settings_set(&settings, key, value), 0);
    return settings_apparatus(&settings);
}

static union quantities of_ring(struct apparatus apparatus, float x_mm, float y_mm, float radius_mm)
{
    struct event_rings rings = {.count = 1, .ring = {{x_mm, y_mm, .radius_mm = radius_mm}}};
    union quantities quantities = event_quantities(&apparatus, 10, &rings);
    quantities_set_ring(&quantities, &apparatus, rings.ring);
    return quantities;
}

/* Two-body decays of the nominal kaon, boosted from its rest frame with four-vectors in 40 digits and no
 * small angles. The first two are to pi pi0. */
static void rings_give_the_kinematics_of_known_decays(void **state)
{
    static const struct {
        float x_mm, y_mm, radius_mm;
        double momentum_gev, angle_mrad, beta, missing_mass2_gev2;
    } decays[] = {
        {-111.9589F, 0.0000F, 118.0941F, 15.8789, 9.2259, 0.99996137, 0.018219},
        {-237.8623F, 101.4847F, 165.7147F, 25.2286, 7.4523, 0.99998470, 0.018219},
        {-124.8170F, -95.1777F, 175.1894F, 31.6416, 5.5918, 0.99999027, 0.040000},
        {-86.7509F, 93.7294F, 148.0786F, 19.7961, 9.1779, 0.99997515, 0.000000},
    };
    struct apparatus apparatus = apparatus_with(NULL, NULL);
    assert_near(apparatus.focal_mm, 17020, 1); /* NA62's reconstruction uses 17.02 m */
    for (size_t i = 0; i < COUNT_OF(decays); i++) {
        union quantities got = of_ring(apparatus, decays[i].x_mm, decays[i].y_mm, decays[i].radius_mm);
        assert_near(got.momentum_gev, decays[i].momentum_gev, 0.001);
        assert_near(got.angle_mrad, decays[i].angle_mrad, 0.002);
        assert_near(got.beta, decays[i].beta, 1e-7);
        assert_near(got.missing_mass2_gev2, decays[i].missing_mass2_gev2, 1e-4); /* small angles cost 4e-5 */
        assert_near(particle_radius_mm(&apparatus, PION_GEV, decays[i].momentum_gev), decays[i].radius_mm,
                    0.002);
    }
}

static void a_pion_gives_light_from_12_5_gev(void **state)
{
    struct apparatus apparatus = apparatus_with(NULL, NULL);
    assert_near(particle_radius_mm(&apparatus, PION_GEV, 12.4F), 0, 0);
    assert_true(particle_radius_mm(&apparatus, PION_GEV, 12.5F) > 0);
}

static void a_radius_at_or_past_the_limit_has_the_speed_of_light_and_the_beams_momentum(void **state)
{
    static const float radii_mm[] = {190.6F, 190.61F, 250, 1e9F};
    for (size_t i = 0; i < COUNT_OF(radii_mm); i++) {
        union quantities got = of_ring(apparatus_with(NULL, NULL), -40, 0, radii_mm[i]);
        assert_near(got.beta, 1, 0);
        assert_near(got.momentum_gev, 75, 0);
        assert_near(got.electrons, 1, 0);
        assert_true(isfinite(got.missing_mass2_gev2));
    }
}

static void a_larger_ring_is_never_slower_and_gives_back_its_mass(void **state)
{
    struct apparatus apparatus = apparatus_with(NULL, NULL);
    struct random random = {8};
    for (int i = 0; i < 10000; i++) {
        float radius_mm = random_between(&random, 0, 200), more_mm = random_between(&random, 0, 5);
        assert_true(of_ring(apparatus, 0, 0, radius_mm).momentum_gev <=
                    of_ring(apparatus, 0, 0, radius_mm + more_mm).momentum_gev);
        float momentum_gev = random_between(&random, 10, 50);
        float ring_mm = particle_radius_mm(&apparatus, MUON_GEV, momentum_gev);
        assert_near(mass_at_speed_gev(momentum_gev, radius_inverse_gamma2(&apparatus, ring_mm)), MUON_GEV,
                    1e-5);
    }
}

static void each_setting_moves_what_it_should(void **state)
{
    const float x_mm = -111.9589F, radius_mm = 118.0941F;
    union quantities usual = of_ring(apparatus_with(NULL, NULL), x_mm, 0, radius_mm);
    assert_near(of_ring(apparatus_with("axis_x_mm", "30"), x_mm + 30, 0, radius_mm).angle_mrad,
                usual.angle_mrad, 1e-4);
    assert_near(of_ring(apparatus_with("axis_y_mm", "-7"), x_mm, -7, radius_mm).angle_mrad, usual.angle_mrad,
                1e-4);
    assert_near(of_ring(apparatus_with("beam_slope_x_mrad", "0"), x_mm, 0, radius_mm).angle_mrad,
                usual.angle_mrad + 1.2, 1e-4);
    assert_near(of_ring(apparatus_with("beam_slope_y_mrad", "3"), x_mm, 0, radius_mm).angle_mrad,
                hypot(usual.angle_mrad, 3), 1e-4);
    assert_near(of_ring(apparatus_with("kick_gev", "0"), x_mm, 0, radius_mm).angle_mrad,
                1.2 - usual.slope_x_mrad, 1e-4);
    assert_near(of_ring(apparatus_with("refractive_index", "1.0002508"), x_mm, 0, radius_mm).momentum_gev,
                usual.momentum_gev / 2, 0.002);
    assert_near(of_ring(apparatus_with("beam_gev", "60"), x_mm, 0, 200).momentum_gev, 60, 0);
    assert_near(of_ring(apparatus_with("electron_share", "0.6"), x_mm, 0, radius_mm).electrons, 1, 0);
    assert_near(usual.electrons, 0, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rings_give_the_kinematics_of_known_decays),
        cmocka_unit_test(a_pion_gives_light_from_12_5_gev),
        cmocka_unit_test(a_radius_at_or_past_the_limit_has_the_speed_of_light_and_the_beams_momentum),
        cmocka_unit_test(a_larger_ring_is_never_slower_and_gives_back_its_mass),
        cmocka_unit_test(each_setting_moves_what_it_should),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

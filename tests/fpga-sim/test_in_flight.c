/* The expected values follow from the masses and from the lifetimes, 26.033 ns and 2.19698 us. */
#include "fpga-sim/kaons/detectors.h"
#include "fpga-sim/kaons/four_momentum.h"
#include "fpga-sim/kaons/in_flight.h"
#include "fpga-sim/rich/rich.h"
#include "fpga-sim/straws/response.h"
#include "tests/support/support.h"

#include <stdlib.h>

static const double light_mm_a_ns = 299.792458;

static struct settings settings;
static struct apparatus apparatus;
static struct random draws;

static int set_up(void **state)
{
    settings_default(&settings);
    apparatus = settings_apparatus(&settings);
    draws.state = 1;
    return 0;
}

/* At 25 GeV/c it is in acceptance. */
static struct decay lone(enum track_kind kind, float momentum_gev)
{
    return (struct decay){
        DECAY_PI_NU_NU, 61, 0, 150000, 1, .track = {{kind, 1, momentum_gev, .slopes = {0.0012F, 0.005F}}}};
}

static struct decay pion_decaying_at(float z_mm)
{
    struct decay decay = lone(TRACK_PION, 25);
    decay.track[0].kinks = (struct kinks){1, {{z_mm, 16, MUON_GEV, {0, 0.001F}}}};
    return decay;
}

static void the_decayed_share_follows_the_lifetimes(void **state)
{
    enum { DRAWS = 1000000 };
    const struct {
        enum track_kind kind;
        double momentum_gev, mass_gev, life_ns;
    } cases[] = {{TRACK_PION, 25, 0.13957, 26.033},
                 {TRACK_PION, 5, 0.13957, 26.033},
                 {TRACK_MUON, 3, 0.105658, 2196.98},
                 {TRACK_ELECTRON, 3, 0.000511, INFINITY}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const double way_mm[] = {30000, CALORIMETER_Z_MM - 150000};
        unsigned decayed[2] = {0};
        for (int n = 0; n < DRAWS; n++) {
            struct decay decay = lone(cases[i].kind, cases[i].momentum_gev);
            in_flight_draw(&apparatus, &draws, &decay);
            const struct kinks *kinks = &decay.track[0].kinks;
            decayed[0] += kinks->count && kinks->kink[0].z_mm < 150000 + way_mm[0];
            decayed[1] += !decay_tracks_survive(&decay);
        }
        double length_mm = cases[i].momentum_gev / cases[i].mass_gev * light_mm_a_ns * cases[i].life_ns;
        for (int way = 0; way < 2; way++) {
            double expected = -DRAWS * expm1(-way_mm[way] / length_mm);
            assert_near(decayed[way], expected, 4 * sqrt(expected));
        }
    }
}

/* Of the first daughter in its parent's frame, wherever on its way that decays; NaN if it does not. */
static double daughter_energy_gev(struct decay *decay)
{
    in_flight_draw(&apparatus, &draws, decay);
    if (!decay->track[0].kinks.count)
        return NAN;
    struct charged_particle particle = decay_particle(decay, 0);
    struct waypoint before = flight_start(&particle), after = before;
    flight_advance(&apparatus, &particle, &after, particle.kinks.kink[0].z_mm);
    particle.kinks.count = 0;
    flight_advance(&apparatus, &particle, &before, after.z_mm);
    struct four_momentum a = four_momentum_along(before.slopes, before.momentum_gev, before.mass_gev);
    struct four_momentum b = four_momentum_along(after.slopes, after.momentum_gev, after.mass_gev);
    return (a.energy * b.energy - a.x * b.x - a.y * b.y - a.z * b.z) / before.mass_gev;
}

static void a_pion_gives_a_muon_of_two_bodies(void **state)
{
    double share_sum = 0, count = 0;
    while (count < 20000) {
        struct decay decay = lone(TRACK_PION, 10);
        double energy_gev = daughter_energy_gev(&decay);
        if (isnan(energy_gev))
            continue;
        assert_near(energy_gev, 0.109778, 1e-5);
        share_sum += decay.track[0].kinks.kink[0].momentum_gev / 10;
        count++;
    }
    assert_near(share_sum / count, (1 + 0.5731) / 2, 0.003); /* even, from (m_mu / m_pi)^2 to 1 */
}

static void a_muon_gives_an_electron_of_michel_s_spectrum(void **state)
{
    double sum_gev = 0, count = 0;
    while (count < 10000) {
        struct decay decay = lone(TRACK_MUON, 2);
        double energy_gev = daughter_energy_gev(&decay);
        sum_gev += isnan(energy_gev) ? 0 : energy_gev;
        count += !isnan(energy_gev);
    }
    assert_near(sum_gev / count, 0.7 * 0.105658 / 2, 0.0005);
}

static void the_vetoes_see_the_muon_and_the_acceptance_the_pion(void **state)
{
    unsigned muons = 0;
    for (int n = 0; n < 1000; n++) {
        struct decay decay = pion_decaying_at(230000);
        detectors_respond(&apparatus, &draws, &decay);
        assert_true(decay.in_acceptance && decay.lkr_gev < 1);
        muons += decay.muv3_hits;
    }
    assert_in_range(muons, 985, 1000);

    struct decay away = pion_decaying_at(160000);
    away.track[0].kinks.kink[0].turn.y = 0.02F;
    detectors_respond(&apparatus, &draws, &away);
    assert_true(away.in_acceptance && !away.muv3_hits && !away.lkr_gev);
}

/* The mean count of hits on the pion's ring, and on the muon's. The magnet is before any of these kinks. */
static void count_light(float kink_z_mm, double hits_on[2])
{
    enum { DRAWS = 2000 };
    static struct geometry geometry;
    geometry_default(&geometry);
    struct rich_model *rich = rich_open(&geometry, &settings.finder, 1);
    struct rich_truth truth = {.decay = pion_decaying_at(kink_z_mm)};
    truth.decay.track[0].kinks.kink[0].momentum_gev = 12; /* so that the rings lie well apart */
    const double x_mm = 17020 * (0.0012 - 0.27 / 25), y_mm[] = {17020 * 0.005, 17020 * 0.006};
    const double radius_mm[] = {165.2, 117.8};
    hits_on[0] = hits_on[1] = 0;
    for (int n = 0; n < DRAWS; n++) {
        struct hit hits[SMALL_HITS_MAX];
        for (unsigned i = rich_decay(rich, &apparatus, 0, hits, &truth); i--;) {
            const struct tube *tube = &geometry.tube[hits[i].channel];
            double off_mm[2];
            for (int ring = 0; ring < 2; ring++)
                off_mm[ring] = fabs(hypot(tube->x_mm - x_mm, tube->y_mm - y_mm[ring]) - radius_mm[ring]);
            assert_true(fmin(off_mm[0], off_mm[1]) < 25);
            hits_on[off_mm[1] < off_mm[0]] += 1.0 / DRAWS;
        }
    }
    rich_close(rich);
}

static void the_rich_shares_the_gas_between_pion_and_muon(void **state)
{
    double before[2], within[2], after[2];
    count_light(210000, before);
    count_light(219600 + 0.25F * 17273, within);
    count_light(240000, after);
    assert_true(before[0] < 0.05 && before[1] > 3 && after[0] > 6 && after[1] < 0.1);
    assert_near(within[0] / after[0], 0.25, 0.03);
    assert_near(within[1] / before[1], 0.75, 0.05);
}

/* The mean of the wires that fire in that view, without scattering or noise. */
static double wire_mm(struct decay decay, int view)
{
    settings.straws.straw_noise_hz = 0;
    settings.straws.chamber_radiation_lengths = 1e-9;
    struct straw_model model = straw_model_of(&settings);
    struct charged_particle particle = decay_particle(&decay, 0);
    struct straw_hit hits[STRAW_HITS_MAX];
    double sum_mm = 0, count = 0;
    for (unsigned i = straw_response(&model, &draws, &particle, 1, 0, hits); i--;)
        if (hits[i].channel / VIEW_CHANNELS == view) {
            sum_mm += straw_wire_mm(&straw_views[view], hits[i].channel % VIEW_CHANNELS);
            count++;
        }
    return sum_mm / count;
}

static void the_straws_follow_the_kink(void **state)
{
    enum { FIRST_Y = 3, LAST_X = 14, LAST_Y = 15 };
    struct decay pion = lone(TRACK_PION, 25), kinked = pion_decaying_at(190000);
    assert_near(wire_mm(kinked, FIRST_Y), wire_mm(pion, FIRST_Y), 5);
    assert_near(wire_mm(kinked, LAST_Y) - wire_mm(pion, LAST_Y), 0.001 * (219058 - 190000), 5);
    assert_near(wire_mm(kinked, LAST_X) - wire_mm(pion, LAST_X),
                -0.27 * (1 / 16.0 - 1 / 25.0) * (219001 - 196995), 5);
}

static long decays_in_truth(const char *flags)
{
    return strtol(run_ok("warptrig gen -o k.pcap --truth - --decay pipipi --events 2000 %s | "
                         "awk -F, 'NR > 1 && $15 != \"\" && $15 >= $8 && $15 < 241.1' | wc -l",
                         flags)
                      .out,
                  NULL, 10);
}

static void the_truth_file_tells_where_a_track_decays(void **state)
{
    assert_in_range(decays_in_truth(""), 300, 700);
    assert_int_equal(decays_in_truth("--set decay_in_flight=no"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(the_decayed_share_follows_the_lifetimes, set_up),
        cmocka_unit_test_setup(a_pion_gives_a_muon_of_two_bodies, set_up),
        cmocka_unit_test_setup(a_muon_gives_an_electron_of_michel_s_spectrum, set_up),
        cmocka_unit_test_setup(the_vetoes_see_the_muon_and_the_acceptance_the_pion, set_up),
        cmocka_unit_test_setup(the_rich_shares_the_gas_between_pion_and_muon, set_up),
        cmocka_unit_test_setup(the_straws_follow_the_kink, set_up),
        cmocka_unit_test(the_truth_file_tells_where_a_track_decays),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The expected values follow from the masses, or were integrated numerically from the matrix elements in
 * their covariant form. */
#include "fpga-sim/kaons/detectors.h"
#include "fpga-sim/rich/beam.h"
#include "fpga-sim/settings/models.h"
#include "fpga-sim/straws/response.h"
#include "tests/support/support.h"

#include <stdlib.h>

enum { DRAWS = 40000 };

static const double kaon_gev = 0.493677, track_gev[] = {0.000511, 0.1056584, 0.1395704};

static struct settings settings;
static struct kaon_model model;
static struct random draws;

struct vector {
    double energy, x, y, z;
};

static struct vector vector_of(double mass_gev, double momentum_gev, struct slopes slopes)
{
    double x = slopes.x, y = slopes.y, z = momentum_gev / sqrt(1 + x * x + y * y);
    return (struct vector){hypot(mass_gev, momentum_gev), x * z, y * z, z};
}

static struct vector track_vector(const struct decay_track *track)
{
    return vector_of(track_gev[track->kind], track->momentum_gev, track->slopes);
}

static struct vector sum_of(struct vector a, struct vector b)
{
    return (struct vector){a.energy + b.energy, a.x + b.x, a.y + b.y, a.z + b.z};
}

static double dot(struct vector a, struct vector b)
{
    return a.energy * b.energy - a.x * b.x - a.y * b.y - a.z * b.z;
}

static struct vector visible(const struct decay *decay)
{
    struct vector sum = {0};
    for (unsigned i = 0; i < decay->track_count; i++)
        sum = sum_of(sum, track_vector(&decay->track[i]));
    for (unsigned i = 0; i < decay->photon_count; i++)
        sum = sum_of(sum, vector_of(0, decay->photon[i].energy_gev, decay->photon[i].slopes));
    return sum;
}

static struct vector nominal_kaon(void)
{
    return vector_of(kaon_gev, 75, (struct slopes){0.0012F, 0});
}

static void choose(const char *channel, bool is_nominal)
{
    settings_default(&settings);
    assert_int_equal(settings_set(&settings, "decay", channel), 0);
    if (is_nominal)
        models_of(&settings)->kaons.beam_spread = models_of(&settings)->kaons.beam_divergence_mrad = 0;
    model = kaon_model_of(&settings);
    draws.state = 1;
}

static struct decay draw(void)
{
    struct decay decay;
    kaon_draw(&model, &draws, &decay);
    return decay;
}

/* In the frame of the nominal kaon. */
static double first_track_energy_gev(void)
{
    struct decay decay = draw();
    return dot(track_vector(decay.track), nominal_kaon()) / kaon_gev;
}

static void two_bodies_have_their_momentum_and_no_favoured_direction(void **state)
{
    const struct {
        const char *channel;
        double mass_gev, momentum_gev, least_gev, most_gev;
    } cases[] = {{"munu", 0.1056584, 0.23553, 3.435, 75.0}, {"pipi0", 0.1395704, 0.20514, 6.528, 68.86}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        choose(cases[i].channel, true);
        unsigned quarters[4] = {0}, upward = 0;
        for (int n = 0; n < DRAWS; n++) {
            struct decay decay = draw();
            assert_near(dot(track_vector(decay.track), nominal_kaon()) / kaon_gev,
                        hypot(cases[i].mass_gev, cases[i].momentum_gev), 2e-5);
            double share =
                (decay.track[0].momentum_gev - cases[i].least_gev) / (cases[i].most_gev - cases[i].least_gev);
            assert_near(share, 0.5, 0.5002);
            quarters[MIN((int)(4 * share), 3)]++;
            upward += decay.track[0].slopes.y > 0;
        }
        for (int quarter = 0; quarter < 4; quarter++)
            assert_near(quarters[quarter], DRAWS / 4.0, 350);
        assert_near(upward, DRAWS / 2.0, 400);
    }
}

static void four_momentum_and_charge_are_conserved(void **state)
{
    const struct {
        const char *channel;
        unsigned tracks, photons, neutrinos;
    } cases[] = {{"pipi0", 1, 2, 0}, {"pipipi", 3, 0, 0}, {"pipi0pi0", 1, 4, 0},
                 {"munu", 1, 0, 1},  {"pi0enu", 1, 2, 1}, {"pi0munu", 1, 2, 1}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        choose(cases[i].channel, true);
        for (int n = 0; n < 1000; n++) {
            struct decay decay = draw();
            assert_int_equal(decay.track_count, cases[i].tracks);
            assert_int_equal(decay.photon_count, cases[i].photons);
            assert_int_equal(decay.track[0].charge + decay.track[1].charge + decay.track[2].charge, 1);
            struct vector seen = visible(&decay), kaon = nominal_kaon();
            struct vector missing = {kaon.energy - seen.energy, kaon.x - seen.x, kaon.y - seen.y,
                                     kaon.z - seen.z};
            assert_near(dot(missing, missing), 0, 1e-5);
            if (!cases[i].neutrinos)
                assert_near(fabs(missing.energy) + fabs(missing.x) + fabs(missing.y) + fabs(missing.z), 0,
                            1e-4);
        }
    }
}

/* Phase space alone gives 217.3, 139.4, 178.4, 164.6 and 167.3 MeV. */
static void three_bodies_follow_their_matrix_elements(void **state)
{
    const struct {
        const char *channel;
        double mean_gev, tolerance_gev;
    } cases[] = {{"pinunu", 0.23124, 7e-4},
                 {"pi0enu", 0.13227, 1e-3},
                 {"pi0munu", 0.16684, 7e-4},
                 {"pipipi", 0.16611, 3e-4},
                 {"pipi0pi0", 0.16137, 3e-4}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        choose(cases[i].channel, true);
        double sum_gev = 0;
        for (int n = 0; n < DRAWS; n++)
            sum_gev += first_track_energy_gev();
        assert_near(sum_gev / DRAWS, cases[i].mean_gev, cases[i].tolerance_gev);
    }
}

static void the_beam_has_its_spread_divergence_and_lifetime(void **state)
{
    choose("pipipi", false);
    double momentum2 = 0, slope_x2 = 0, slope_y2 = 0, z_m = 0;
    for (int n = 0; n < DRAWS; n++) {
        struct decay decay = draw();
        struct vector kaon = visible(&decay);
        momentum2 += pow(kaon.z - 75, 2) / DRAWS;
        slope_x2 += pow(kaon.x / kaon.z - 0.0012, 2) / DRAWS;
        slope_y2 += pow(kaon.y / kaon.z, 2) / DRAWS;
        z_m += decay.z_mm / 1000.0 / DRAWS;
        assert_near(decay.z_mm, 142500, 37500);
    }
    assert_near(sqrt(momentum2), 0.75, 0.015);
    assert_near(sqrt(slope_x2), 1e-4, 2e-6);
    assert_near(sqrt(slope_y2), 1e-4, 2e-6);
    assert_near(z_m, 141.67, 0.4); /* a decay length of 563.8 m; without one, 142.5 */
}

static void the_mix_has_the_branching_ratios(void **state)
{
    const double percent[DECAY_CHANNELS] = {0, 0, 63.56, 20.67, 5.58, 1.76, 5.07, 3.35};
    choose("pinunu", false);
    model.settings.forced_share = 0.1;
    unsigned count[DECAY_CHANNELS] = {0};
    for (int n = 0; n < DRAWS; n++)
        count[draw().channel]++;
    for (enum decay_channel channel = DECAY_NONE; channel < DECAY_CHANNELS; channel++) {
        double share = channel == DECAY_PI_NU_NU ? 0.1
                       : channel == DECAY_HALO   ? 0.9 * 0.3
                                                 : 0.9 * 0.7 * percent[channel] / 100;
        assert_near(count[channel], share * DRAWS, 4 * sqrt(share * DRAWS));
    }
}

static const struct decay_track in_pipe = {TRACK_MUON, 1, 75, {0.0012F, 0}, .reach = 0};

static struct decay respond(struct decay_track track, struct decay_photon photon)
{
    struct decay decay = {DECAY_HALO,    61, 0, 150000, 1, photon.energy_gev > 0, {track}, {photon},
                          .muv3_hits = 0};
    detectors_respond(&model.apparatus, &draws, &decay);
    return decay;
}

static void the_muon_veto_has_a_hole_and_edges(void **state)
{
    choose("mix", true);
    const struct {
        struct decay_track track;
        unsigned reach;
    } cases[] = {
        {in_pipe, 0},
        {{TRACK_MUON, 1, 25, {0.0012F, 0.005F}, .reach = 0}, REACHES_ALL},
        {{TRACK_MUON, 1, 75, {0.0012F, 0.0132F}, .reach = 0},
         REACHES_STRAWS | REACHES_MUV3}, /* 1.28 m up at MUV3 */
        {{TRACK_MUON, 1, 75, {0.0012F, 0.015F}, .reach = 0}, 0},
        {{TRACK_MUON, 1, 75, {0.0012F, 0.001F}, .reach = 0}, 0},             /* 97 mm up at MUV3 */
        {{TRACK_MUON, 1, 75, {0.0012F, 0.0012F}, .reach = 0}, REACHES_MUV3}, /* 116 mm */
        {{TRACK_MUON, 1, 25, {-0.007F, 0}, .reach = 0}, REACHES_ALL},
        {{TRACK_MUON, 1, 10, {-0.007F, 0}, .reach = 0}, 0},            /* the magnet sweeps it out, */
        {{TRACK_MUON, -1, 10, {-0.007F, 0}, .reach = 0}, REACHES_ALL}, /* and this one in */
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        unsigned seen = 0;
        for (int n = 0; n < 2000; n++) {
            struct decay decay = respond(cases[i].track, (struct decay_photon){0});
            assert_int_equal(decay.track[0].reach, cases[i].reach);
            assert_int_equal(decay.in_acceptance, cases[i].track.momentum_gev == 25);
            seen += decay.muv3_hits;
        }
        assert_near(seen, cases[i].reach & REACHES_MUV3 ? 1990 : 0, cases[i].reach & REACHES_MUV3 ? 9 : 0);
    }
}

/* The photon flies 91.093 m, over which the pipe moves by -49.4 mm in x. */
static void the_calorimeter_is_an_octagon_with_a_hole(void **state)
{
    choose("mix", true);
    const struct {
        float x_mm, y_mm, seen_gev;
    } cases[] = {{0, 140, 0},     {0, 160, 40},   {0, 1120, 40}, {0, 1140, 0},
                 {450, 1110, 40}, {790, 790, 40}, {810, 810, 0}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct decay_photon photon = {40, {(cases[i].x_mm - 49.4F) / 91093, cases[i].y_mm / 91093}};
        assert_near(respond(in_pipe, photon).lkr_gev, cases[i].seen_gev, cases[i].seen_gev / 5);
    }
}

static void isolated_particles_keep_their_distance(void **state)
{
    static struct geometry geometry;
    geometry_default(&geometry);
    choose("mix", false);
    struct beam beam;
    beam_open(&beam, &(struct beam_config){&geometry, &settings.finder, .events = 1000, .rate_hz = 1e6,
                                           .kaons = &model, .isolated = true});
    struct particle particle;
    unsigned count = 0;
    for (double last_ns = -INFINITY; beam_next(&beam, &particle);
         last_ns = particle.time_fine * FINE_NS, count++)
        assert_true(particle.time_fine * FINE_NS - last_ns > STRAW_MEMORY_NS);
    assert_int_equal(count, 1000);
    beam_close(&beam);
}

/* The truth's rings must follow from its tracks, and the finder must find them in the hits. */
static void check_rings(const char *flags)
{
    run_ok("warptrig gen -o kaons.pcap --truth truth.csv --beam kaons --events 5000 %s", flags);
    json_t *result =
        parse_json(run_ok("warptrig rings kaons.pcap --truth truth.csv --backend cpu --json %s", flags).out);
    assert_true(json_at(result, "rings") > 3000);
    assert_true(json_at(result, "quality.efficiency") > 0.97);
    assert_true(json_at(result, "quality.centre_rms_mm") < 3);

    char *rows = run_ok("awk -F, '$6 == \"pipipi\" && $7 && $4 && $15 == \"\" { print $2, $3, $4, $11, $12, "
                        "$13, $14 }' truth.csv")
                     .out;
    unsigned count = 0;
    for (; *rows; rows++, count++) {
        enum { X, Y, RADIUS, CHARGE, MOMENTUM, SLOPE_X, SLOPE_Y, COLUMNS };
        double row[COLUMNS];
        for (int i = 0; i < COLUMNS; i++)
            row[i] = strtod(rows, &rows);
        assert_near(row[X], 17.02 * (row[SLOPE_X] - row[CHARGE] * 270 / row[MOMENTUM]), 0.2);
        assert_near(row[Y], 17.02 * row[SLOPE_Y], 0.1);
        assert_near(row[RADIUS], 17020 * tan(acos(hypot(1, 0.13957 / row[MOMENTUM]) / 1.0000627)), 0.2);
    }
    assert_true(count > 80);
}

static void rings_follow_the_tracks(void **state)
{
    check_rings("");
    assert_contains(read_file("truth.csv", NULL),
                    "event,x_mm,y_mm,radius_mm,hits,decay,in_acceptance,vertex_z_m,"
                    "track,particle,charge,momentum_gev,slope_x_mrad,slope_y_mrad,decay_z_m\n");
}

static void rings_follow_the_tracks_on_the_real_map(void **state)
{
    check_rings(text("--geometry %s", data_file("rich/channels.csv")));
}

static void a_forced_decay_brings_the_kaon_beam(void **state)
{
    assert_string_equal(
        run_ok("warptrig gen -o kaons.pcap --truth - --decay pi0enu --events 500 | cut -d, -f6,10 | uniq")
            .out,
        "decay,particle\npi0enu,electron\n");
    write_text("hits.csv", "event,channel\n0,1\n");
    struct process refused = run("warptrig gen -o given.pcap --from hits.csv --beam kaons");
    assert_int_equal(refused.status, 2);
    assert_contains(refused.err, "there can be no kaon beam");
}

/* The figures of docs/performance.md rest on it. */
static void a_seed_keeps_its_mix_of_rings(void **state)
{
    assert_string_equal(run_ok("warptrig gen -o rings.pcap --truth - --events 2000 | cksum").out,
                        "1511534478 104733\n");
}

static void particles_do_not_depend_on_the_threads(void **state)
{
    static struct geometry geometry;
    geometry_default(&geometry);
    struct kaon_model kaons = kaon_model_of(&settings);
    struct beam_config configs[] = {
        {&geometry, &settings.finder, RICH_TYPICAL, 3, 5000, .rate_hz = 1e6},
        {&geometry, &settings.finder, RICH_TYPICAL, 3, 5000, .rate_hz = 1e6, .kaons = &kaons},
        {&geometry, &settings.finder, RICH_TYPICAL, 3, 150, .rate_hz = 1e6, .crowd = {12, 20, false}},
    };
    for (struct beam_config *config = configs; config < configs + COUNT_OF(configs); config++) {
        struct beam alone, shared;
        beam_open(&alone, config);
        config->threads = 4;
        beam_open(&shared, config);
        uint64_t hits = 0;
        for (struct particle one, other; beam_next(&alone, &one); hits += one.hit_count) {
            assert_int_equal(beam_next(&shared, &other), 1);
            assert_int_equal(one.time_fine, other.time_fine);
            assert_int_equal(one.hit_count, other.hit_count);
            assert_memory_equal(particle_hits(&one), particle_hits(&other),
                                one.hit_count * sizeof(struct hit));
        }
        assert_true(hits > config->events);
        beam_close(&alone);
        beam_close(&shared);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_bodies_have_their_momentum_and_no_favoured_direction),
        cmocka_unit_test(four_momentum_and_charge_are_conserved),
        cmocka_unit_test(three_bodies_follow_their_matrix_elements),
        cmocka_unit_test(the_beam_has_its_spread_divergence_and_lifetime),
        cmocka_unit_test(the_mix_has_the_branching_ratios),
        cmocka_unit_test(the_muon_veto_has_a_hole_and_edges),
        cmocka_unit_test(the_calorimeter_is_an_octagon_with_a_hole),
        cmocka_unit_test(isolated_particles_keep_their_distance),
        cmocka_unit_test(rings_follow_the_tracks),
        cmocka_unit_test(rings_follow_the_tracks_on_the_real_map),
        cmocka_unit_test(a_forced_decay_brings_the_kaon_beam),
        cmocka_unit_test(a_seed_keeps_its_mix_of_rings),
        cmocka_unit_test(particles_do_not_depend_on_the_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

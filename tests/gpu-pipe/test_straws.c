/* The spectrometer's geometry, and the model of its response. */
#include "fpga-sim/settings/models.h"
#include "fpga-sim/straws/response.h"
#include "tests/support/support.h"

static struct settings settings;
static struct straw_hit hits[STRAW_HITS_MAX];

/* A model without chance in it. */
static struct straw_model ideal_model(void)
{
    settings_default(&settings);
    settings.straws =
        (struct straw_settings){.straw_efficiency = 1, .straw_dead_ns = 50, .straw_first_slot = 4};
    return straw_model_of(&settings);
}

/* So stiff that it stays at that x and y. */
static struct charged_particle straight(float x_mm, float y_mm, float time_ns)
{
    return (struct charged_particle){1, 1e7F, MUON_GEV, x_mm, y_mm, 150000, {0, 0}, .time_ns = time_ns};
}

static unsigned hits_in(int channel, unsigned count, double *first_ns)
{
    unsigned found = 0;
    for (unsigned i = 0; i < count; i++)
        if (hits[i].channel == channel && !found++)
            *first_ns = hits[i].time_fine * FINE_NS;
    return found;
}

static void wires_lie_where_na62_has_them(void **state)
{
    static const double view_z_mm[] = {-173.5, -116.5, 116.5, 173.5}, plane_z_mm[] = {-18.5, -7.5, 7.5, 18.5};
    static const double chamber_z_mm[] = {183508, 194066, 204459, 218885};
    static const double first_mm[CHAMBER_VIEWS][VIEW_PLANES] = {{-1058.2, -1067.0, -1071.4, -1062.6},
                                                                {-1062.6, -1071.4, -1067.0, -1058.2},
                                                                {-1058.2, -1067.0, -1071.4, -1062.6},
                                                                {-1080.2, -1089.0, -1084.6, -1075.8}};
    for (int index = 0; index < STRAW_VIEWS; index++) {
        const struct straw_view *view = &straw_views[index];
        assert_near(view->z_mm, chamber_z_mm[index / 4] + view_z_mm[index % 4], 0.01);
        int missing = 0;
        for (int cell = 0; cell < VIEW_CELLS; cell++) {
            int plane = 0, straw = cell / VIEW_PLANES;
            while (plane < VIEW_PLANES - 1 && view->plane_z_mm[cell % VIEW_PLANES] != plane_z_mm[plane])
                plane++;
            assert_near(straw_wire_mm(view, cell), first_mm[index % 4][plane] + 17.6 * straw, 0.001);
            missing += !straw_exists(view, cell);
        }
        assert_in_range(missing, 28, 30);
    }
}

/* By hand: px = -0.27 and pz = sqrt(100 - 0.27^2) behind the magnet, which lies 21890 mm before the last
 * chamber. */
static void the_magnet_kicks_by_the_charge(void **state)
{
    struct straw_model model = ideal_model();
    for (int charge = -1; charge <= 1; charge += 2) {
        struct charged_particle pion = {charge, 10, PION_GEV, 300, 200, 150000, {0, 0}, .time_ns = 0};
        struct track flight = flight_of(&model.apparatus, &pion);
        assert_near(track_position(&flight, 194066).x_mm, 300, 1e-3);
        assert_near(track_position(&flight, 218885).x_mm, 300 - charge * 591.2456, 0.01);
        assert_true(flight_in_acceptance(&flight));
    }
}

static void holes_edges_and_slow_particles_are_outside(void **state)
{
    struct straw_model model = ideal_model();
    struct charged_particle outside[] = {straight(0, 20, 0),
                                         straight(185, 0, 0),
                                         straight(720, 720, 0),
                                         {1, 0.1F, ELECTRON_GEV, 0, 300, 150000, {0, 0}, .time_ns = 0}};
    for (size_t i = 0; i < COUNT_OF(outside); i++) {
        struct track flight = flight_of(&model.apparatus, &outside[i]);
        assert_false(flight_in_acceptance(&flight));
    }
}

/* In the first x view, cell 300 has its wire at 248.6 mm and cell 301 at 253.0. At 2 mm the drift takes 39.4
 * ns, and at 2.4 mm 50.98 ns. */
static void drift_times_follow_the_distance(void **state)
{
    struct straw_model model = ideal_model();
    struct charged_particle muon = straight(250.6F, 0, 5);
    unsigned count = straw_response(&model, &(struct random){1}, &muon, 1, 1003, hits);
    double near_ns = NAN, far_ns = NAN, half_step_ns = 4 * FINE_NS;
    assert_int_equal(hits_in(2 * VIEW_CHANNELS + 300, count, &near_ns), 1);
    assert_int_equal(hits_in(2 * VIEW_CHANNELS + 301, count, &far_ns), 1);
    assert_near(near_ns + half_step_ns, 44.4, half_step_ns);
    assert_near(far_ns + half_step_ns, 55.98, half_step_ns);
    for (unsigned i = 0; i < count; i++) {
        assert_int_equal((1003 + hits[i].time_fine) % STRAW_STEP_FINE, 0);
        assert_int_not_equal(hits[i].channel / VIEW_CHANNELS % CHAMBER_VIEWS, 3); /* y = 0 is in the gap */
    }
}

static void an_earlier_particle_blinds_a_straw(void **state)
{
    struct straw_model model = ideal_model();
    for (int late = 0; late < 2; late++) {
        struct charged_particle muons[] = {straight(250.6F, 0, -60), straight(250.6F, 0, late ? 110 : 90)};
        unsigned count = straw_response(&model, &(struct random){1}, muons, 2, 0, hits);
        double first_ns = NAN;
        assert_int_equal(hits_in(2 * VIEW_CHANNELS + 300, count, &first_ns), 1 + late);
        assert_near(first_ns, -20.6, 0.8);
    }
}

static double mean_hits(const struct straw_model *model, size_t particles)
{
    enum { EVENTS = 1000 };
    struct random random = {2};
    double sum = 0;
    for (int event = 0; event < EVENTS; event++) {
        struct charged_particle muon =
            straight(random_between(&random, 600, 700), random_between(&random, 200, 300), 0);
        sum += straw_response(model, &random, &muon, particles, 0, hits);
    }
    return sum / EVENTS;
}

/* 64 planes are 9.75 / 17.6 straw, and the boards are read for 399 ns. */
static void hits_come_at_the_stated_rates(void **state)
{
    struct straw_model model = ideal_model();
    model.settings.straw_efficiency = 0.5;
    assert_near(mean_hits(&model, 1), 0.5 * 64 * 9.75 / 17.6, 0.4);
    model.settings.straw_noise_hz = 1e4;
    assert_near(mean_hits(&model, 0), 1e4 * STRAW_VIEWS * (VIEW_CELLS - 29) * 399.2e-9, 0.7);
}

static void too_many_hits_are_flagged(void **state)
{
    struct straw_model model = ideal_model();
    struct random random = {1};
    struct charged_particle muons[200];
    for (size_t i = 0; i < COUNT_OF(muons); i++)
        muons[i] = straight(random_between(&random, -900, 900), random_between(&random, -900, 900), 0);
    struct event_batch batch =
        batch_in(test_malloc(batch_bytes(2, 2UL * STRAW_HITS_MAX)), 2, 2UL * STRAW_HITS_MAX);
    for (size_t event = 0; event < 2; event++) {
        unsigned count =
            straw_response(&model, &random, muons, event ? 200 : 60, 0, straw_batch_hits(&batch, event));
        straw_batch_add(&batch, 0, count, EVENT_WHOLE);
        assert_int_equal(batch.flaw[event], EVENT_TOO_LARGE);
    }
    test_free(batch.hits);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wires_lie_where_na62_has_them),
        cmocka_unit_test(the_magnet_kicks_by_the_charge),
        cmocka_unit_test(holes_edges_and_slow_particles_are_outside),
        cmocka_unit_test(drift_times_follow_the_distance),
        cmocka_unit_test(an_earlier_particle_blinds_a_straw),
        cmocka_unit_test(hits_come_at_the_stated_rates),
        cmocka_unit_test(too_many_hits_are_flagged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

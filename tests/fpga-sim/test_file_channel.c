#include "common/base/error.h"
#include "fpga-sim/kaons/kaons.h"
#include "tests/support/support.h"

#define HEAD "event,pdg_id,px_gev,py_gev,pz_gev,energy_gev\n"
#define PI_PLUS_ROW "0,211,0,0,0.20514,0.24812\n"
#define PI_ZERO_ROW "0,111,0,0,-0.20514,0.24556\n"

#define START "HepMC::Version 3.01.02\nHepMC::Asciiv3-START_EVENT_LISTING\n"
#define END "HepMC::Asciiv3-END_EVENT_LISTING\n\n"
#define KAON_LINE "P 1 0 321 0 0 0 0.493677 0.493677 2\n"
#define PI_PLUS_LINE "P 2 1 211 0 0 0.20514 0.24812 0.13957 1\n"
#define PI_ZERO_LINE(status) "P 3 1 111 0 0 -0.20514 0.24556 0.13498 " status "\n"
#define EVENT "E 0 1 3\nU GEV MM\n" KAON_LINE PI_PLUS_LINE PI_ZERO_LINE("1")

/* The pi0 decays 0.5 of the length's unit from the kaon. */
#define WITH_PHOTONS(length)                                                                              \
    START "E 0 2 5\nU GEV " length "\n" KAON_LINE PI_PLUS_LINE PI_ZERO_LINE(                              \
        "2") "V -2 0 [3] @ 0 0 -0.5 0.6\nP 4 -2 22 0.06749 0 -0.10257 0.12278 0 1\nP 5 -2 22 -0.06749 0 " \
             "-0.10257 0.12278 0 1\n" END

static struct file_channel channel;

static int load(const char *content)
{
    file_channel_free(&channel);
    write_text("decays", content);
    return file_channel_load(&channel, "decays");
}

/* It must hold K+ -> pi+ and something of a pi0's mass. */
static void check_pion(void)
{
    struct products products;
    file_channel_draw(&channel, &(struct random){1}, &products);
    assert_int_equal(products.product[0], PI_PLUS);
    assert_near(momentum_of(products.momentum[0]), 0.20514, 2e-4);
}

static void every_form_gives_the_same_decay(void **state)
{
    const char *const forms[] = {
        HEAD PI_PLUS_ROW PI_ZERO_ROW,
        HEAD "0,321,0,0,0,0.493677\n" PI_PLUS_ROW,
        HEAD "7,211,0.20514,0,37.6947,37.6955\n7,111,-0.20514,0,37.3058,37.3066\n", /* at 75 GeV/c */
        HEAD
        "0,321,0,0,75,75.002\n0,211,0.205,0,37.695,37.696\n0,35,-0.205,0,37.306,37.307\n", /* in whole MeV */
        "\xef\xbb\xbf"
        "Event;PDG ID;px (GeV);py (GeV);pz (GeV);Energy (GeV)\r\n0;211;0;0;0,20514;0,24812\r\n"
        "0;111;0;0;-0,20514;0,24556\r\n\r\n",
        START EVENT END,
        START "W nominal\\|other\nT tool\\|1\\|text\n" EVENT "A 0 note 3\n" END START "W nominal\n" EVENT,
        WITH_PHOTONS("MM"),
        START
        "E 0 1 4\n" KAON_LINE PI_PLUS_LINE PI_ZERO_LINE("1") "P 4 1 211 0 0 0.2 0.25 0.14 3\n", /* history */
        "\xef\xbb\xbf\r\nHepMC::Asciiv3-START_EVENT_LISTING\r\nE 3 1 3 @ 1 2 3 0\r\nU MEV CM\r\nW 2e-3 5\r\n"
        "P 1 0 321 0 0 75000 75001.6 493.677 4\r\nV -1 0 [1] @ 0 0 12000 12000\r\n"
        "P 2 -1 211 205.14 0 37694.7 37695.5 139.57 1\r\nP 3 -1 111 -205.14 0 37305.8 37306.6 134.98 1\r\n",
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        if (load(forms[i]))
            fail_msg("form %zu: %s", i, error_message());
        check_pion();
    }
    write_text("decays", START EVENT END);
    run_ok("iconv -f UTF-8 -t UTF-16 decays | gzip > decays.gz");
    file_channel_free(&channel);
    assert_int_equal(file_channel_load(&channel, "decays.gz"), 0);
    check_pion();
}

static void an_unknown_particle_is_unseen_and_named(void **state)
{
    assert_int_equal(load(HEAD PI_PLUS_ROW "0,4900022,0,0,-0.20514,0.24556\n"
                                           "1,-13,0.23553,0,0,0.25814\n1,14,-0.23553,0,0,0.23553\n"),
                     0);
    assert_int_equal(channel.count, 2);
    assert_int_equal(channel.product_count, 2);
    assert_int_equal(channel.unseen_count, 1);
    assert_int_equal(channel.unseen[0], 4900022);
}

static void decays_are_drawn_by_weight_and_fly_with_the_beam(void **state)
{
    assert_int_equal(load("event,pdg_id,px_gev,py_gev,pz_gev,energy_gev,weight\n"
                          "0,211,0,0.20514,0,0.24812,3\n0,111,0,-0.20514,0,0.24556,\n"
                          "1,-13,0.23553,0,0,0.25814,1\n1,14,-0.23553,0,0,0.23553,1\n"
                          "2,-11,0.24684,0,0,0.24684,0\n2,12,-0.24684,0,0,0.24684,0\n"),
                     0);
    static struct settings settings;
    settings_default(&settings);
    struct kaon_model model = kaon_model_of(&settings);
    model.settings.decay = DECAY_FILE;
    model.settings.beam_spread = 0;
    model.file = &channel;
    struct random random = {1};
    unsigned count[3] = {0}, fast_pions = 0;
    for (int n = 0; n < 8000; n++) {
        struct decay decay;
        kaon_draw(&model, &random, &decay);
        count[decay.track[0].kind]++;
        if (decay.track[0].kind != TRACK_PION)
            continue;
        assert_near(hypot(decay.track[0].momentum_gev, 0.13957) + decay.photon[0].energy_gev +
                        decay.photon[1].energy_gev,
                    75.0016, 0.01);
        fast_pions += decay.track[0].momentum_gev > 68.86 - (68.86 - 6.528) / 4;
    }
    assert_int_equal(count[TRACK_ELECTRON], 0);
    assert_near(count[TRACK_MUON], 2000, 160);
    assert_near(fast_pions, 1500, 140); /* whatever their direction in the file */
}

static void mistakes_are_named_with_their_line(void **state)
{
    const char *const cases[][2] = {
        {"", "decays: no header row such as event,pdg_id,px_gev"},
        {"<LesHouchesEvents version=\"3.0\">\n", "or text that begins with HepMC::"},
        {"event,pdg,px,py,pz,E\n", "no column pdg_id (decays are a CSV of event, pdg_id, px_gev,"},
        {"event,pdg_id,px_gev,py_gev,pz_gev,energy_gev,EventWeight\n",
         "decays:1: a column seems to hold weights"},
        {HEAD, "holds no decays"},
        {START END, "holds no decays"},
        {HEAD PI_PLUS_ROW, "decays:2: the particles make a mass of 0.1396 GeV"},
        {HEAD "0,211,0,0,205.14,248.12\n0,111,0,0,-205.14,245.56\n", "their unit"},
        {HEAD "0,321,0,0,0,0.493677\n0,211,0,0,30,30\n", "more energy than the kaon gives"},
        {HEAD "0,13,0.23553,0,0,0.25814\n0,14,-0.23553,0,0,0.23553\n", "add up to -1"},
        {HEAD "0,211.5,0,0,0,1\n", "decays:2: pdg_id '211.5' is not a whole number"},
        {HEAD "1,211,0,0,0.20514,0.24812\n" PI_ZERO_ROW, "sort the rows by event"},
        {HEAD PI_PLUS_ROW PI_ZERO_ROW PI_ZERO_ROW PI_ZERO_ROW PI_ZERO_ROW PI_ZERO_ROW, "10 photons"},
        {"\nHepMC::Version 2.06.09\nHepMC::IO_GenEvent-START_EVENT_LISTING\n", "decays:3: this is HepMC2's"},
        {START EVENT "E 1 1 3\n" KAON_LINE, "decays:8: the event has 1 of its 3 particles"},
        {START "E 1 1 3\nP 1 0 321 0 0", "decays:4: the line ends before its pz"},
        {START "E 1 1 3\nP 1 0 321 0 nan 0 1 1 2\n", "py 'nan' is not a number"},
        {START "E 1 1 3\n" PI_PLUS_LINE, "particle 2 follows 0"},
        {START "E 1 1 3\nU KEV MM\n", "'KEV MM' are not"},
        {START "E 1 900 2000\n", "too many for one kaon"},
        {START EVENT "W -1\n", "none may be negative"},
        {START EVENT "Done.\n", "decays:8: no line of HepMC3 begins with 'Done.'"},
        {START "E 0 1 2\n" KAON_LINE "P 2 -1 211 0 0 0.20514 0.24812 0.13957 1\n",
         "an origin that the event lacks"},
        {START "E 0 1 2\n" KAON_LINE "P 2 2 211 0 0 0.20514 0.24812 0.13957 1\n",
         "an origin that the event lacks"},
        {START "E 0 1 3\n" KAON_LINE PI_PLUS_LINE PI_ZERO_LINE("2"),
         "decays:3: particle 3 (PDG ID 111) has status 2 and no products"},
        {START "E 0 1 3\n" KAON_LINE PI_PLUS_LINE PI_ZERO_LINE("0"), "has status 0 and no products"},
        {WITH_PHOTONS("CM"), "particle 4 begins 5 mm from the others"},
        {START "E 0 2 4\n" KAON_LINE "P 2 1 211 0 0 0.2 0.2 0.1 2\nP 3 2 -13 0 0 0.1 0.1 0.1 1\n"
               "P 4 2 14 0 0 0.1 0.1 0 1\n",
         "make them stable"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(load(cases[i][0]), -EINVAL);
        assert_contains(error_message(), cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_gives_the_same_decay),
        cmocka_unit_test(an_unknown_particle_is_unseen_and_named),
        cmocka_unit_test(decays_are_drawn_by_weight_and_fly_with_the_beam),
        cmocka_unit_test(mistakes_are_named_with_their_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

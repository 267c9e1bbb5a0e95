#include "fpga-sim/kaons/kaons.h"

#include "fpga-sim/kaons/detectors.h"
#include "fpga-sim/kaons/in_flight.h"

static const double region_start_mm = 105000, region_end_mm = 180000, kaon_life_mm = 3711;
static const double beam_width_x_mm = 12, beam_width_y_mm = 7;

static const double halo_width_mm = 500, halo_divergence = 0.003, halo_positive_share = 0.75;
static const double halo_momentum_min_gev = 5, halo_momentum_fall_gev = 20;

static const double branching_ratio[DECAY_HALO] = {
    [DECAY_PI_NU_NU] = 8.4e-11,  [DECAY_MU_NU] = 0.6356,      [DECAY_PI_PI0] = 0.2067,
    [DECAY_PI_PI_PI] = 0.05583,  [DECAY_PI_PI0_PI0] = 0.0176, [DECAY_PI0_E_NU] = 0.0507,
    [DECAY_PI0_MU_NU] = 0.03352,
};

struct kaon_model kaon_model_of(const struct settings *settings)
{
    return (struct kaon_model){models_of(settings)->kaons, settings_apparatus(settings), NULL};
}

static enum decay_channel draw_channel(const struct kaon_settings *settings, struct random *random)
{
    if (settings->decay && random_unit(random) < settings->forced_share)
        return settings->decay;
    if (random_unit(random) < settings->halo_share)
        return DECAY_HALO;
    for (;;) { /* draws again for the rare decays, which are not modelled */
        double draw = random_unit(random);
        for (enum decay_channel channel = DECAY_PI_NU_NU; channel < DECAY_HALO; channel++)
            if ((draw -= branching_ratio[channel]) < 0)
                return channel;
    }
}

/* Exponential, and cut off at `limit`. */
static double draw_falling(struct random *random, double scale, double limit)
{
    return -scale * log1p(random_unit(random) * expm1(-limit / scale));
}

static struct slopes draw_slopes(struct random *random, struct slopes mean, double divergence)
{
    mean.x += divergence * random_normal(random);
    mean.y += divergence * random_normal(random);
    return mean;
}

/* Puts the vertex where the beam enters the decay region. */
static void draw_entry(const struct kaon_model *model, struct random *random, double width_x_mm,
                       double width_y_mm, struct decay *decay)
{
    struct position centre = beam_position(&model->apparatus, region_start_mm);
    decay->x_mm = centre.x_mm + width_x_mm * random_normal(random);
    decay->y_mm = centre.y_mm + width_y_mm * random_normal(random);
    decay->z_mm = region_start_mm;
}

static void draw_halo_muon(const struct kaon_model *model, struct random *random, struct decay *decay)
{
    draw_entry(model, random, halo_width_mm, halo_width_mm, decay);
    struct decay_track *muon = &decay->track[decay->track_count++];
    muon->kind = TRACK_MUON;
    muon->charge = random_unit(random) < halo_positive_share ? 1 : -1;
    muon->momentum_gev =
        halo_momentum_min_gev +
        draw_falling(random, halo_momentum_fall_gev, model->apparatus.beam_gev - halo_momentum_min_gev);
    muon->slopes = draw_slopes(random, model->apparatus.beam, halo_divergence);
}

static void draw_decay(const struct kaon_model *model, struct random *random, struct decay *decay)
{
    const struct kaon_settings *settings = &model->settings;
    double momentum = model->apparatus.beam_gev * (1 + settings->beam_spread * random_normal(random));
    struct slopes slopes = draw_slopes(random, model->apparatus.beam, settings->beam_divergence_mrad / 1000);
    double flight_mm =
        draw_falling(random, kaon_life_mm * momentum / KAON_GEV, region_end_mm - region_start_mm);
    draw_entry(model, random, beam_width_x_mm, beam_width_y_mm, decay);
    decay->x_mm += slopes.x * flight_mm;
    decay->y_mm += slopes.y * flight_mm;
    decay->z_mm += flight_mm;

    struct products products;
    if (decay->channel == DECAY_FILE)
        file_channel_draw(model->file, random, &products);
    else
        products_draw(random, decay->channel, &products);
    products_launch(random, &products, four_momentum_along(slopes, momentum, KAON_GEV), decay);
}

void kaon_draw(const struct kaon_model *model, struct random *random, struct decay *decay)
{
    *decay = (struct decay){.channel = draw_channel(&model->settings, random)};
    if (decay->channel == DECAY_HALO)
        draw_halo_muon(model, random, decay);
    else
        draw_decay(model, random, decay);
    if (model->settings.decay_in_flight)
        in_flight_draw(&model->apparatus, random, decay);
    detectors_respond(&model->apparatus, random, decay);
}

const char *const *kaon_simplifications(const struct settings *settings)
{
    static const char *const sentences[] = {
        "Pions and muons never decay in flight, as decay_in_flight is off.",
        "The only backgrounds are the six main decays in the decay region, and halo muons. The rate is even.",
        "There are no radiative or Dalitz decays, and no polarisation.",
        "Nothing interacts in matter, but for scattering in the straws. The RICH's optics are perfect.",
        "The vetoes' response, the halo and the stray hits are round figures, not fitted to data.",
        "There is no photon veto but the calorimeter, no kaon tagger and no beam tracker.",
        NULL,
    };
    return sentences + models_of(settings)->kaons.decay_in_flight;
}

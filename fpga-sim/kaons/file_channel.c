#include "fpga-sim/kaons/file_channel.h"

#include "common/input/input.h"
#include "formats/decays/decay_file.h"

#include <stdlib.h>

/* For the rounding of a file's numbers, and for other tables' masses. */
static const double slack_gev = 0.005, energy_slack_share = 0.002;

struct file_decay {
    double weight_until; /* its own and those before it */
    size_t first_product;
    unsigned product_count;
};

struct file_product {
    enum product product;
    float x_gev, y_gev, z_gev;
};

/* NEUTRINO for whatever the detectors do not see. */
static enum product product_of(int32_t pdg_id)
{
    enum product product = 0;
    while (product < NEUTRINO && product_kinds[product].pdg_id != pdg_id)
        product++;
    return product;
}

/* Where the mass is known it gives the energy, since in the laboratory's frame a rounded one would spoil the
 * boost. */
static int four_momentum_of(const struct listed_particle *particle, struct four_momentum *p)
{
    *p = (struct four_momentum){particle->energy_gev, particle->x_gev, particle->y_gev, particle->z_gev};
    int32_t id = particle->pdg_id;
    bool is_known = id == PDG_KAON_PLUS || product_of(id) != NEUTRINO || abs(id) == 12 || abs(id) == 14;
    double mass_gev = id == PDG_KAON_PLUS ? KAON_GEV : product_kinds[product_of(id)].mass_gev;
    double energy_gev = hypot(momentum_of(*p), mass_gev);
    if (is_known || p->energy < energy_gev)
        p->energy = energy_gev;
    if (fabs(p->energy - particle->energy_gev) > slack_gev + energy_slack_share * energy_gev)
        return FAIL(EINVAL,
                    "particle %d has an energy of %.5g GeV, but its momentum and mass give %.5g: check its "
                    "ID, the order of the numbers and their unit",
                    id, particle->energy_gev, energy_gev);
    return 0;
}

static struct four_momentum sum_of(struct four_momentum a, struct four_momentum b)
{
    return (struct four_momentum){a.energy + b.energy, a.x + b.x, a.y + b.y, a.z + b.z};
}

/* Negative where the square is. */
static double mass_of(struct four_momentum p)
{
    double mass2 = (p.energy - momentum_of(p)) * (p.energy + momentum_of(p));
    return copysign(sqrt(fabs(mass2)), mass2);
}

static struct four_momentum at_rest(struct four_momentum p, struct four_momentum parent)
{
    return boosted(p, (struct four_momentum){parent.energy, -parent.x, -parent.y, -parent.z},
                   mass_of(parent));
}

/* The file's own kaon, which lets it leave unseen products out; or else the sum of the products. */
static int find_kaon(const struct listed_decay *listed, const struct four_momentum *momenta,
                     struct four_momentum *kaon)
{
    struct four_momentum sum = {0}, seen = {0};
    bool is_listed = false;
    for (unsigned i = 0; i < listed->count; i++) {
        if (listed->particle[i].pdg_id == PDG_KAON_PLUS) {
            *kaon = momenta[i];
            is_listed = true;
        } else {
            sum = sum_of(sum, momenta[i]);
        }
        if (product_of(listed->particle[i].pdg_id) != NEUTRINO)
            seen = sum_of(seen, momenta[i]);
    }
    if (!is_listed)
        *kaon = sum;
    if (!(fabs(mass_of(*kaon) - KAON_GEV) < slack_gev))
        return FAIL(EINVAL,
                    "the particles make a mass of %.4g GeV, not a kaon's %.4f: list the unseen ones too, or "
                    "the kaon (%d), and check the unit and that the numbers have digits enough",
                    mass_of(*kaon), KAON_GEV, PDG_KAON_PLUS);
    /* Not the unseen ones: their energies are the file's, whose rounding the boost magnifies. */
    seen = at_rest(seen, *kaon);
    if (!(seen.energy + momentum_of(seen) < KAON_GEV + slack_gev))
        return FAIL(EINVAL, "the products have more energy than the kaon gives: check the unit, and that all "
                            "are in one frame");
    return 0;
}

static int note_unseen(struct file_channel *channel, int32_t pdg_id)
{
    bool is_noted = abs(pdg_id) == 12 || abs(pdg_id) == 14 || abs(pdg_id) == 16;
    for (unsigned i = 0; i < channel->unseen_count; i++)
        is_noted |= channel->unseen[i] == pdg_id;
    if (is_noted)
        return 0;
    if (channel->unseen_count == UNSEEN_IDS_MAX)
        return FAIL(EINVAL, "more than %d unknown kinds of particle: are these PDG IDs?", UNSEEN_IDS_MAX);
    channel->unseen[channel->unseen_count++] = pdg_id;
    return 0;
}

static int check_counts(const struct listed_decay *listed)
{
    int charge = 0;
    unsigned tracks = 0, photons = 0;
    for (unsigned i = 0; i < listed->count; i++) {
        const struct product_kind *kind = &product_kinds[product_of(listed->particle[i].pdg_id)];
        charge += kind->charge;
        tracks += kind->charge != 0;
        photons += kind->photons;
    }
    if (charge != 1)
        return FAIL(EINVAL,
                    "the charges of the pions, muons and electrons add up to %d, not a K+'s 1 (pi+ is 211, "
                    "mu+ is -13 and e+ is -11)",
                    charge);
    if (tracks > DECAY_TRACKS_MAX || photons > DECAY_PHOTONS_MAX)
        return FAIL(EINVAL, "%u tracks and %u photons, where at most %d and %d are simulated", tracks,
                    photons, DECAY_TRACKS_MAX, DECAY_PHOTONS_MAX);
    return 0;
}

static void add_product(struct file_channel *channel, enum product product, struct four_momentum p)
{
    if (channel->product_count == channel->product_room)
        channel->product =
            reallocate(channel->product, channel->product_room = 2 * channel->product_room + 256,
                       sizeof(*channel->product));
    channel->product[channel->product_count++] = (struct file_product){product, p.x, p.y, p.z};
}

static int take_decay(const struct listed_decay *listed, void *state)
{
    struct file_channel *channel = state;
    if (listed->weight < 0)
        return FAIL(EINVAL, "a weight of %g, but decays are drawn by weight, so none may be negative",
                    listed->weight);
    struct four_momentum momenta[LISTED_PARTICLES_MAX], kaon;
    int status = check_counts(listed);
    for (unsigned i = 0; i < listed->count && !status; i++)
        status = four_momentum_of(&listed->particle[i], &momenta[i]);
    if (status || (status = find_kaon(listed, momenta, &kaon)) || !listed->weight)
        return status;

    size_t first = channel->product_count;
    for (unsigned i = 0; i < listed->count; i++) {
        int32_t id = listed->particle[i].pdg_id;
        if (product_of(id) != NEUTRINO)
            add_product(channel, product_of(id), at_rest(momenta[i], kaon));
        else if (id != PDG_KAON_PLUS && (status = note_unseen(channel, id)))
            return status;
    }
    if (channel->count == channel->decay_room)
        channel->decay = reallocate(channel->decay, channel->decay_room = 2 * channel->decay_room + 256,
                                    sizeof(*channel->decay));
    channel->weight += listed->weight;
    channel->weight2 += listed->weight * listed->weight;
    channel->decay[channel->count++] =
        (struct file_decay){channel->weight, first, channel->product_count - first};
    return 0;
}

int file_channel_load(struct file_channel *channel, const char *path)
{
    *channel = (struct file_channel){.name = input_name(path)};
    int status = decay_file_read(path, (struct decay_sink){take_decay, channel});
    if (!status && !(channel->weight2 > 0))
        return FAIL(EINVAL, "%s: holds no decays with a weight above 0", channel->name);
    return status;
}

void file_channel_free(struct file_channel *channel)
{
    free(channel->decay);
    free(channel->product);
}

void file_channel_draw(const struct file_channel *channel, struct random *random, struct products *products)
{
    double draw = random_unit(random) * channel->weight;
    size_t low = 0;
    for (size_t high = channel->count - 1; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (channel->decay[middle].weight_until < draw)
            low = middle + 1;
        else
            high = middle;
    }
    products->count = channel->decay[low].product_count;
    for (unsigned i = 0; i < products->count; i++) {
        const struct file_product *held = &channel->product[channel->decay[low].first_product + i];
        struct four_momentum p = {0, held->x_gev, held->y_gev, held->z_gev};
        p.energy = hypot(momentum_of(p), product_kinds[held->product].mass_gev);
        products->product[i] = held->product;
        products->momentum[i] = p;
    }
}

#include "fpga-sim/rich/rich.h"

#include "common/base/error.h"
#include "fpga-sim/kaons/detectors.h"

#include <stdlib.h>
#include <string.h>

enum { GRID_SIDE_MIN = 512, GRID_SIDE_MAX = 4096, CELLS_A_PITCH = 4, DISKS_MAX = 256 };
#define NO_TUBE UINT32_MAX
#define STRAY UINT16_MAX /* as the source of a hit */

/* The beam, after NA62's: lengths are in units of the largest ring's radius. */
static const double ring_count_share[] = {0.05, 0.42, 0.25, 0.19, 0.09};
static const double electron_share = 0.3, muon_share = 0.25;
static const double momentum_min_gev = 15, momentum_max_gev = 70;
static const double threshold_gev[] = {[TRACK_MUON] = 9.43, [TRACK_PION] = 12.46};
static const double beam_offset_x = 0.27, beam_offset_y = 0.08, beam_width_x = 0.34, beam_width_y = 0.29;
static const double photon_blur = 0.011;
static const double shadowed_share = 0.25;

/* Photons that share a tube give one hit, and electron_hits counts hits, so more photons than that are
 * drawn. */
static const double photons_per_hit = 1.13;

struct rich_model {
    const struct geometry *geometry;
    struct random random;
    double radius_min_mm, radius_max_mm, electron_hits, ring_blur;
    double cell_mm;
    int side;          /* of the grid, in cells */
    double nearest_mm; /* from the centre to a tube */
    unsigned disk_count;
    bool is_fork;                    /* so channel_at is another model's */
    uint32_t *channel_at;            /* by disk, row and column: the tube that collects light there */
    uint16_t *place_of;              /* by channel: where its latest hit was put */
    uint16_t source[EVENT_HITS_MAX]; /* the last ring to reach each hit */
};

static uint32_t *owner_of(const struct rich_model *model, unsigned disk, int row, int column)
{
    return &model->channel_at[((size_t)disk * model->side + row) * model->side + column];
}

static double from_centre_mm(const struct geometry *geometry, const struct tube *tube)
{
    return hypot((double)tube->x_mm - geometry->centre_x_mm, tube->y_mm - geometry->centre_y_mm);
}

static double cell_of(const struct rich_model *model, double offset_mm)
{
    return floor(offset_mm / model->cell_mm + model->side / 2.0);
}

static double distance_mm(const struct rich_model *model, const struct tube *tube, int row, int column)
{
    return hypot(
        model->geometry->centre_x_mm + (column + 0.5 - model->side / 2.0) * model->cell_mm - tube->x_mm,
        model->geometry->centre_y_mm + (row + 0.5 - model->side / 2.0) * model->cell_mm - tube->y_mm);
}

/* Gives the tube the cells around it that no nearer tube has. */
static void claim_cells(struct rich_model *model, unsigned channel, unsigned disk)
{
    const struct geometry *geometry = model->geometry;
    const struct tube *tube = &geometry->tube[channel];
    double reach_mm = 0.71 * geometry->pitch_mm; /* to the corner of a square pixel */
    double x_mm = tube->x_mm - geometry->centre_x_mm, y_mm = tube->y_mm - geometry->centre_y_mm;
    for (int row = cell_of(model, y_mm - reach_mm); row <= cell_of(model, y_mm + reach_mm); row++)
        for (int column = cell_of(model, x_mm - reach_mm); column <= cell_of(model, x_mm + reach_mm);
             column++) {
            uint32_t *owner = owner_of(model, disk, row, column);
            double best_mm =
                *owner == NO_TUBE ? reach_mm : distance_mm(model, &geometry->tube[*owner], row, column);
            if (distance_mm(model, tube, row, column) < best_mm)
                *owner = channel;
        }
}

struct rich_model *rich_open(const struct geometry *geometry, const struct finder_settings *optics,
                             uint64_t seed)
{
    struct rich_model *model = allocate(1, sizeof(*model));
    double width_mm = 2 * (geometry->reach_mm + geometry->pitch_mm);
    int side = fmin(fmax(CELLS_A_PITCH * width_mm / geometry->pitch_mm, GRID_SIDE_MIN), GRID_SIDE_MAX);
    *model = (struct rich_model){
        .geometry = geometry,
        .random = {seed},
        .radius_max_mm = optics->radius_max_mm,
        .electron_hits = optics->electron_hits,
        .radius_min_mm = optics->radius_min_mm,
        .ring_blur = optics->ring_blur,
        .cell_mm = width_mm / side,
        .side = side,
        .nearest_mm = INFINITY,
        .place_of = allocate(geometry->channel_count, sizeof(*model->place_of)),
    };

    unsigned disk_rank[DISKS_MAX] = {0}; /* from 1, as users may number disks freely */
    const struct tube *tube = geometry->tube;
    for (unsigned channel = 0; channel < geometry->channel_count; channel++)
        if (tube[channel].state != TUBE_ABSENT && !disk_rank[tube[channel].disk])
            disk_rank[tube[channel].disk] = ++model->disk_count;

    size_t cells = (size_t)model->disk_count * side * side;
    model->channel_at = reallocate(NULL, cells, sizeof(*model->channel_at));
    memset(model->channel_at, 0xff, cells * sizeof(*model->channel_at));
    for (unsigned channel = 0; channel < geometry->channel_count; channel++)
        if (tube[channel].state != TUBE_ABSENT) {
            claim_cells(model, channel, disk_rank[tube[channel].disk] - 1);
            model->nearest_mm = fmin(model->nearest_mm, from_centre_mm(geometry, &tube[channel]));
        }
    return model;
}

struct rich_model *rich_fork(const struct rich_model *model)
{
    struct rich_model *fork = memcpy(allocate(1, sizeof(*fork)), model, sizeof(*fork));
    fork->is_fork = true;
    fork->place_of = allocate(model->geometry->channel_count, sizeof(*fork->place_of));
    return fork;
}

struct random *rich_random(struct rich_model *model)
{
    return &model->random;
}

void rich_close(struct rich_model *model)
{
    if (!model)
        return;
    if (!model->is_fork)
        free(model->channel_at);
    free(model->place_of);
    free(model);
}

static unsigned draw_ring_count(struct random *random, struct rich_load load)
{
    if (load.rings_max)
        return load.rings_min + random_below(random, load.rings_max - load.rings_min + 1);
    unsigned count = 0;
    double draw = random_unit(random);
    while (count + 1 < COUNT_OF(ring_count_share) && (draw -= ring_count_share[count]) > 0)
        count++;
    return count;
}

static struct ring draw_ring(struct rich_model *model, struct rich_track *track)
{
    struct random *random = &model->random;
    double kind = random_unit(random);
    double momentum_gev = random_between(random, momentum_min_gev, momentum_max_gev);
    track->kind = kind < electron_share                ? TRACK_ELECTRON
                  : kind < electron_share + muon_share ? TRACK_MUON
                                                       : TRACK_PION;
    track->momentum_gev = momentum_gev;
    double slowness = threshold_gev[track->kind] / momentum_gev;
    double x = beam_offset_x + beam_width_x * random_normal(random);
    double y = beam_offset_y + beam_width_y * random_normal(random);
    return (struct ring){
        .x_mm = model->geometry->centre_x_mm + x * model->radius_max_mm,
        .y_mm = model->geometry->centre_y_mm + y * model->radius_max_mm,
        .radius_mm = model->radius_max_mm * sqrt(1 - slowness * slowness),
    };
}

/* An event in the making. */
struct exposure {
    struct hit *hits;
    unsigned room, count;
};

/* True if the tube gives a hit that this source had not given it yet. */
static bool fire(struct rich_model *model, struct exposure *exposure, unsigned channel, unsigned source)
{
    if (channel == NO_TUBE || model->geometry->tube[channel].state != TUBE_LIVE)
        return false;
    unsigned i = model->place_of[channel];
    if (i >= exposure->count || exposure->hits[i].channel != channel)
        i = exposure->count;
    if (i == exposure->room || (i < exposure->count && model->source[i] == source))
        return false;
    model->source[i] = source;
    model->place_of[channel] = i;
    if (i == exposure->count) {
        /* A binomial of 8 tosses is 140 ps wide, and bounded. */
        unsigned jitter_fine = __builtin_popcount(random_below(&model->random, 1U << RICH_SPREAD_FINE));
        exposure->hits[exposure->count++] = (struct hit){.channel = channel, .time_fine = jitter_fine};
    }
    return true;
}

static unsigned channel_under(const struct rich_model *model, unsigned disk, double x_mm, double y_mm)
{
    double column = cell_of(model, x_mm - model->geometry->centre_x_mm);
    double row = cell_of(model, y_mm - model->geometry->centre_y_mm);
    bool inside = column >= 0 && column < model->side && row >= 0 && row < model->side;
    return inside ? *owner_of(model, disk, (int)row, (int)column) : NO_TUBE;
}

static unsigned draw_photon_count(struct rich_model *model, const struct ring *ring, double gas_share)
{
    double size = ring->radius_mm / model->radius_max_mm;
    return random_poisson(&model->random, photons_per_hit * model->electron_hits * size * size * gas_share);
}

/* The channel that a photon of the ring falls on, in that direction from its centre. */
static unsigned draw_channel(struct rich_model *model, const struct ring *ring, double along_x,
                             double along_y, unsigned disk)
{
    double radius_mm = ring->radius_mm + photon_blur * model->radius_max_mm * random_normal(&model->random);
    return channel_under(model, MIN(disk, model->disk_count - 1), ring->x_mm + radius_mm * along_x,
                         ring->y_mm + radius_mm * along_y);
}

static void shine(struct rich_model *model, struct exposure *exposure, struct ring *ring, unsigned source)
{
    struct random *random = &model->random;
    unsigned photons = draw_photon_count(model, ring, 1);

    /* The beam pipe hides an arc of some rings, and the mirrors' seam deals the light to two disks. */
    double shadow_start = random_between(random, 0, 2 * M_PI);
    double shadow = random_unit(random) < shadowed_share ? random_between(random, 0.5, M_PI) : 0;
    double seam = random_between(random, -1.5, 1.5);
    unsigned first_disk = random_below(random, MAX(model->disk_count, 2) - 1);

    for (unsigned i = 0; i < photons; i++) {
        double turn = random_between(random, 0, 2 * M_PI);
        if (turn < shadow)
            continue;
        double along_x = cos(shadow_start + turn), along_y = sin(shadow_start + turn);
        unsigned channel = draw_channel(model, ring, along_x, along_y, first_disk + (along_x < seam));
        ring->hits += fire(model, exposure, channel, source);
    }
}

static void add_strays(struct rich_model *model, struct exposure *exposure, double mean)
{
    const struct geometry *geometry = model->geometry;
    for (unsigned strays = random_poisson(&model->random, mean); strays;) {
        unsigned channel = random_below(&model->random, geometry->channel_count);
        if (geometry->tube[channel].state == TUBE_LIVE) {
            fire(model, exposure, channel, STRAY);
            strays--;
        }
    }
}

unsigned rich_event(struct rich_model *model, struct rich_load load, struct hit hits[SMALL_HITS_MAX],
                    struct rich_truth *truth)
{
    assert(load.rings_max <= RICH_RINGS_MAX);
    struct exposure exposure = {hits, SMALL_HITS_MAX, 0};
    unsigned ring_count = draw_ring_count(&model->random, load);
    for (unsigned i = 0; i < ring_count; i++) {
        struct rich_track track;
        struct ring ring = draw_ring(model, &track);
        shine(model, &exposure, &ring, i);
        if (truth) {
            truth->ring[i] = ring;
            truth->track[i] = track;
        }
    }
    if (truth) {
        truth->count = ring_count;
        truth->crowd = NULL;
    }
    add_strays(model, &exposure, load.stray_hits);
    return exposure.count;
}

/* As shine(), but the photons' paths say which are lost, and which disk the others reach. */
static void shine_along(struct rich_model *model, struct exposure *exposure, struct ring *ring,
                        unsigned source, struct passage passage, double cone_slope)
{
    for (unsigned photons = draw_photon_count(model, ring, passage.to_share - passage.from_share); photons;
         photons--) {
        double turn = random_between(&model->random, 0, 2 * M_PI), along_x = cos(turn), along_y = sin(turn);
        int disk =
            radiator_disk(passage, random_between(&model->random, passage.from_share, passage.to_share),
                          (struct slopes){cone_slope * along_x, cone_slope * along_y});
        if (disk >= 0)
            ring->hits += fire(model, exposure, draw_channel(model, ring, along_x, along_y, disk), source);
    }
}

unsigned rich_decay(struct rich_model *model, const struct apparatus *apparatus, double stray_hits,
                    struct hit hits[SMALL_HITS_MAX], struct rich_truth *truth)
{
    struct exposure exposure = {hits, SMALL_HITS_MAX, 0};
    bool is_crossed = false;
    truth->count = truth->decay.track_count;
    for (unsigned i = 0; i < truth->count; i++) {
        struct charged_particle particle = decay_particle(&truth->decay, i);
        truth->track[i] = (struct rich_track){truth->decay.track[i].kind, particle.momentum_gev};
        truth->ring[i] = (struct ring){0};
        struct passage passages[KINKS_MAX + 1];
        unsigned count = radiator_passages(apparatus, &particle, passages);
        is_crossed |= count > 0;
        for (unsigned leg = 0; leg < count; leg++) {
            struct passage passage = passages[leg];
            struct ring ring = {.x_mm = apparatus->axis_x_mm + apparatus->focal_mm * passage.slopes.x,
                                .y_mm = apparatus->axis_y_mm + apparatus->focal_mm * passage.slopes.y,
                                .radius_mm =
                                    particle_radius_mm(apparatus, passage.mass_gev, passage.momentum_gev)};
            shine_along(model, &exposure, &ring, i * (KINKS_MAX + 1) + leg, passage,
                        ring.radius_mm / apparatus->focal_mm);
            if (ring.hits >= truth->ring[i].hits)
                truth->ring[i] = ring;
        }
    }
    if (is_crossed)
        add_strays(model, &exposure, stray_hits);
    return exposure.count;
}

/* A collision, after CBM's. Lengths are in units of the largest ring's radius. */
static const double crowd_slow_share = 0.2, crowd_faint_share = 0.17, crowd_faintness = 0.42;
static const double crowd_radius = 0.98, crowd_radius_spread = 0.05, crowd_slow_largest = 0.92;
static const double crowd_oval_max = 0.06; /* by which the axes are longer and shorter than the radius */
static const double crowd_pair_share = 0.1, crowd_pair_nearest = 0.15, crowd_pair_farthest = 1.5;
static const double crowd_falloff = 5; /* e-foldings of the rings' density, from the nearest tube outwards */
static const double blob_share = 0.15, blob_hits = 5, blob_pitches = 1.3; /* of the strays */

static const struct tube *draw_tube(struct rich_model *model, bool is_even)
{
    const struct geometry *geometry = model->geometry;
    for (;;) {
        const struct tube *tube = &geometry->tube[random_below(&model->random, geometry->channel_count)];
        if (tube->state == TUBE_ABSENT)
            continue;
        if (is_even)
            return tube;
        double depth = (from_centre_mm(geometry, tube) - model->nearest_mm) /
                       (geometry->reach_mm + geometry->pitch_mm - model->nearest_mm);
        if (random_unit(&model->random) < exp(-crowd_falloff * depth))
            return tube;
    }
}

/* A photon that converts makes two electrons, whose rings lie close. */
static struct ring draw_crowd_ring(struct rich_model *model, bool is_even, const struct ring *last)
{
    struct random *random = &model->random;
    double size = crowd_radius + crowd_radius_spread * random_normal(random);
    if (random_unit(random) < crowd_slow_share)
        size = random_between(random,
                              fmin(1.05 * model->radius_min_mm / model->radius_max_mm, crowd_slow_largest),
                              crowd_slow_largest);
    const struct tube *tube = draw_tube(model, is_even);
    bool is_pair = last && random_unit(random) < crowd_pair_share;
    double away_mm =
        is_pair ? model->radius_max_mm * random_between(random, crowd_pair_nearest, crowd_pair_farthest)
                : model->geometry->pitch_mm * random_unit(random);
    double turn = random_between(random, 0, 2 * M_PI);
    return (struct ring){.x_mm = (is_pair ? last->x_mm : tube->x_mm) + away_mm * cos(turn),
                         .y_mm = (is_pair ? last->y_mm : tube->y_mm) + away_mm * sin(turn),
                         .radius_mm = size * model->radius_max_mm};
}

static void shine_oval(struct rich_model *model, struct exposure *exposure, struct ring *ring,
                       unsigned source)
{
    struct random *random = &model->random;
    double size = ring->radius_mm / model->radius_max_mm;
    double light = size > crowd_slow_largest ? (random_unit(random) < crowd_faint_share ? crowd_faintness : 1)
                                             : size * size * size;
    /* The setting's blur is about a circle, and so includes the ovals'. */
    double oval_max = fmin(crowd_oval_max, 2 * model->ring_blur);
    double blur = sqrt(model->ring_blur * model->ring_blur - oval_max * oval_max / 6);
    double oval = oval_max * random_unit(random), tilt = random_between(random, 0, M_PI);
    unsigned disk = random_below(random, model->disk_count), hits = 0;
    for (unsigned photons = random_poisson(random, photons_per_hit * model->electron_hits * light); photons;
         photons--) {
        double turn = random_between(random, 0, 2 * M_PI);
        double radius_mm = ring->radius_mm * (1 + oval * cos(2 * (turn - tilt))) +
                           blur * model->radius_max_mm * random_normal(random);
        hits += fire(model, exposure,
                     channel_under(model, disk, ring->x_mm + radius_mm * cos(turn),
                                   ring->y_mm + radius_mm * sin(turn)),
                     source);
    }
    ring->hits = MIN(hits, UINT8_MAX);
}

/* A Poisson count with any mean. */
static unsigned draw_count(struct random *random, double mean)
{
    unsigned count = 0, parts = mean / 500 + 1;
    for (unsigned part = 0; part < parts; part++)
        count += random_poisson(random, mean / parts);
    return count;
}

/* A particle that crosses the photodetector itself fires a few neighbours. */
static void add_blob(struct rich_model *model, struct exposure *exposure, const struct tube *tube)
{
    double spread_mm = blob_pitches * model->geometry->pitch_mm;
    unsigned disk = random_below(&model->random, model->disk_count);
    for (unsigned hits = random_poisson(&model->random, blob_hits); hits; hits--) {
        double x_mm = tube->x_mm + spread_mm * random_normal(&model->random);
        fire(model, exposure,
             channel_under(model, disk, x_mm, tube->y_mm + spread_mm * random_normal(&model->random)), STRAY);
    }
}

unsigned rich_crowd(struct rich_model *model, struct crowd_load load, struct hit hits[EVENT_HITS_MAX],
                    struct event_rings *truth)
{
    struct exposure exposure = {hits, EVENT_HITS_MAX, 0};
    unsigned rings = draw_count(&model->random, load.rings);
    truth->count = truth->has_more = 0;
    for (unsigned source = 0; source < MIN(rings, EVENT_RINGS_MAX); source++) {
        struct ring *ring = &truth->ring[truth->count];
        *ring = draw_crowd_ring(model, load.is_even, truth->count ? ring - 1 : NULL);
        shine_oval(model, &exposure, ring, source);
        truth->count += ring->hits > 0;
    }
    for (unsigned blobs = draw_count(&model->random, load.stray_hits * blob_share / blob_hits); blobs;
         blobs--)
        add_blob(model, &exposure, draw_tube(model, load.is_even));
    for (unsigned strays = draw_count(&model->random, load.stray_hits * (1 - blob_share)); strays; strays--)
        fire(model, &exposure, draw_tube(model, true) - model->geometry->tube, STRAY);
    return exposure.count;
}

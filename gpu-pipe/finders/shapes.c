/* An ellipse that is nearly a circle has the radius r + a cos(2 t) + b sin(2 t) at the angle t, which is
 * linear in all of its five numbers. Each ring is fitted so, in turn with sharing out the hits among the
 * rings. */
#include "gpu-pipe/finders/shapes.h"

#include "common/base/error.h"

#include <math.h>
#include <stdlib.h>

enum { X, Y, RADIUS, STRETCH_COS, STRETCH_SIN, TERMS };
enum { PASSES = 4 };

/* The priors count as so many hits. They keep a short arc's shape near its circle. */
static const double circle_hits = 0.1, round_hits = 0.5;

/* The first pass looks in a wider band, as the ends of an ellipse lie outside its circle's. */
static const double first_bands = 1.6;

struct shape {
    double term[TERMS], circle[TERMS];
};

struct spot {
    double x, y, density;
    int time_fine;
    bool is_live;
};

/* What the ring adds to the density at the spot, as ring_density() has it; and how the miss depends on each
 * term. */
static inline double light_at(const struct shape *shape, const struct spot *spot, double band,
                              double slope[TERMS], double *miss)
{
    const double *term = shape->term;
    double dx = spot->x - term[X], dy = spot->y - term[Y], square = dx * dx + dy * dy;
    double reach = term[RADIUS] + fabs(term[STRETCH_COS]) + fabs(term[STRETCH_SIN]) + band;
    if (!(square < reach * reach && square > 0))
        return 0;
    double distance = sqrt(square), cosine = dx / distance, sine = dy / distance;
    slope[X] = cosine;
    slope[Y] = sine;
    slope[RADIUS] = 1;
    slope[STRETCH_COS] = cosine * cosine - sine * sine;
    slope[STRETCH_SIN] = 2 * cosine * sine;
    *miss = distance - term[RADIUS] - term[STRETCH_COS] * slope[STRETCH_COS] -
            term[STRETCH_SIN] * slope[STRETCH_SIN];
    double taper = MAX(1 - *miss * *miss / (band * band), 0);
    return taper * taper * term[RADIUS];
}

struct sharing {
    const struct finder_tables *tables;
    struct shaped_event event;
    struct spot *spots;
    struct shape *shapes;
    double band;
};

/* A hit of another flash is not the ring's, wherever it lies. */
static double light_of(const struct sharing *sharing, size_t ring, const struct spot *spot,
                       double slope[TERMS], double *miss)
{
    const int apart_fine = abs(spot->time_fine - sharing->event.rings[ring].time_fine);
    return spot->is_live && apart_fine <= 2 * sharing->tables->time_gap_fine
               ? light_at(&sharing->shapes[ring], spot, sharing->band, slope, miss)
               : 0;
}

/* A hit is owned by the ring that is densest there, if that is denser than the strays. */
static void share_hits(struct sharing *sharing, int16_t *owners)
{
    for (size_t hit = 0; hit < sharing->event.hit_count; hit++) {
        struct spot *spot = &sharing->spots[hit];
        double strongest = spot->density = sharing->tables->stray_density, slope[TERMS], miss;
        owners[hit] = -1;
        for (size_t ring = 0; ring < sharing->event.ring_count; ring++) {
            double light = light_of(sharing, ring, spot, slope, &miss);
            spot->density += light;
            if (light > strongest) {
                strongest = light;
                owners[hit] = (int16_t)ring;
            }
        }
    }
}

static void fit_shape(struct sharing *sharing, size_t ring)
{
    struct shape *shape = &sharing->shapes[ring];
    double matrix[TERMS][TERMS] = {{0}}, step[TERMS];
    for (int i = 0; i < TERMS; i++) {
        matrix[i][i] = i < STRETCH_COS ? circle_hits : round_hits;
        step[i] = matrix[i][i] * (shape->circle[i] - shape->term[i]);
    }
    for (const struct spot *spot = sharing->spots; spot < sharing->spots + sharing->event.hit_count; spot++) {
        double slope[TERMS] = {0}, miss = 0, light = light_of(sharing, ring, spot, slope, &miss);
        if (!(light > 0))
            continue;
        const double weight = light / spot->density;
        for (int i = 0; i < TERMS; i++) {
            step[i] += weight * slope[i] * miss;
            for (int j = 0; j < TERMS; j++)
                matrix[i][j] += weight * slope[i] * slope[j];
        }
    }

    /* Gauss-Jordan. The priors make the matrix positive definite, so it needs no pivoting. */
    for (int pivot = 0; pivot < TERMS; pivot++)
        for (int row = 0; row < TERMS; row++) {
            double factor = row == pivot ? 0 : matrix[row][pivot] / matrix[pivot][pivot];
            for (int column = 0; column < TERMS; column++)
                matrix[row][column] -= factor * matrix[pivot][column];
            step[row] -= factor * step[pivot];
        }
    for (int i = 0; i < TERMS; i++)
        shape->term[i] += step[i] / matrix[i][i];
}

static void place_hits(struct sharing *sharing)
{
    const struct finder_tables *tables = sharing->tables;
    const struct hit *hits = sharing->event.hits;
    bool has_times = false;
    for (size_t hit = 0; hit < sharing->event.hit_count; hit++)
        has_times |= hits[hit].time_fine;
    for (size_t hit = 0; hit < sharing->event.hit_count; hit++) {
        const struct finder_tube *tube = &tables->tube[MIN((int)hits[hit].channel, tables->channel_count)];
        sharing->spots[hit] = (struct spot){
            tube->x, tube->y, .time_fine = has_times ? MAX(hits[hit].time_fine - tube->delay_fine, 0) : 0,
            .is_live = tube->delay_fine != TUBE_DEAD};
    }
}

static struct warptrig_ellipse ellipse_of(const struct finder_tables *tables, const double term[TERMS])
{
    double stretch = hypot(term[STRETCH_COS], term[STRETCH_SIN]), unit_mm = tables->unit_mm;
    return (struct warptrig_ellipse){
        .x_mm = tables->origin_x_mm + term[X] * unit_mm,
        .y_mm = tables->origin_y_mm + term[Y] * unit_mm,
        .major_mm = (term[RADIUS] + stretch) * unit_mm,
        .minor_mm = (term[RADIUS] - stretch) * unit_mm,
        .tilt_rad = atan2(term[STRETCH_SIN], term[STRETCH_COS]) / 2,
    };
}

int shapes_find(const struct finder_tables *tables, struct shaped_event event,
                struct warptrig_ellipse *ellipses, int16_t *owners)
{
    struct spot *spots =
        malloc(event.hit_count * sizeof(*spots) + (event.ring_count + 1) * sizeof(struct shape));
    if (!spots)
        return FAIL(ENOMEM, "no room for an event's shapes");
    struct sharing sharing = {tables, event, spots, (struct shape *)(spots + event.hit_count),
                              first_bands * tables->band};
    place_hits(&sharing);
    for (size_t i = 0; i < event.ring_count; i++) {
        const struct ring *ring = &event.rings[i];
        const double x = (ring->x_mm - tables->origin_x_mm) / tables->unit_mm,
                     y = (ring->y_mm - tables->origin_y_mm) / tables->unit_mm,
                     radius = ring->radius_mm / tables->unit_mm;
        sharing.shapes[i] = (struct shape){{x, y, radius}, {x, y, radius}};
    }

    share_hits(&sharing, owners);
    for (int pass = 0; pass < PASSES; pass++) {
        for (size_t ring = 0; ring < event.ring_count; ring++)
            fit_shape(&sharing, ring);
        sharing.band = tables->band;
        share_hits(&sharing, owners);
    }
    for (size_t ring = 0; ring < event.ring_count; ring++)
        ellipses[ring] = ellipse_of(tables, sharing.shapes[ring].term);
    for (size_t hit = 0; hit < event.hit_count; hit++)
        if (owners[hit] >= 0)
            ellipses[owners[hit]].own_hits++;
    free(spots);
    return 0;
}

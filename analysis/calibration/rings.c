#include "analysis/calibration/calibration.h"
#include "gpu-pipe/backend/batches.h"
#include "gpu-pipe/finders/points/tables.h"

#include <math.h>

enum { ROUNDS_MAX = 12, EVENTS_MAX = 60000, RING_HITS_MIN = 8, RINGS_MIN = 200, RADIUS_BINS = 512 };

static const double settled_mm = 0.05;
static const double band_pitches = 1.2; /* hits this near a ring are its own */
static const double radius_span = 1.28; /* of the histogram, in units of radius_max_mm */

/* The normal equations of a least-squares fit with three unknowns: matrix x unknowns = side. */
struct normal {
    double matrix[3][3], side[3];
};

static void normal_add(struct normal *normal, const double row[3], double value, double weight)
{
    for (int i = 0; i < 3; i++) {
        for (int j = 0; j < 3; j++)
            normal->matrix[i][j] += weight * row[i] * row[j];
        normal->side[i] += weight * row[i] * value;
    }
}

/* left x inverse of the matrix x right; not finite if it is singular. */
static double through_inverse(const struct normal *normal, const double left[3], const double right[3])
{
    const double(*m)[3] = normal->matrix;
    double determinant = 0, sum = 0;
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++) {
            double cofactor = m[(i + 1) % 3][(j + 1) % 3] * m[(i + 2) % 3][(j + 2) % 3] -
                              m[(i + 1) % 3][(j + 2) % 3] * m[(i + 2) % 3][(j + 1) % 3];
            determinant += i ? 0 : m[0][j] * cofactor;
            sum += left[i] * cofactor * right[j];
        }
    return sum / determinant;
}

static const double unit[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};

/* What one pass over the events gathers. */
struct ring_sums {
    struct normal shift[CALIBRATION_DISKS]; /* in x and y; the third unknown is not used */
    unsigned rings[CALIBRATION_DISKS];
    unsigned radii[RADIUS_BINS];
    double bin_mm;
};

/* Fits five unknowns: the ring's centre and radius, and the shift in x and y of the highest disk that it
 * touches. It eliminates the first three, and adds the equations that remain to that disk's. */
static void add_ring(struct ring_sums *sums, const struct geometry *geometry, const struct ring *ring,
                     const struct hit *hits, unsigned hit_count)
{
    struct normal all = {0}, upper = {0};
    unsigned count = 0, upper_count = 0, disk = 0;
    for (const struct hit *hit = hits; hit < hits + hit_count; hit++) {
        const struct tube *tube = &geometry->tube[hit->channel];
        double dx = tube->x_mm - ring->x_mm, dy = tube->y_mm - ring->y_mm, distance = hypot(dx, dy);
        if (tube->state != TUBE_LIVE ||
            !(fabs(distance - ring->radius_mm) < band_pitches * geometry->pitch_mm))
            continue;
        if (tube->disk > disk) {
            disk = tube->disk;
            upper = (struct normal){0};
            upper_count = 0;
        }
        const double row[3] = {dx / distance, dy / distance, 1};
        normal_add(&all, row, distance - ring->radius_mm, 1);
        normal_add(&upper, row, distance - ring->radius_mm, tube->disk == disk);
        count++;
        upper_count += tube->disk == disk;
    }
    double radius_variance = through_inverse(&all, unit[2], unit[2]); /* where one hit's is 1 */
    if (count < RING_HITS_MIN || !(radius_variance > 0 && radius_variance < 1))
        return;

    double bin = (ring->radius_mm + through_inverse(&all, unit[2], all.side)) / sums->bin_mm;
    if (radius_variance < 1.0 / RING_HITS_MIN && bin >= 0 && bin < RADIUS_BINS)
        sums->radii[(int)bin]++;
    if (upper_count == count)
        return;
    struct normal *shift = &sums->shift[disk];
    sums->rings[disk]++;
    for (int i = 0; i < 2; i++) {
        for (int j = 0; j < 2; j++)
            shift->matrix[i][j] +=
                upper.matrix[i][j] - through_inverse(&all, upper.matrix[i], upper.matrix[j]);
        shift->side[i] -= upper.side[i] - through_inverse(&all, upper.matrix[i], all.side);
    }
}

static int sum_rings(struct ring_sums *sums, const struct calibration *calibration,
                     const struct finder_settings *settings)
{
    const struct event_batch *events = calibration->events;
    struct finder *finder;
    int status = finder_open(&finder, settings, &calibration->geometry, 1);
    if (status)
        return status;
    *sums = (struct ring_sums){.bin_mm = radius_span * settings->radius_max_mm / RADIUS_BINS};
    for (size_t event = 0; event < MIN(events->count, EVENTS_MAX); event++) {
        const struct hit *hits = events->hits + events->first_hit[event];
        struct event_rings rings;
        finder_run_event(finder, hits, batch_hit_count(events, event), &rings);
        if (rings.count == 1)
            add_ring(sums, &calibration->geometry, rings.ring, hits, batch_hit_count(events, event));
    }
    finder_close(finder);
    return 0;
}

/* Returns the longest step. */
static double move_spots(struct calibration *calibration, struct ring_sums *sums)
{
    struct geometry *geometry = &calibration->geometry;
    double longest_mm = 0;
    for (unsigned disk = 0; disk < CALIBRATION_DISKS; disk++) {
        struct normal *shift = &sums->shift[disk];
        struct spot *spot = &calibration->spot[disk];
        shift->matrix[2][2] = 1;
        double x_mm = through_inverse(shift, unit[0], shift->side),
               y_mm = through_inverse(shift, unit[1], shift->side);
        spot->rings = sums->rings[disk];
        if (spot->rings < RINGS_MIN || !(hypot(x_mm, y_mm) < geometry->reach_mm))
            continue;
        *spot = (struct spot){spot->x_mm + x_mm, spot->y_mm + y_mm, spot->rings, true};
        for (struct tube *tube = geometry->tube; tube < geometry->tube + geometry->channel_count; tube++)
            if (tube->disk == disk) {
                tube->x_mm += x_mm;
                tube->y_mm += y_mm;
            }
        longest_mm = fmax(longest_mm, hypot(x_mm, y_mm));
    }
    geometry_finish(geometry);
    return longest_mm;
}

/* Slower particles make smaller rings, so a Gaussian is fitted only to the peak's upper side, as a parabola
 * to the logarithm. 0 if that fails. */
static double electron_radius_mm(const struct ring_sums *sums)
{
    enum { HALF = 2 };
    const unsigned *radii = sums->radii;
    unsigned top = 0, most = 0;
    for (unsigned bin = HALF; bin < RADIUS_BINS - HALF; bin++) {
        unsigned held = 0;
        for (unsigned i = bin - HALF; i <= bin + HALF; i++)
            held += radii[i];
        top = held > most ? bin : top;
        most = MAX(most, held);
    }
    if (most < RINGS_MIN)
        return 0;

    struct normal parabola = {0};
    for (int step = 0; top + step < RADIUS_BINS && radii[top + step] * 100 > most; step++)
        normal_add(&parabola, (const double[]){1, step, step * step}, log(radii[top + step]),
                   radii[top + step]);
    double slope = through_inverse(&parabola, unit[1], parabola.side),
           bend = through_inverse(&parabola, unit[2], parabola.side);
    return bend < 0 && fabs(slope) < -20 * bend ? (top + 0.5 - slope / (2 * bend)) * sums->bin_mm : 0;
}

int calibrate_rings(struct calibration *calibration)
{
    static struct ring_sums sums;
    struct finder_settings settings = calibration->settings->finder;
    settings.backend = BACKEND_CPU;
    if (calibration->proposed_from_rings &&
        fabs(calibration->proposed.radius_max_mm / settings.radius_max_mm - 1) > RADIUS_LIMIT - 1)
        settings = calibration->proposed; /* the given ones are another detector's */
    double step_mm = INFINITY;
    for (int round = 0; round < ROUNDS_MAX && step_mm > settled_mm; round++) {
        int status = sum_rings(&sums, calibration, &settings);
        if (status)
            return status;
        step_mm = move_spots(calibration, &sums);
        /* The finder looks for no ring above radius_max_mm, so the next round gets the measured radius. That
         * has settled once it changes by less than ten times settled_mm. */
        if ((calibration->electron_radius_mm = electron_radius_mm(&sums))) {
            step_mm = fmax(step_mm, fabs(calibration->electron_radius_mm - settings.radius_max_mm) / 10);
            settings.radius_max_mm = calibration->electron_radius_mm;
        }
    }
    return 0;
}

/* Proposes the finder's settings from events alone. Two hits of one ring lie most often a diameter apart,
 * which gives a first radius. The rings that are found with that give better settings, and so on. */
#include "analysis/calibration/calibration.h"
#include "common/base/error.h"
#include "gpu-pipe/backend/batches.h"
#include "gpu-pipe/finders/shapes.h"

#include <math.h>
#include <stdlib.h>

enum { ROUNDS = 5, RINGS_MIN = 50, HITS_MAX = 300000, PAIRS_MAX = 30000000 };
enum { BINS_AN_OCTAVE = 16, OCTAVES = 10, PAIR_BINS = BINS_AN_OCTAVE * OCTAVES }; /* from one pitch up */

/* The search starts from these. */
static const double first_hits = 12, first_blur = 0.04, smallest_share = 0.4;

/* A smaller ring says that the geometry is not in mm. */
static const double radius_least_mm = 1;

/* The finder was tuned with this setting for clean events. Less buys a few faint rings with many fakes. */
static const double strays_least = 4;

/* The commonest radius is this share of the largest, as slower particles make smaller rings. */
static const double commonest_share = 0.985;

static void count_pairs(const struct calibration *calibration, size_t event, size_t other, double weight,
                        double *bins)
{
    const struct event_batch *events = calibration->events;
    const struct geometry *geometry = &calibration->geometry;
    for (uint32_t i = events->first_hit[event]; i < events->first_hit[event + 1]; i++)
        for (uint32_t j = events->first_hit[other]; j < events->first_hit[other + 1]; j++) {
            const struct tube *a = &geometry->tube[events->hits[i].channel],
                              *b = &geometry->tube[events->hits[j].channel];
            float dx = (a->x_mm - b->x_mm) / geometry->pitch_mm,
                  dy = (a->y_mm - b->y_mm) / geometry->pitch_mm;
            float bin = log2f(dx * dx + dy * dy) * BINS_AN_OCTAVE / 2;
            if (bin >= 0 && bin < PAIR_BINS && a->state == TUBE_LIVE && b->state == TUBE_LIVE)
                bins[(int)bin] += weight;
        }
}

/* Pairs from two different events show how far apart hits lie by chance. Beyond a diameter the excess falls.
 */
static double first_radius_mm(const struct calibration *calibration)
{
    enum { SPAN = 4, SMALLEST = 2 * BINS_AN_OCTAVE }; /* the finder needs a radius of two pitches */
    const struct event_batch *events = calibration->events;
    double same[PAIR_BINS] = {0}, mixed[PAIR_BINS] = {0}, pairs = 0, steepest = 0;
    for (size_t event = 0; event + 1 < events->count && pairs < PAIRS_MAX; event++) {
        double hits = batch_hit_count(events, event), next_hits = batch_hit_count(events, event + 1);
        if (!next_hits)
            continue;
        count_pairs(calibration, event, event, 1, same);
        count_pairs(calibration, event, event + 1, (hits - 1) / next_hits, mixed);
        pairs += hits * (hits + next_hits);
    }
    int edge = 0;
    for (int bin = SMALLEST + 1; bin + SPAN <= PAIR_BINS; bin++) {
        double fall = 0, chance = 1;
        for (int i = 0; i < SPAN; i++) {
            fall += same[bin - 1 - i] - mixed[bin - 1 - i] - (same[bin + i] - mixed[bin + i]);
            chance += mixed[bin - 1 - i] + mixed[bin + i];
        }
        edge = fall / sqrt(chance) > steepest ? bin : edge;
        steepest = fmax(steepest, fall / sqrt(chance));
    }
    return edge ? exp2((double)edge / BINS_AN_OCTAVE) * calibration->geometry.pitch_mm / 2 : 0;
}

struct survey {
    size_t events, rings, miss_count, unowned_hits;
    size_t beside_count; /* of strays that lie between one and two bands from a circle */
    float band_mm;
    struct seen_ring {
        float radius_mm, hits;
    } ring[HITS_MAX / HITS_A_RING_ROOM];
    float miss_mm[HITS_MAX + EVENT_HITS_MAX]; /* of hits from their circles */
};

static int survey_event(struct survey *survey, const struct geometry *geometry, const struct finder *finder,
                        const struct hit *hits, unsigned hit_count)
{
    struct event_rings rings;
    struct warptrig_ellipse ellipses[EVENT_RINGS_MAX];
    int16_t owners[EVENT_HITS_MAX];
    finder_run_event(finder, hits, hit_count, &rings);
    if (rings.has_more || survey->rings + rings.count > COUNT_OF(survey->ring))
        return 0;
    int status =
        shapes_find(finder_tables_of(finder), (struct shaped_event){hits, hit_count, rings.ring, rings.count},
                    ellipses, owners);
    if (status)
        return status;
    for (unsigned i = 0; i < rings.count; i++) {
        const struct ring *ring = &rings.ring[i];
        const float own_hits = ellipses[i].own_hits; /* three of which the fit has used up */
        /* Its own hits lack those that it lost to other rings, and those of its band have strays among them.
         */
        survey->ring[survey->rings + i] = (struct seen_ring){ring->radius_mm, (own_hits + ring->hits) / 2};
        for (unsigned hit = 0; hit < hit_count; hit++) {
            const struct tube *tube = &geometry->tube[hits[hit].channel];
            if (tube->state != TUBE_LIVE || (owners[hit] >= 0 && owners[hit] != (int)i))
                continue;
            float miss_mm = fabsf(hypotf(tube->x_mm - ring->x_mm, tube->y_mm - ring->y_mm) - ring->radius_mm);
            if (miss_mm >= survey->band_mm)
                survey->beside_count += miss_mm < 2 * survey->band_mm;
            else if (survey->miss_count < COUNT_OF(survey->miss_mm))
                survey->miss_mm[survey->miss_count++] = miss_mm * sqrtf(own_hits / fmaxf(own_hits - 3, 1));
        }
    }
    for (unsigned hit = 0; hit < hit_count; hit++)
        survey->unowned_hits += owners[hit] < 0 && geometry->tube[hits[hit].channel].state == TUBE_LIVE;
    survey->rings += rings.count;
    survey->events++;
    return 0;
}

static int survey_events(struct survey *survey, const struct calibration *calibration,
                         const struct finder_settings *settings)
{
    const struct event_batch *events = calibration->events;
    struct finder *finder = NULL;
    int status = finder_open(&finder, settings, &calibration->geometry, 1);
    survey->events = survey->rings = survey->miss_count = survey->unowned_hits = survey->beside_count = 0;
    survey->band_mm = finder_band_mm(settings, &calibration->geometry);
    for (size_t event = 0; !status && event < events->count && events->first_hit[event] < HITS_MAX; event++)
        if (!events->flaw[event])
            status = survey_event(survey, &calibration->geometry, finder,
                                  events->hits + events->first_hit[event], batch_hit_count(events, event));
    finder_close(finder);
    return status;
}

/* Also for a seen_ring, by its radius. */
static int by_size(const void *left, const void *right)
{
    float a = *(const float *)left, b = *(const float *)right;
    return (a > b) - (a < b);
}

static double three_digits(double value)
{
    double scale = pow(10, 2 - floor(log10(value)));
    return round(value * scale) / scale;
}

/* The rms of the hits' misses, from their median. The band holds as many strays as lie beside it, spread
 * evenly. */
static double scatter_mm(struct survey *survey)
{
    const double sigmas_a_median = 1.4826, strays = survey->beside_count;
    qsort(survey->miss_mm, survey->miss_count, sizeof(*survey->miss_mm), by_size);
    size_t i = 0;
    while (i + 1 < survey->miss_count &&
           i - strays * survey->miss_mm[i] / survey->band_mm < (survey->miss_count - strays) / 2)
        i++;
    return sigmas_a_median * survey->miss_mm[i];
}

/* The mean of a Poisson count, from its upper quartile: rings that are faint or cut by an edge would lower a
 * plain mean. */
static double full_ring_hits(const struct seen_ring *rings, size_t count)
{
    const double quartile_sigmas = 0.674;
    float *hits = allocate(count, sizeof(*hits));
    for (size_t i = 0; i < count; i++)
        hits[i] = rings[i].hits + (float)i / count - 0.5F; /* so that the quartile is no whole number */
    qsort(hits, count, sizeof(*hits), by_size);
    const double quartile = fmax(hits[3 * count / 4], 0);
    free(hits);
    return pow(sqrt(quartile + pow(quartile_sigmas / 2, 2)) - quartile_sigmas / 2, 2);
}

/* The third of the rings whose radii lie closest together are taken for those of the fastest particles. */
static void settings_of(struct survey *survey, double pitch_mm, struct finder_settings *settings)
{
    struct seen_ring *ring = survey->ring, *fast = ring;
    const size_t third = survey->rings / 3;
    qsort(ring, survey->rings, sizeof(*ring), by_size);
    for (struct seen_ring *first = ring; first + third < ring + survey->rings; first++)
        if (first[third].radius_mm - first->radius_mm < fast[third].radius_mm - fast->radius_mm)
            fast = first;
    const double radius_mm = fast[third / 2].radius_mm / commonest_share;
    const double blur_mm2 = pow(scatter_mm(survey), 2) - pow(TUBE_RMS_PITCHES * pitch_mm, 2);
    settings->radius_max_mm = three_digits(fmax(radius_mm, 2.01 * pitch_mm));
    settings->radius_min_mm = three_digits(fmin(0.95 * ring[survey->rings / 200].radius_mm, 0.8 * radius_mm));
    settings->electron_hits = three_digits(fmin(fmax(full_ring_hits(fast, third), 3), 200));
    settings->ring_blur = three_digits(fmin(fmax(sqrt(fmax(blur_mm2, 0)) / radius_mm, 0.002), 0.1));
    settings->stray_hits = three_digits(fmax((double)survey->unowned_hits / survey->events, strays_least));
}

int calibrate_finder(struct calibration *calibration)
{
    const struct event_batch *events = calibration->events;
    struct finder_settings settings = {
        .finder = "multi",
        .backend = BACKEND_CPU,
        .no_hit_times = calibration->settings->finder.no_hit_times,
        .time_gap_ns = calibration->settings->finder.time_gap_ns,
        .radius_max_mm = first_radius_mm(calibration),
        .electron_hits = first_hits,
        .stray_hits = fmax(events->first_hit[events->count] / (4.0 * events->count), 1),
        .ring_blur = first_blur,
    };
    struct survey *survey = allocate(1, sizeof(*survey));
    int status = 0, round = 0;
    for (; round < ROUNDS; round++) {
        settings.radius_min_mm = smallest_share * settings.radius_max_mm;
        if (settings.radius_max_mm < radius_least_mm ||
            finder_tables_check(&settings, &calibration->geometry) ||
            (status = survey_events(survey, calibration, &settings)) || survey->rings < RINGS_MIN)
            break;
        settings_of(survey, calibration->geometry.pitch_mm, &settings);
    }
    calibration->proposed = settings;
    calibration->proposed_from_rings = round == ROUNDS ? survey->rings : 0;
    free(survey);
    return status;
}

#include "analysis/rings/score.h"

#include "gpu-pipe/finders/points/tables.h"

#include <math.h>

enum { RESOLVED_MORE_HITS = 3, COUNT_TOP = 3 };

/* To whole millimetres, or finer where that would be coarse. */
static double rounded_mm(double mm)
{
    double unit = fmin(pow(10, floor(log10(mm / 5))), 1);
    return round(mm / unit) * unit;
}

/* NA62 gets 20 mm, 12 mm and 7 hits; CBM gets 12 mm, 8 mm and 15 hits. */
struct matching matching_for(const struct finder_settings *settings, const struct geometry *geometry)
{
    double band_mm = finder_band_mm(settings, geometry), hits = settings->electron_hits;
    return (struct matching){rounded_mm(1.21 * band_mm), rounded_mm(0.76 * band_mm),
                             fmax(round(hits - 1.58 * sqrt(hits)), 4)};
}

static double centre_error_mm2(const struct ring *a, const struct ring *b)
{
    return pow((double)a->x_mm - b->x_mm, 2) + pow((double)a->y_mm - b->y_mm, 2);
}

static double radius_error_mm2(const struct ring *a, const struct ring *b)
{
    return pow((double)a->radius_mm - b->radius_mm, 2);
}

/* Infinite for rings that are too far apart to match. */
static double distance_mm2(struct matching matching, const struct ring *a, const struct ring *b)
{
    double centre_mm2 = centre_error_mm2(a, b), radius_mm2 = radius_error_mm2(a, b);
    bool near = centre_mm2 < matching.centre_mm * matching.centre_mm &&
                radius_mm2 < matching.radius_mm * matching.radius_mm;
    return near ? centre_mm2 + radius_mm2 : INFINITY;
}

/* Pairs rings one to one, the closest first. partner[], all NULL before, is by true ring. */
static void match(struct matching matching, const struct ring *truth, unsigned true_count,
                  const struct event_rings *found, const struct ring **partner)
{
    bool taken[EVENT_RINGS_MAX] = {false};
    for (;;) {
        double least_mm2 = INFINITY;
        unsigned best_true = 0, best_found = 0;
        for (unsigned i = 0; i < true_count; i++)
            for (unsigned j = 0; !partner[i] && j < found->count; j++)
                if (!taken[j] && distance_mm2(matching, &truth[i], &found->ring[j]) < least_mm2) {
                    least_mm2 = distance_mm2(matching, &truth[i], &found->ring[j]);
                    best_true = i;
                    best_found = j;
                }
        if (isinf(least_mm2))
            return;
        partner[best_true] = &found->ring[best_found];
        taken[best_found] = true;
    }
}

void score_event(struct score *score, const struct ring *truth, unsigned true_count,
                 const struct event_rings *found)
{
    assert(true_count <= TRUTH_RINGS_MAX);
    const struct ring *partner[TRUTH_RINGS_MAX];
    for (unsigned i = 0; i < true_count; i++)
        partner[i] = NULL;
    match(score->matching, truth, true_count, found, partner);

    unsigned findable = 0, kind = MIN(true_count, SCORE_RINGS_TOLD + 1U),
             counted = MIN(found->count, COUNT_TOP);
    for (unsigned i = 0; i < true_count; i++) {
        findable += truth[i].hits >= score->matching.findable_hits;
        score->matched[kind] += partner[i] && truth[i].hits >= score->matching.findable_hits;
        score->rings_real += partner[i] != NULL;
    }
    score->findable[kind] += findable;
    score->rings_found += found->count;
    score->events++;
    score->events_counted_right += MIN(findable, COUNT_TOP) <= counted && counted <= true_count;
    if (true_count == 1 && partner[0] && truth->hits >= score->matching.findable_hits + RESOLVED_MORE_HITS) {
        score->resolved++;
        score->radius_squares_mm2 += radius_error_mm2(truth, partner[0]);
        score->centre_squares_mm2 += centre_error_mm2(truth, partner[0]) / 2; /* a coordinate */
    }
}

struct score_figures score_figures(const struct score *score)
{
    double findable = 0, matched = 0;
    for (size_t i = 0; i < COUNT_OF(score->findable); i++) {
        findable += score->findable[i];
        matched += score->matched[i];
    }
    return (struct score_figures){
        .efficiency = matched / findable,
        .fakes = score->rings_found ? 1 - (double)score->rings_real / score->rings_found : 0,
        .count = (double)score->events_counted_right / score->events,
        .radius_rms_mm = sqrt(score->radius_squares_mm2 / score->resolved),
        .centre_rms_mm = sqrt(score->centre_squares_mm2 / score->resolved),
    };
}

static void set_figure(json_t *object, const char *name, double figure)
{
    json_object_set_new(object, name, isnan(figure) ? json_null() : json_real(figure));
}

json_t *score_json(const struct score *score)
{
    struct score_figures figures = score_figures(score);
    json_t *object = json_object();
    set_figure(object, "efficiency", figures.efficiency);
    for (unsigned rings = 1; rings <= SCORE_RINGS_TOLD; rings++)
        if (score->findable[rings]) {
            char name[32];
            snprintf(name, sizeof(name), "efficiency_%u", rings);
            set_figure(object, name, (double)score->matched[rings] / score->findable[rings]);
        }
    set_figure(object, "fakes", figures.fakes);
    set_figure(object, "count", figures.count);
    set_figure(object, "radius_rms_mm", figures.radius_rms_mm);
    set_figure(object, "centre_rms_mm", figures.centre_rms_mm);
    return object;
}

#include "gpu-pipe/levels/match.h"

#include "common/base/clock.h"

#include <string.h>

enum { RING_HITS_MIN = 2, FIT_STEPS = 2, VECTOR_FLOATS = 16, PADDED_HITS = EVENT_HITS_MAX + VECTOR_FLOATS };

/* How far the straws' time of a track may lie from its true one. */
static const float track_slack_ns = 6;

/* In the log likelihood: what a hit on a ring's crest adds, and what each hit that the ring should have
 * takes. */
static const float hit_worth = 3, expected_hit_cost = 0.5F;

/* The hits on live tubes. Times count from the trigger's. */
struct photons {
    unsigned count;
    float x_mm[EVENT_HITS_MAX], y_mm[EVENT_HITS_MAX], time_ns[EVENT_HITS_MAX];
};

/* Those that a track may have made, by their distance from its ring's centre. */
struct halo {
    unsigned count;
    float radius_mm[PADDED_HITS], time_ns[PADDED_HITS]; /* a vector of zeros follows the last */
};

/* With too few hits for a ring, only the time holds, and is the straws'. */
struct track_ring {
    unsigned hits;
    float radius_mm, time_ns, slack_ns;
};

void matcher_open(struct matcher *matcher, const struct finder_settings *settings, struct apparatus apparatus,
                  const struct geometry *geometry)
{
    matcher->apparatus = apparatus;
    finder_tables_make(&matcher->tables, settings, geometry);
    matcher->flash_ns = 1.5 * matcher->tables.time_gap_fine * FINE_NS;
}

void matcher_close(struct matcher *matcher)
{
    finder_tables_free(&matcher->tables);
}

static float after_trigger_ns(int time_fine)
{
    return (float)(time_fine - RICH_LEAD_FINE) * (float)FINE_NS;
}

static void place_photons(const struct finder_tables *tables, const struct hit *hits, unsigned hit_count,
                          struct photons *photons)
{
    unsigned count = 0;
    for (unsigned i = 0; i < hit_count; i++) {
        const struct finder_tube *tube = &tables->tube[MIN(hits[i].channel, tables->channel_count)];
        photons->x_mm[count] = tables->origin_x_mm + tables->unit_mm * tube->x;
        photons->y_mm[count] = tables->origin_y_mm + tables->unit_mm * tube->y;
        photons->time_ns[count] = after_trigger_ns(hits[i].time_fine - tube->delay_fine);
        count += tube->delay_fine != TUBE_DEAD;
    }
    photons->count = count;
}

static void gather_halo(const struct matcher *matcher, const struct photons *photons,
                        const struct track *track, struct halo *halo)
{
    const struct apparatus *apparatus = &matcher->apparatus;
    float centre_x_mm = apparatus->axis_x_mm + apparatus->focal_mm * track->slope_x_after;
    float centre_y_mm = apparatus->axis_y_mm + apparatus->focal_mm * track->slopes.y;
    float reach_mm = (1 + matcher->tables.band) * apparatus->radius_max_mm;
    unsigned count = 0;
    for (unsigned i = 0; i < photons->count; i++) {
        float x_mm = photons->x_mm[i] - centre_x_mm, y_mm = photons->y_mm[i] - centre_y_mm;
        halo->radius_mm[count] = sqrtf(x_mm * x_mm + y_mm * y_mm);
        halo->time_ns[count] = photons->time_ns[i];
        count += (halo->radius_mm[count] < reach_mm) &
                 (fabsf(photons->time_ns[i] - track->time_ns) < track_slack_ns + matcher->flash_ns);
    }
    halo->count = count;
    memset(halo->radius_mm + count, 0, VECTOR_FLOATS * sizeof(float));
    memset(halo->time_ns + count, 0, VECTOR_FLOATS * sizeof(float));
}

/* The hit whose radius and time make the likeliest ring. A large ring should have many hits, which keeps a
 * few of another particle's from outweighing a small one. */
WIDEST_VECTORS static unsigned likeliest_hit(const struct matcher *matcher, const struct halo *halo)
{
    float per_max_mm = 1 / matcher->apparatus.radius_max_mm,
          per_band_mm = matcher->tables.per_band * per_max_mm;
    float worth[PADDED_HITS], flash_ns = matcher->flash_ns;
    for (size_t first = 0; first < halo->count; first += VECTOR_FLOATS) {
        const float *radius_mm = halo->radius_mm + first, *time_ns = halo->time_ns + first;
        float sum[VECTOR_FLOATS] = {0};
        for (unsigned other = 0; other < halo->count; other++)
#pragma GCC unroll 1 /* unrolled, it would not be vectorised */
            for (int i = 0; i < VECTOR_FLOATS; i++) {
                float off = (halo->radius_mm[other] - radius_mm[i]) * per_band_mm, bump = 1 - off * off;
                bool counts = (bump > 0) & (fabsf(halo->time_ns[other] - time_ns[i]) < flash_ns);
                sum[i] += counts ? bump : 0;
            }
        for (int i = 0; i < VECTOR_FLOATS; i++) {
            float size = radius_mm[i] * per_max_mm;
            worth[first + i] =
                hit_worth * sum[i] - expected_hit_cost * matcher->tables.electron_hits * size * size;
        }
    }
    unsigned best = 0;
    for (unsigned i = 1; i < halo->count; i++)
        best = worth[i] > worth[best] ? i : best;
    return best;
}

/* The mean of the hits in the band around `ring`. */
static struct track_ring refit(const struct matcher *matcher, const struct halo *halo, struct track_ring ring)
{
    float band_mm = matcher->tables.band * matcher->apparatus.radius_max_mm, sum_mm = 0, sum_ns = 0;
    unsigned hits = 0;
    for (unsigned i = 0; i < halo->count; i++) {
        bool inside = (fabsf(halo->radius_mm[i] - ring.radius_mm) < band_mm) &
                      (fabsf(halo->time_ns[i] - ring.time_ns) < matcher->flash_ns);
        sum_mm += (float)inside * halo->radius_mm[i];
        sum_ns += (float)inside * halo->time_ns[i];
        hits += inside;
    }
    return (struct track_ring){hits, sum_mm / MAX(hits, 1), sum_ns / MAX(hits, 1), matcher->flash_ns};
}

static struct track_ring ring_of_track(const struct matcher *matcher, const struct photons *photons,
                                       const struct track *track)
{
    struct halo halo;
    gather_halo(matcher, photons, track, &halo);
    struct track_ring ring = {0};
    if (halo.count >= RING_HITS_MIN) {
        unsigned seed = likeliest_hit(matcher, &halo);
        ring = (struct track_ring){.radius_mm = halo.radius_mm[seed], .time_ns = halo.time_ns[seed]};
        for (int step = 0; step < FIT_STEPS; step++)
            ring = refit(matcher, &halo, ring);
    }
    return ring.hits >= RING_HITS_MIN
               ? ring
               : (struct track_ring){.time_ns = track->time_ns, .slack_ns = track_slack_ns};
}

/* Those of the RICH at that time. */
static union quantities timely_quantities(const struct matcher *matcher, const struct photons *photons,
                                          const struct event_rings *rings, struct track_ring own)
{
    float slack_ns = fmaxf(own.slack_ns, matcher->flash_ns);
    unsigned hits = 0;
    for (unsigned i = 0; i < photons->count; i++)
        hits += fabsf(photons->time_ns[i] - own.time_ns) < slack_ns;
    struct event_rings timely;
    timely.count = 0;
    for (unsigned i = 0; i < rings->count; i++)
        if (fabsf(after_trigger_ns(rings->ring[i].time_fine) - own.time_ns) < slack_ns)
            timely.ring[timely.count++] = rings->ring[i];
    return event_quantities(&matcher->apparatus, hits, &timely);
}

static void set_track(union quantities *candidate, const struct apparatus *apparatus,
                      const struct track *track, struct track_ring ring)
{
    quantities_set_pion(candidate, apparatus, track->momentum_gev, track->slopes);
    candidate->charge = track->charge;
    candidate->vertex_z_m = track->vertex_z_mm / 1000;
    candidate->approach_mm = track->approach_mm;
    candidate->slope_x_mrad = 1000 * track->slope_x_after;
    candidate->slope_y_mrad = 1000 * track->slopes.y;
    candidate->ring_hits = ring.hits;
    if (!ring.hits)
        return;
    float inverse_gamma2 = radius_inverse_gamma2(apparatus, ring.radius_mm);
    candidate->radius_mm = ring.radius_mm;
    candidate->beta = sqrtf(1 - inverse_gamma2);
    candidate->mass_gev = mass_at_speed_gev(track->momentum_gev, inverse_gamma2);
}

unsigned match_event(const struct matcher *matcher, const struct hit *hits, unsigned hit_count,
                     const struct event_rings *rings, const struct event_tracks *tracks,
                     union quantities candidates[EVENT_TRACKS_MAX])
{
    if (!tracks->count) {
        candidates[0] = event_quantities(&matcher->apparatus, hit_count, rings);
        candidates[0].tracks = 0;
        return 1;
    }
    struct photons photons;
    place_photons(&matcher->tables, hits, hit_count, &photons);
    struct track_ring ring[EVENT_TRACKS_MAX];
    for (unsigned i = 0; i < tracks->count; i++)
        ring[i] = ring_of_track(matcher, &photons, &tracks->track[i]);

    for (unsigned i = 0; i < tracks->count; i++) {
        candidates[i] = timely_quantities(matcher, &photons, rings, ring[i]);
        set_track(&candidates[i], &matcher->apparatus, &tracks->track[i], ring[i]);
        candidates[i].tracks = 0;
        for (unsigned other = 0; other < tracks->count; other++)
            candidates[i].tracks +=
                fabsf(ring[other].time_ns - ring[i].time_ns) < fmaxf(ring[other].slack_ns, ring[i].slack_ns);
    }
    return tracks->count;
}

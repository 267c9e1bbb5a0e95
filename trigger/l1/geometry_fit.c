#include "trigger/l1/geometry_fit.h"

/* With the right geometry under 10% of bright events are ringless, or 20% amid heavy noise. With another
 * map of the same tubes, 25% to 80% are. */
enum { BRIGHT_HITS = 12, RING_HITS = 8 };

static unsigned hits_on_rings(const struct event_rings *rings)
{
    unsigned hits = 0;
    for (unsigned i = 0; i < rings->count; i++)
        hits += rings->ring[i].hits;
    return hits;
}

void geometry_fit_count(struct geometry_fit *fit, const struct geometry *geometry,
                        const struct event_batch *rich, const struct ring_slot *rings)
{
    fit->hits += rich->first_hit[rich->count];
    for (size_t event = 0; event < rich->count; event++) {
        unsigned live = 0;
        for (uint32_t i = rich->first_hit[event]; i < rich->first_hit[event + 1]; i++) {
            unsigned channel = rich->hits[i].channel;
            live += geometry->tube[channel].state == TUBE_LIVE;
            if (geometry->tube[channel].state == TUBE_ABSENT) {
                fit->unmapped_hits++;
                fit->unmapped_channels |= 1ULL << channel % 64;
            }
        }
        if (rings && live >= BRIGHT_HITS) {
            fit->bright_events++;
            fit->ringless_events += hits_on_rings(slot_rings(&rings[event])) < RING_HITS;
        }
    }
}

void geometry_fit_add(struct geometry_fit *sum, const struct geometry_fit *more)
{
    sum->hits += more->hits;
    sum->unmapped_hits += more->unmapped_hits;
    sum->unmapped_channels |= more->unmapped_channels;
    sum->bright_events += more->bright_events;
    sum->ringless_events += more->ringless_events;
}

/* A spare channel or two that are noisy, or carry a reference signal, are no sign by themselves. */
bool geometry_fit_is_bad(const struct geometry_fit *fit)
{
    bool lacks_tubes =
        fit->unmapped_hits > fit->hits / 200 && __builtin_popcountll(fit->unmapped_channels) >= 4;
    double ringless_share_max = fit->unmapped_hits ? 0.15 : 0.4;
    return lacks_tubes ||
           (fit->ringless_events >= 10 && fit->ringless_events > ringless_share_max * fit->bright_events);
}

#include "trigger/monitor/sampler.h"

#include "common/base/error.h"
#include "common/physics/quantities.h"
#include "gpu-pipe/backend/batches.h"

#include <stdlib.h>
#include <string.h>

/* Shows the tail of K -> mu nu, the peak of K -> pi pi0, and the decays to three pions. */
static const float missing_mass2_low_gev2 = -0.1F, missing_mass2_high_gev2 = 0.15F;

/* Fitted radii scatter past the limit. */
static const float radius_margin = 1.1F;

static struct sample empty_sample(uint32_t *hits, float radius_low_mm, float radius_high_mm)
{
    return (struct sample){
        .hits = hits,
        .radius_mm = {.low = radius_low_mm, .high = radius_high_mm},
        .missing_mass2_gev2 = {.low = missing_mass2_low_gev2, .high = missing_mass2_high_gev2},
    };
}

int sampler_open(struct sampler *sampler, struct frame_ring *const *frame_rings,
                 const struct settings *settings, const struct geometry *geometry)
{
    struct finder_settings on_cpu = settings->finder;
    on_cpu.backend = BACKEND_CPU;
    memset(sampler, 0, sizeof(*sampler));
    sampler->geometry = geometry;
    sampler->channel_count = geometry->channel_count;
    sampler->recent = sampler->newer =
        empty_sample(allocate(geometry->channel_count, sizeof(uint32_t)),
                     on_cpu.radius_min_mm / radius_margin, on_cpu.radius_max_mm * radius_margin);
    sampler->recent.hits = allocate(geometry->channel_count, sizeof(uint32_t));
    for (; sampler->queues < QUEUES_MAX && frame_rings[sampler->queues]; sampler->queues++)
        sampler->frame_rings[sampler->queues] = frame_rings[sampler->queues];
    sampler->cells_a_visit =
        ceil(settings->monitor.monitor_sample_hz / SAMPLER_VISITS_A_SECOND / MAX(sampler->queues, 1));
    sampler->copied_hits = allocate(sampler->cells_a_visit * CELL_WORDS + EVENT_HITS_MAX, sizeof(struct hit));
    sampler->copied_counts = allocate(sampler->cells_a_visit, sizeof(*sampler->copied_counts));
    return finder_open(&sampler->finder, &on_cpu, geometry, 1);
}

void sampler_close(struct sampler *sampler)
{
    finder_close(sampler->finder);
    free(sampler->copied_hits);
    free(sampler->copied_counts);
    free(sampler->recent.hits);
    free(sampler->newer.hits);
}

static void add_value(struct spectrum *spectrum, float value)
{
    float bin = (value - spectrum->low) / (spectrum->high - spectrum->low) * SPECTRUM_BINS;
    if (bin >= 0 && bin < SPECTRUM_BINS)
        spectrum->bin[(int)bin]++;
    else
        spectrum->outside++;
}

static void add_event(struct sample *sample, unsigned channel_count, const struct apparatus *apparatus,
                      const struct sampled_event *event)
{
    sample->events++;
    for (unsigned i = 0; i < event->hit_count; i++)
        if (event->hits[i].channel < channel_count)
            sample->hits[event->hits[i].channel]++;
    for (unsigned i = 0; i < event->rings.count; i++)
        add_value(&sample->radius_mm, event->rings.ring[i].radius_mm);

    union quantities pion = event_quantities(apparatus, event->hit_count, &event->rings);
    if (event->rings.count != 1 || pion.electrons > 0)
        return;
    quantities_set_ring(&pion, apparatus, event->rings.ring);
    add_value(&sample->missing_mass2_gev2, pion.missing_mass2_gev2);
}

static void take_event(struct sampler *sampler, const struct apparatus *apparatus,
                       struct sampled_event *event, int64_t now_ns)
{
    finder_run_event(sampler->finder, event->hits, event->hit_count, &event->rings);
    timing_add(&sampler->timing, sampler->geometry, event->hits, event->hit_count);
    if (sampler->newer.events == SAMPLE_HALF_EVENTS) {
        uint32_t *hits = memset(sampler->recent.hits, 0, sampler->channel_count * sizeof(*hits));
        sampler->recent = sampler->newer;
        sampler->newer = empty_sample(hits, sampler->recent.radius_mm.low, sampler->recent.radius_mm.high);
    }
    add_event(&sampler->recent, sampler->channel_count, apparatus, event);
    add_event(&sampler->newer, sampler->channel_count, apparatus, event);
    sampler->events++;
    if (event->rings.count || !sampler->shown.rings.count || sampler->shown_ns != now_ns) {
        sampler->shown.hit_count = event->hit_count;
        memcpy(sampler->shown.hits, event->hits, event->hit_count * sizeof(struct hit));
        rings_copy(&sampler->shown.rings, &event->rings);
        sampler->shown_ns = now_ns;
    }
}

void sampler_visit(struct sampler *sampler, const struct apparatus *apparatus, int64_t now_ns)
{
    for (unsigned queue = 0; queue < sampler->queues; queue++) {
        const struct frame_ring *frame_ring = sampler->frame_rings[queue];
        uint64_t end = FRAME_RING_LOAD(frame_ring->cells_released);
        uint64_t first = end - MIN(end - sampler->cells_seen[queue], sampler->cells_a_visit);
        sampler->cells_seen[queue] = end;

        /* All are copied first, since the intake would overwrite them while their rings are being found. */
        unsigned count = 0;
        struct hit *hits = sampler->copied_hits;
        for (uint64_t cell = first; cell < end;) {
            unsigned hit_count = sampler->copied_counts[count] = frame_ring_sample(frame_ring, cell, hits);
            count += hit_count > 0; /* a flawed event travels without its hits */
            hits += hit_count;
            cell += event_cells(hit_count);
        }
        hits = sampler->copied_hits;
        for (unsigned i = 0; i < count; hits += sampler->copied_counts[i++]) {
            sampler->event.hit_count = sampler->copied_counts[i];
            memcpy(sampler->event.hits, hits, sampler->copied_counts[i] * sizeof(*hits));
            take_event(sampler, apparatus, &sampler->event, now_ns);
        }
    }
}

#include "trigger/monitor/sampler.h"

#include "common/base/error.h"
#include "common/physics/quantities.h"
#include "gpu-pipe/finders/finder.h"

#include <stdlib.h>
#include <string.h>

/* Shows the tail of K -> mu nu, the peak of K -> pi pi0, and the decays to three pions. */
static const float missing_mass2_low_gev2 = -0.1F, missing_mass2_high_gev2 = 0.15F;

/* Fitted radii scatter past the limit. */
static const float radius_margin = 1.1F;

static void clear_spectrum(struct spectrum *spectrum)
{
    *spectrum = (struct spectrum){.low = spectrum->low, .high = spectrum->high};
}

static void clear_sample(struct sample *sample)
{
    sample->events = 0;
    memset(sample->hits, 0, sizeof(sample->hits));
    clear_spectrum(&sample->radius_mm);
    clear_spectrum(&sample->missing_mass2_gev2);
}

int sampler_open(struct sampler *sampler, struct frame_ring *const *rings, const struct settings *settings,
                 const struct geometry *geometry)
{
    struct finder_settings on_cpu = settings->finder;
    on_cpu.backend = BACKEND_CPU;
    *sampler = (struct sampler){
        .newer.radius_mm = {.low = on_cpu.radius_min_mm / radius_margin,
                            .high = on_cpu.radius_max_mm * radius_margin},
        .newer.missing_mass2_gev2 = {.low = missing_mass2_low_gev2, .high = missing_mass2_high_gev2},
    };
    sampler->recent = sampler->newer;
    for (; sampler->queues < QUEUES_MAX && rings[sampler->queues]; sampler->queues++)
        sampler->rings[sampler->queues] = rings[sampler->queues];
    sampler->cells_a_visit =
        ceil(settings->monitor.monitor_sample_hz / SAMPLER_VISITS_A_SECOND / MAX(sampler->queues, 1));
    sampler->copies = allocate(sampler->cells_a_visit, sizeof(*sampler->copies));
    return finder_open(&sampler->finder, &on_cpu, geometry, 1);
}

void sampler_close(struct sampler *sampler)
{
    finder_close(sampler->finder);
    free(sampler->copies);
}

/* The intake may be writing the word's next lap, which its tag then tells: the race is by design. */
__attribute__((no_sanitize("thread"))) static bool read_word(const volatile uint32_t *place, uint64_t cell,
                                                             uint32_t *word)
{
    *word = *place;
    return (*word & TAG_MASK) == cell_tag(cell);
}

/* False unless an event starts at that cell, and is still whole. */
static bool copy_event(const struct frame_ring *ring, uint64_t cell, struct sampled_event *event)
{
    uint64_t first = cell * CELL_WORDS;
    uint32_t word;
    if (!read_word(&ring->words[first % FRAME_RING_WORDS], cell, &word) || !(word & WORD_OPENS_EVENT))
        return false;
    event->hit_count = (uint8_t)word;
    for (unsigned i = 1; i <= event->hit_count; i++) {
        if (!read_word(&ring->words[(first + i) % FRAME_RING_WORDS], cell + i / CELL_WORDS, &word))
            return false;
        memcpy(&event->hits[i - 1], &word, sizeof(word));
    }
    return event->hit_count; /* a flawed one travels without its hits */
}

static void add_value(struct spectrum *spectrum, float value)
{
    float bin = (value - spectrum->low) / (spectrum->high - spectrum->low) * SPECTRUM_BINS;
    if (bin >= 0 && bin < SPECTRUM_BINS)
        spectrum->bin[(int)bin]++;
    else
        spectrum->outside++;
}

static void add_event(struct sample *sample, const struct apparatus *apparatus,
                      const struct sampled_event *event)
{
    sample->events++;
    for (unsigned i = 0; i < event->hit_count; i++)
        if (event->hits[i].channel < CHANNELS_MAX)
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
    if (sampler->newer.events == SAMPLE_HALF_EVENTS) {
        sampler->recent = sampler->newer;
        clear_sample(&sampler->newer);
    }
    add_event(&sampler->recent, apparatus, event);
    add_event(&sampler->newer, apparatus, event);
    sampler->events++;
    if (event->rings.count || !sampler->shown.rings.count || sampler->shown_ns != now_ns) {
        sampler->shown = *event;
        sampler->shown_ns = now_ns;
    }
}

void sampler_visit(struct sampler *sampler, const struct apparatus *apparatus, int64_t now_ns)
{
    for (unsigned queue = 0; queue < sampler->queues; queue++) {
        const struct frame_ring *ring = sampler->rings[queue];
        uint64_t end = FRAME_RING_LOAD(ring->cells_released);
        uint64_t first = end - MIN(end - sampler->cells_seen[queue], sampler->cells_a_visit);
        sampler->cells_seen[queue] = end;

        /* All are copied first, since the ring comes round sooner than their rings are found. */
        unsigned count = 0;
        for (uint64_t cell = first; cell < end; cell++)
            count += copy_event(ring, cell, &sampler->copies[count]);
        for (unsigned i = 0; i < count; i++)
            take_event(sampler, apparatus, &sampler->copies[i], now_ns);
    }
}

#include "fpga-sim/traffic/traffic.h"

#include "rt-config/thread.h"
#include "trigger/files/source.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { BATCH_EVENTS = 1 << 16, BATCH_HITS = 1 << 22 };

/* A file's events, over and over. One that fits a batch is read once. */
struct repeater {
    const char *path;
    const struct settings *settings;
    const struct geometry *geometry;
    struct event_source *source;
    struct event_batch batch;
    size_t next;
    uint64_t batches, usable, unusable; /* in the first pass, as far as it has got */
    bool first_pass;
};

static bool is_usable(const struct event_batch *batch, size_t event)
{
    unsigned first = UINT8_MAX, last = 0;
    for (uint32_t i = batch->first_hit[event]; i < batch->first_hit[event + 1]; i++) {
        first = MIN(first, batch->hits[i].time_fine);
        last = MAX(last, batch->hits[i].time_fine);
    }
    return !batch->flaw[event] && last <= first + PARTICLE_SPREAD_MAX_FINE;
}

/* Reads the next batch, starting again at the file's end. */
static int refill(struct repeater *repeater)
{
    struct event_batch *batch = &repeater->batch;
    size_t held = batch->count;
    repeater->next = 0;
    if (!repeater->first_pass && repeater->batches == 1)
        return 0;
    int status = repeater->source
                     ? 0
                     : source_open(&repeater->source, repeater->path, repeater->settings, repeater->geometry);
    batch->count = 0;
    if (status || (status = source_read(repeater->source, batch)))
        return status;

    for (size_t event = 0; repeater->first_pass && event < batch->count; event++)
        ++*(is_usable(batch, event) ? &repeater->usable : &repeater->unusable);
    repeater->batches += repeater->first_pass && batch->count;
    if (batch->count)
        return 0;
    source_close(repeater->source);
    repeater->source = NULL;
    repeater->first_pass = false;
    batch->count = repeater->batches == 1 ? held : 0;
    return repeater->usable
               ? 0
               : FAIL(ENODATA, "%s: none of its events can be sent: each is unjudged or spans over 12 ns",
                      repeater->path);
}

static int next_event(void *context, struct particle *particle)
{
    struct repeater *repeater = context;
    const struct event_batch *batch = &repeater->batch;
    do {
        for (int status; repeater->next == batch->count;)
            if ((status = refill(repeater)))
                return status;
    } while (!is_usable(batch, repeater->next++));
    size_t event = repeater->next - 1;
    particle->hit_count = batch_hit_count(batch, event);
    memcpy(particle_hits(particle), batch->hits + batch->first_hit[event],
           particle->hit_count * sizeof(struct hit));
    return 0;
}

void traffic_settle(void *options, const struct settings *settings)
{
    struct traffic_options *traffic = options;
    traffic->is_crowded = models_of(settings)->kaons.beam == BEAM_CROWD;
    if (!traffic->rate_hz)
        traffic->rate_hz = traffic->is_crowded ? 100e3 : 10e6;
}

int traffic_generate_with(const struct traffic_options *options, uint64_t events,
                          const struct settings *settings, const struct geometry *geometry,
                          const struct spill_sinks *sinks, struct spill_extras *extras,
                          struct spill_tally *tally)
{
    struct kaon_model kaons = kaon_model_of(settings);
    struct beam_config beam = {geometry,
                               &settings->finder,
                               {.stray_hits = options->stray_hits},
                               options->seed + extras->number,
                               events,
                               .rate_hz = options->rate_hz,
                               .kaons = beam_has_kaons(&models_of(settings)->kaons) ? &kaons : NULL,
                               .threads = extras->threads};
    if (!beam.kaons && models_of(settings)->kaons.beam == BEAM_CROWD)
        beam.crowd =
            (struct crowd_load){models_of(settings)->kaons.crowd_rings, settings->finder.stray_hits, false};
    if (!options->from[0])
        return spill_generate(&beam, settings, sinks, extras, tally);
    if (beam.kaons)
        return FAIL(EUSAGE,
                    "--from gives the events, so there can be no kaon beam: leave out 'beam' and 'decay'");

    void *block = allocate(1, batch_bytes(BATCH_EVENTS, BATCH_HITS));
    struct settings reading = *settings;
    reading.input.input = INPUT_BOARDS; /* the setting names what is sent */
    struct repeater repeater = {options->from, &reading, geometry,
                                .batch = batch_in(block, BATCH_EVENTS, BATCH_HITS), .first_pass = true};
    int status = 0;
    while (!events && repeater.first_pass && !status)
        status = refill(&repeater);
    beam.events = events ? events : repeater.usable;
    beam.given = next_event;
    beam.given_context = &repeater;
    if (!status)
        status = spill_generate(&beam, settings, sinks, extras, tally);
    if (!status && repeater.unusable && !extras->number)
        fprintf(stderr, "warptrig: %s: left out %ju events that are unjudged or span over 12 ns\n",
                options->from, (uintmax_t)repeater.unusable);
    source_close(repeater.source);
    free(block);
    return status;
}

bool traffic_can_go_on(const struct traffic_options *options)
{
    struct stat file;
    return !options->from[0] || (!stat(options->from, &file) && S_ISREG(file.st_mode));
}

unsigned traffic_threads(bool is_live)
{
    return is_live ? 1 : usable_cores();
}

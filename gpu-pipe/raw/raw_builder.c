#include "gpu-pipe/raw/raw_builder.h"

#include "common/base/error.h"
#include "common/base/prefetch.h"
#include "formats/raw/front_end.h"
#include "gpu-pipe/raw/decode.h"
#include "gpu-pipe/raw/events.h"

#include <math.h>
#include <stdlib.h>

/* A hit's time after its event's must fit a byte, with room for pile-up. */
enum { TIMED_WINDOW_MAX_FINE = 128 };

static void make_tables(struct raw_tables *tables, const struct settings *settings,
                        const struct geometry *geometry)
{
    const struct input_settings *input = &settings->input;
    tables->input = settings_input(settings);
    tables->window_fine = fine_of_ns(settings->detector.merge_window_ns);
    tables->lead_fine = 1024 + 6 * tables->window_fine;
    tables->trail_fine = HIT_TIME_MAX_FINE + BUILDER_GLUE_FINE + 2 * tables->window_fine;
    tables->has_hit_times = tables->window_fine <= TIMED_WINDOW_MAX_FINE && !settings->finder.no_hit_times;
    tables->uses_widths = input->width_min_ns || input->slew_a_width;
    tables->slices_overlap = input->slices_overlap;
    tables->event_hits_min = input->event_hits_min;
    tables->width_min_fine = fine_of_ns(input->width_min_ns);
    tables->width_max_fine = tables->uses_widths ? fine_of_ns(input->width_max_ns) : 0;
    tables->width_usual_fine = fine_of_ns(input->width_usual_ns);
    tables->slew_65536ths = lround(input->slew_a_width * 65536);
    tables->trb3_start_ps = llround(input->trb3_window_start_ns * 1000);
    tables->trb3_ignored_errors = input->trb3_ignored_errors;

    struct tdc_source sources[SOURCES_MAX];
    tables->source_count = front_end_sources(tables->input, geometry, sources);
    for (unsigned i = 0; i < tables->source_count; i++) {
        const struct tube *first = &geometry->tube[sources[i].first_channel];
        while (first->state == TUBE_ABSENT)
            first++;
        tables->source[i] = (struct raw_source){sources[i], first->reference_fine};
    }
    for (unsigned channel = 0; channel < CHANNELS_MAX; channel++) {
        const struct tube *tube = &geometry->tube[channel];
        tables->channel[channel] =
            (struct raw_channel){lround(tube->t0_ns / FINE_NS), tube->state, tube->fine};
    }
}

struct raw_builder *raw_builder_open(const struct settings *settings, const struct geometry *geometry,
                                     struct frame_ring *const *frame_rings, unsigned queues)
{
    struct raw_builder *builder = allocate(1, sizeof(*builder));
    make_tables(&builder->tables, settings, geometry);
    builder->queues = queues;
    for (unsigned queue = 0; queue < queues; queue++)
        builder->frame_rings[queue] = frame_rings[queue];
    builder->memory_bytes = sizeof(struct raw_memory) + (size_t)queues * RAW_PAYLOAD_BYTES;
    builder->memory = allocate(1, builder->memory_bytes);
    builder->scratch = allocate(1, sizeof(*builder->scratch));
    return builder;
}

void raw_builder_close(struct raw_builder *builder)
{
    if (!builder)
        return;
    free(builder->memory);
    free(builder->scratch);
    free(builder);
}

WIDEST_VECTORS static void build(struct raw_builder *builder, struct raw_job *job)
{
    struct raw_scratch *scratch = builder->scratch;
    uint64_t *cells = &builder->cells[job->order.ring];
    scratch->order = job->order;
    raw_decode(&builder->tables, scratch, job, (const uint32_t *)raw_builder_payloads(builder, 0));
    raw_find_events(&builder->tables, scratch);
    *cells = raw_take_cells(scratch, *cells);
    raw_write_events(&builder->tables, scratch, builder->frame_rings[job->order.ring]);
    job->result = scratch->made.result;
}

void raw_builder_post(struct raw_builder *builder, uint64_t number, struct raw_order order)
{
    struct raw_job *job = raw_builder_job(builder, number);
    order.turn = builder->turns[order.ring]++;
    job->order = order;
    FRAME_RING_STORE(job->posted, number + 1);
    /* The GPU has read the next job's slices, and their lines would come back one by one. */
    prefetch_bytes(raw_builder_job(builder, number + 1)->slice, order.slice_count * sizeof(*job->slice),
                   TO_WRITE);
    if (builder->cuda)
        return;
    build(builder, job);
    job->finished = number + 1;
}

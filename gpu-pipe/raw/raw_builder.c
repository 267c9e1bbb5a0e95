#include "gpu-pipe/raw/raw_builder.h"

#include "common/base/error.h"
#include "common/base/prefetch.h"
#include "formats/raw/front_end.h"
#include "gpu-pipe/raw/decode.h"
#include "gpu-pipe/raw/events.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A hit's time after its event's must fit a byte, with room for pile-up. */
enum { TIMED_WINDOW_MAX_FINE = 128 };

static void make_tables(struct raw_tables *tables, const struct settings *settings)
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
}

static void map_channels(struct raw_tables *tables, const struct geometry *geometry)
{
    struct tdc_source sources[SOURCES_MAX];
    tables->source_count = front_end_sources(tables->input, geometry, sources);
    struct raw_source *source = allocate(tables->source_count, sizeof(*source));
    for (unsigned i = 0; i < tables->source_count; i++) {
        const struct tube *first = &geometry->tube[sources[i].first_channel];
        while (first->state == TUBE_ABSENT)
            first++;
        source[i] = (struct raw_source){sources[i], first->reference_fine,
                                        geometry_board(geometry, sources[i].first_channel)};
        tables->channel_count = sources[i].first_channel + sources[i].channel_count;
    }
    struct raw_channel *channel = allocate(tables->channel_count + 1, sizeof(*channel));
    for (unsigned i = 0; i < tables->channel_count; i++) {
        const struct tube *tube = &geometry->tube[i];
        channel[i] = (struct raw_channel){lround(tube->t0_ns / FINE_NS), tube->state, tube->fine};
    }
    tables->source = source;
    tables->channel = channel;
}

/* An edge may lie as far ahead as a slice is long, and as its source's channels are apart in time. */
static unsigned frames_carried(const struct raw_tables *tables, const struct input_settings *input)
{
    int32_t early_fine = 0, late_fine = 0;
    for (const struct raw_channel *channel = tables->channel;
         channel < tables->channel + tables->channel_count; channel++) {
        early_fine = MIN(early_fine, channel->t0_fine);
        late_fine = MAX(late_fine, channel->t0_fine);
    }
    int32_t span_fine = MAX(input->tel62_slots * PERIOD_FINE, (uint64_t)fine_of_ns(input->trb3_window_ns));
    return (span_fine + late_fine - early_fine) / FRAME_FINE + 3;
}

struct raw_builder *raw_builder_open(const struct settings *settings, const struct geometry *geometry,
                                     struct frame_ring *const *frame_rings, unsigned queues,
                                     uint8_t *payloads)
{
    struct raw_builder *builder = allocate(1, sizeof(*builder));
    struct raw_tables *tables = &builder->tables;
    make_tables(tables, settings);
    map_channels(tables, geometry);
    unsigned frames = frames_carried(tables, &settings->input);
    assert(frames <= UINT8_MAX); /* as in a raw_slice */
    tables->carry_count = 2U << (31 - __builtin_clz(frames + RAW_JOBS));
    /* Not allocate(), which would touch it all. */
    tables->carry = reallocate(NULL, tables->carry_count, sizeof(struct raw_carry));
    for (unsigned i = 0; i < tables->carry_count; i++)
        memset(tables->carry[i].count, 0, sizeof(tables->carry->count));
    builder->queues = queues;
    for (unsigned queue = 0; queue < queues; queue++)
        builder->frame_rings[queue] = frame_rings[queue];
    builder->memory = allocate(1, sizeof(*builder->memory));
    builder->payloads = payloads ? payloads : (builder->own_payloads = allocate(queues, RAW_PAYLOAD_BYTES));
    builder->scratch = allocate(1, sizeof(*builder->scratch));
    return builder;
}

void raw_builder_close(struct raw_builder *builder)
{
    if (!builder)
        return;
    free((void *)builder->tables.source);
    free((void *)builder->tables.channel);
    free(builder->tables.carry);
    free(builder->memory);
    free(builder->own_payloads);
    free(builder->scratch);
    free(builder);
}

WIDEST_VECTORS static void build(struct raw_builder *builder, struct raw_job *job, uint64_t number)
{
    struct raw_scratch *scratch = builder->scratch;
    uint64_t *cells = &builder->cells[job->order.ring];
    scratch->order = job->order;
    scratch->job = number;
    raw_decode(&builder->tables, scratch, job, (const uint32_t *)raw_builder_payloads(builder, 0));
    raw_take_carried(&builder->tables, scratch);
    raw_find_events(&builder->tables, scratch);
    *cells = raw_take_cells(scratch, *cells);
    struct frame_ring *ring = builder->frame_rings[job->order.ring];
    raw_write_words(&builder->tables, scratch, ring->words, true);
    raw_write_notes(&builder->tables, scratch, ring);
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
    build(builder, job, number);
    job->finished = number + 1;
}

/* Builds frames of raw hits into events, on the GPU or the CPU. Jobs are posted and finish in order. One
 * thread, but for the payloads, which each queue's receiver writes. */
#pragma once

#include "common/settings/settings.h"
#include "gpu-pipe/backend/device.h"
#include "gpu-pipe/raw/job.h"

C_API_BEGIN

/* Multiprocessors that it keeps to itself on a GPU. */
enum { RAW_BUILDER_BLOCKS = 24 };

struct raw_builder {
    struct raw_tables tables;
    struct raw_memory *memory;
    uint8_t *payloads, *own_payloads; /* a circle for each queue */
    struct frame_ring *frame_rings[QUEUES_MAX];
    unsigned queues;
    uint16_t turns[QUEUES_MAX]; /* by ring */

    struct cuda_builder *cuda; /* or else: */
    struct raw_scratch *scratch;
    uint64_t cells[QUEUES_MAX]; /* taken of each ring */
};

/* Builds on the CPU, until cuda_builder_open(). The rings must outlive it, and so must `payloads`, which is
 * the card's circle, or NULL. */
struct raw_builder *raw_builder_open(const struct settings *settings, const struct geometry *geometry,
                                     struct frame_ring *const *frame_rings, unsigned queues,
                                     uint8_t *payloads);
void raw_builder_close(struct raw_builder *builder);

static inline uint8_t *raw_builder_payloads(const struct raw_builder *builder, unsigned queue)
{
    return builder->payloads + (size_t)queue * RAW_PAYLOAD_BYTES;
}

static inline struct raw_job *raw_builder_job(const struct raw_builder *builder, uint64_t number)
{
    return &builder->memory->jobs[number % RAW_JOBS];
}

/* For the next job, whose slices are written. On the CPU it is finished at once. */
void raw_builder_post(struct raw_builder *builder, uint64_t number, struct raw_order order);

static inline bool raw_builder_has_finished(const struct raw_builder *builder, uint64_t number)
{
    return FRAME_RING_LOAD(raw_builder_job(builder, number)->finished) == number + 1;
}

/* The pipe's, which has registered the rings. They follow the rules of cuda_feed_open() and its kin. */
int cuda_builder_open(struct raw_builder *builder, const struct gpu_device *device,
                      uint32_t *const near_words[QUEUES_MAX]); /* from cuda_feed_near_words(), or NULL */
int cuda_builder_start(struct raw_builder *builder);
int cuda_builder_check(struct raw_builder *builder);
void cuda_builder_stop(struct raw_builder *builder);
void cuda_builder_close(struct raw_builder *builder);

C_API_END

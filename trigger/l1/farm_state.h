/* What the files of the farm share. */
#pragma once

#include "common/base/queue.h"
#include "dpdk-rx/front.h"
#include "formats/mep/unpack.h"
#include "formats/wire/reassembly.h"
#include "trigger/l1/events/builder.h"
#include "trigger/l1/farm.h"

#include <pthread.h>

enum { BATCH_EVENTS = 1024 };

/* One queue's share of a burst. */
struct burst_report {
    uint32_t burst;
    const struct settings *settings;
    struct mep_burst span;
    uint64_t batches; /* this and the books: since the run began */
    struct books books;
};

/* A receive queue, with its cycle of batches. The first three count batches: filled >= claimed >=
 * collected. */
struct farm_receiver {
    alignas(CACHE_LINE_BYTES) _Atomic uint64_t filled;
    alignas(CACHE_LINE_BYTES) _Atomic uint64_t claimed;
    alignas(CACHE_LINE_BYTES) _Atomic uint64_t collected;
    struct farm_batch *batches;
    struct queue reports;
    _Atomic uint32_t bursts_begun; /* the number of its latest burst, plus 1 */
    atomic_bool stopped;

    /* The receiver's. */
    alignas(CACHE_LINE_BYTES) struct farm *farm;
    struct front front;
    struct reassembly reassembly;
    struct mep_builder *builder;
    struct farm_batch *filling; /* or NULL */
    int64_t filling_since_ns;
    int64_t caught_up_ns; /* when the ports last had nothing more */
    bool in_burst, report_waits;
    const struct settings *settings;
    struct burst_report report;
    struct books books;

    /* The collector's. */
    alignas(CACHE_LINE_BYTES) uint32_t bursts_ended;
    struct books reported;
};

struct worker {
    alignas(CACHE_LINE_BYTES) struct farm *farm;
    unsigned next_receiver;
    struct levels *levels;
    const struct settings *settings; /* that its levels have */
    struct level_work work;
    struct farm_effort effort;
    atomic_bool faulted;
    char fault[256];
    struct unpacker unpacker;
};

struct farm {
    struct farm_config config;
    unsigned queues;
    struct mep_deal deal;
    size_t batch_count, batch_bytes; /* of each receiver, and of each batch's MEPs */
    struct farm_receiver *receivers;
    struct worker *workers;
    atomic_bool draining;

    /* Taken once a burst by each receiver, so that all have the same number and settings for it. */
    pthread_mutex_t lock;
    _Atomic uint32_t bursts_begun;
    _Atomic uint32_t bursts_marked; /* the latest whose end a sender has marked, plus 1 */
    unsigned receivers_in_burst;
    const struct settings *_Atomic in_force, *newest; /* the monitor reads the first without the lock */
    struct offer {
        struct settings settings;
        struct offer *earlier;
    } * offers;

    /* The collector's. */
    alignas(CACHE_LINE_BYTES) uint32_t burst;
    unsigned next_receiver;
    struct farm_receiver *lent; /* the receiver whose batch farm_collect() last gave out */
    bool has_report, goes_on;
    struct farm_burst report;
    struct geometry_fit fit; /* of this burst */
    struct books books, told;
};

bool farm_receiver_poll(void *receiver);
bool farm_worker_poll(void *worker);

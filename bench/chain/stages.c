#include "bench/chain/stages.h"

#include "common/base/error.h"
#include "common/base/histogram.h"

#include <stdlib.h>

/* The finder's clock and the host's drift apart, so their offset is found anew for this many entries. */
enum { STRETCH_ENTRIES = 256 };

static const char *const stage_names[STAGES] = {"receive", "build", "to_gpu", "compute", "back", "send"};

struct stage {
    struct histogram histogram;
    double total_ns;
};

static bool is_whole(const struct frame_stages *entry)
{
    return entry->whole && entry->answered_ns;
}

static int by_value(const void *left, const void *right)
{
    return (*(const int32_t *)left > *(const int32_t *)right) -
           (*(const int32_t *)left < *(const int32_t *)right);
}

/* The fifth percentile. The minimum would be too short whenever a start time was read late. */
static int32_t among_quickest(int32_t *durations_ns, size_t count)
{
    qsort(durations_ns, count, sizeof(*durations_ns), by_value);
    return durations_ns[count / 20];
}

/* What to add to the finder's clock to get the host's. It assumes that the quickest trips to the finder take
 * as long as the quickest trips back. */
static uint32_t clock_offset_ns(const struct frame_stages *entries)
{
    int32_t there_ns[STRETCH_ENTRIES] = {0}, back_ns[STRETCH_ENTRIES] = {0};
    uint32_t guess_ns = 0;
    size_t count = 0;
    for (const struct frame_stages *entry = entries; entry < entries + STRETCH_ENTRIES; entry++) {
        if (!is_whole(entry))
            continue;
        if (!count)
            guess_ns = entry->built_ns - entry->seen_ns;
        there_ns[count] = entry->seen_ns + guess_ns - entry->built_ns;
        back_ns[count++] = entry->collected_ns - entry->judged_ns - guess_ns;
    }
    return guess_ns + ((int64_t)among_quickest(back_ns, count) - among_quickest(there_ns, count)) / 2;
}

static void add_frame(struct stage stages[STAGES], const struct frame_stages *entry, uint32_t offset_ns)
{
    int64_t seen_ns = entry->built_ns + (int32_t)(entry->seen_ns + offset_ns - entry->built_ns);
    const int64_t passed_ns[STAGES + 1] = {entry->due_ns,
                                           entry->arrived_ns,
                                           entry->built_ns,
                                           seen_ns,
                                           seen_ns + (int32_t)(entry->judged_ns - entry->seen_ns),
                                           entry->collected_ns,
                                           entry->answered_ns};
    for (int stage = 0; stage < STAGES; stage++) {
        histogram_add(&stages[stage].histogram, passed_ns[stage + 1] - passed_ns[stage]);
        stages[stage].total_ns += passed_ns[stage + 1] - passed_ns[stage];
    }
}

struct stage_times stages_measure(const struct frame_stages table[STAGES_ENTRIES])
{
    struct stage *stages = allocate(STAGES, sizeof(*stages));
    for (const struct frame_stages *stretch = table; stretch < table + STAGES_ENTRIES;
         stretch += STRETCH_ENTRIES) {
        uint32_t offset_ns = clock_offset_ns(stretch);
        for (const struct frame_stages *entry = stretch; entry < stretch + STRETCH_ENTRIES; entry++)
            if (is_whole(entry))
                add_frame(stages, entry, offset_ns);
    }

    struct stage_times times = {.measured = true};
    for (int i = 0; i < STAGES; i++) {
        const struct histogram *histogram = &stages[i].histogram;
        times.stage[i] = (struct stage_time){stages[i].total_ns / MAX(histogram->count, 1) / 1e3,
                                             histogram_percentile_ns(histogram, 50) / 1e3,
                                             histogram_percentile_ns(histogram, 99) / 1e3};
    }
    free(stages);
    return times;
}

json_t *stages_json(const struct stage_times *times)
{
    json_t *object = json_object();
    for (int i = 0; i < STAGES; i++)
        json_object_set_new(object, stage_names[i],
                            json_pack("{sf sf sf}", "mean", times->stage[i].mean_us, "p50",
                                      times->stage[i].p50_us, "p99", times->stage[i].p99_us));
    return object;
}

void stages_print(FILE *file, const struct stage_times *times)
{
    fprintf(file, "Stages    %-8s%10s%10s%10s\n", "us", "mean", "p50", "p99");
    for (int i = 0; i < STAGES; i++)
        fprintf(file, "          %-8s%10.2f%10.2f%10.2f\n", stage_names[i], times->stage[i].mean_us,
                times->stage[i].p50_us, times->stage[i].p99_us);
}

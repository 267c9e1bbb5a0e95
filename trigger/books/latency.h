/* The trigger's own share of the latency: from when a frame's last packet was in the receiver's hands until
 * its MTP was handed to the port. The transmitter writes, and any thread may read. Zeroed is empty. */
#pragma once

#include "common/base/counter.h"
#include "common/base/histogram.h"

struct latency_counts {
    counter sum_ns, bin[HISTOGRAM_BINS];
};

static inline void latency_add(struct latency_counts *counts, int64_t duration_ns)
{
    counter_add(&counts->bin[histogram_bin(duration_ns)], 1);
    counter_add(&counts->sum_ns, MAX(duration_ns, 0));
}

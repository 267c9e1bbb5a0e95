/* `run` leaves cores for a sender on the same host, and the `rt` commands must plan as it does. */
#pragma once

#include "fpga-sim/card/serve.h"
#include "pcap-replay/replay.h"
#include "trigger/summary.h"

static inline unsigned cores_for_senders(const struct settings *settings, enum level level,
                                         enum packet_path path)
{
    return level == LEVEL_L1 ? 1U << settings->network.queues_log2
                             : replay_tasks(&settings->network) + (path == PATH_SMART_NIC ? NIC_TASKS : 0);
}

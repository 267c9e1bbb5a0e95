/* `run --record`: a capture of the trigger's input and answers. Main thread only; a thread of its own does
 * the writing, and says on standard error when it first misses a packet. */
#pragma once

#include "dpdk-rx/tap.h"
#include "pcap-replay/capture/notes.h"
#include "trigger/l0/recording_files.h"
#include "trigger/summary.h"

struct recording;

/* recording_close() must follow, whatever this returns. */
int recording_open(struct recording **opened, const struct recording_config *config);

/* For struct datapath_config. */
struct tap *recording_taps(struct recording *recording);

/* Packets so far, as the writer last counted them. */
uint64_t recording_missed(const struct recording *recording);

/* Once the poll loops have stopped: writes what is waiting. */
struct recorded recording_finish(struct recording *recording);

/* Keeps every packet that was written, whatever `status` is. Returns that, or else its own failure. Takes
 * NULL. */
int recording_close(struct recording *recording, int status);

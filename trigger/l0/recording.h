/* `run --record`: a capture of the trigger's input and answers, in one file or in many. A file has one run
 * and one set of settings, and ends with a spill. Main thread only; a thread of its own does the writing, and
 * says on standard error when it first misses a packet. */
#pragma once

#include "dpdk-rx/tap.h"
#include "pcap-replay/capture/notes.h"
#include "trigger/l0/recording_files.h"
#include "trigger/runs/runs.h"
#include "trigger/summary.h"

struct recording;

/* recording_close() must follow, whatever this returns. A plain name is opened at once. */
int recording_open(struct recording **opened, const struct recording_config *config, const struct runs *runs);

/* For struct datapath_config. */
struct tap *recording_taps(struct recording *recording);
struct spill_ends *recording_ends(struct recording *recording);

/* These three leave NULL alone. A file that fails costs its packets, which are counted, and nothing else.
 * The second is for while no spill waits to be begun or ended, as of `now_ns`. The third is for between
 * spills: it finishes the file if no more belongs in it. */
void recording_begin_spill(struct recording *recording, struct runs *runs, uint64_t spill,
                           const struct settings *settings, const struct geometry *geometry);
void recording_tend(struct recording *recording, const struct runs *runs, int64_t now_ns);
void recording_settle(struct recording *recording, const struct runs *runs, uint64_t spills_ended);

/* Packets so far, as the writer last counted them. */
uint64_t recording_missed(const struct recording *recording);

/* Once the poll loops have stopped: writes what is waiting. */
struct recorded recording_finish(struct recording *recording);

/* Keeps every packet that was written, whatever `status` is. Returns that, or else its own failure. Takes
 * NULL. */
int recording_close(struct recording *recording, int status);

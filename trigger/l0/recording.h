/* `run --record`: a capture of the trigger's input and answers, with its settings in CAPTURE.ini and any
 * geometry file in CAPTURE.geometry.csv. Main thread only; a thread of its own does the writing. */
#pragma once

#include "common/settings/settings.h"
#include "dpdk-rx/tap.h"
#include "trigger/summary.h"

struct recording_config {
    const char *path;
    size_t buffer_bytes; /* of input that may wait for the disk; rounded down to a power of two */
    const struct settings *settings;
    const struct geometry *geometry;
    double speed;
};

struct recording;

/* recording_close() must follow, whatever this returns. */
int recording_open(struct recording **opened, const struct recording_config *config);

/* For struct datapath_config. */
struct tap *recording_taps(struct recording *recording);

/* Once the poll loops have stopped: writes what is waiting. */
struct recorded recording_finish(struct recording *recording);

/* As output_close(). Takes NULL. */
int recording_close(struct recording *recording, int status);

/* Where a recording of that name keeps its settings. Valid until the next call. */
const char *recording_settings_path(const char *capture_path);

/* The --speed of the run that recorded this capture; 1 for any other capture. */
double recording_speed(const char *capture_path);

/* A recording's three files: CAPTURE, CAPTURE.ini and CAPTURE.geometry.csv. They are written under their own
 * names from the start, so that whatever ends the run leaves them; but one burst's capture has ".part" added
 * until it is whole. An earlier recording is moved aside. */
#pragma once

#include "common/event/burst.h"
#include "common/settings/settings.h"

#include <sys/types.h>

struct recording_config {
    const char *pattern;
    size_t buffer_bytes; /* of input that may wait for the disk; rounded down to a power of two */
    const struct settings *settings;
    const struct geometry *geometry;
    double speed;
};

struct recording_files {
    const char *path;
    bool is_of_burst;
    struct burst_id first_burst;
    FILE *capture;  /* has its header, and nothing buffered */
    FILE *settings; /* NULL beside a device */
    off_t note_offset;
    bool is_regular;      /* the capture, so it is ours to remove */
    char aside[PATH_MAX]; /* the folder that holds the earlier recording; or empty */
};

/* `files` starts zeroed but for those first three. recording_files_close() must follow, whatever this
 * returns. */
int recording_files_open(struct recording_files *files, const struct recording_config *config);

/* Rewrites the settings file's last line. One thread at a time. */
int recording_files_note(const struct recording_files *files, uint64_t packets_missed, bool run_has_ended);

/* A recording that `is_empty` is removed if there is an earlier one to put back, if another takes its place,
 * or if `status` is a failure. Returns `status`, or else its own failure. */
int recording_files_close(struct recording_files *files, bool is_empty, bool is_superseded, int status);

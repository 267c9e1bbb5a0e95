/* The steps of `calibrate`, in the order that they must run. Each corrects the geometry from the events. */
#pragma once

#include "common/event/batch.h"
#include "common/geometry/channel_health.h"
#include "common/input/paths.h"
#include "common/settings/settings.h"

enum { CALIBRATION_DISKS = 256 };

struct calibration {
    const struct settings *settings;
    const struct event_batch *events;
    struct geometry geometry;

    uint8_t *health; /* enum channel_health by channel; for free() */
    unsigned channels_fine_timed;
    unsigned channels_timed; /* the rest get their board's t0; 0 if the input has no hit times */
    unsigned source_count;   /* the boards; or for raw hits, their sources */
    struct tdc_source source[SOURCES_MAX];
    bool is_untimed[SOURCES_MAX]; /* it shares too few particles with the busiest */
    struct spot {
        double x_mm, y_mm; /* how far the disk's tubes were moved */
        unsigned rings;    /* with hits on both this disk and one with a lower number */
        bool measured;
    } spot[CALIBRATION_DISKS];
    double electron_radius_mm; /* 0 if there are too few rings */

    bool has_channels; /* there were events enough for all of the above */
    struct finder_settings proposed;
    size_t proposed_from_rings; /* 0 if there were too few to propose any */
};

/* For TRB3s: sets the ranges of fine counts, from the capture itself, before its events are built. */
int calibrate_fine_times(struct calibration *calibration, struct paths paths);

/* Masks the channels that fire far more or far less often than their neighbours. */
void calibrate_channels(struct calibration *calibration);

/* Sets t0_ns, to a mean of 0. */
void calibrate_times(struct calibration *calibration);

/* Proposes the finder's settings, whatever they are now. It needs no other step. */
int calibrate_finder(struct calibration *calibration);

/* Shifts each disk until its part of a ring fits the lowest disk's, and measures the electrons' radius. */
int calibrate_rings(struct calibration *calibration);

/* The proposed settings, as a section of a settings file. */
void calibration_write_finder(const struct calibration *calibration, FILE *file);

/* To standard output. */
void calibration_print_text(const struct calibration *calibration);
void calibration_print_json(const struct calibration *calibration);

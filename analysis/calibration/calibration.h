/* The steps of `calibrate`, in the order in which they must run. Each corrects the geometry from the events.
 */
#pragma once

#include "common/event/batch.h"
#include "common/geometry/channel_health.h"
#include "common/settings/settings.h"

enum { CALIBRATION_DISKS = 256 };

struct calibration {
    const struct settings *settings;
    const struct event_batch *events;
    struct geometry geometry;

    uint8_t health[CHANNELS_MAX]; /* enum channel_health */
    unsigned channels_timed;      /* 0 where the input has no hit times; the others get their board's */
    uint32_t boards_untimed;      /* they share too few particles with the first board */
    struct spot {
        double x_mm, y_mm; /* by which its tubes were moved */
        unsigned rings;    /* that it shares with a lower disk */
        bool measured;
    } spot[CALIBRATION_DISKS];
    double electron_radius_mm; /* 0 if there are too few rings */
};

/* Masks the channels that fire far more or far less often than their neighbours. */
void calibrate_channels(struct calibration *calibration);

/* Sets t0_ns, to a mean of 0. */
void calibrate_times(struct calibration *calibration);

/* Moves the disks onto the lowest one, and measures the electrons' radius. */
int calibrate_rings(struct calibration *calibration);

/* To standard output. */
void calibration_print_text(const struct calibration *calibration);
void calibration_print_json(const struct calibration *calibration);

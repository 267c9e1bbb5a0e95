/* What the finders know of the detector and the settings. Compiles as C and as CUDA.
 *
 * Finders measure from the detector's centre, in units of the largest ring's radius, so
 * that their constants hold for any detector. */
#pragma once

#include "common/geometry/geometry.h"
#include "common/settings/finder_settings.h"

C_API_BEGIN

/* The delay of a channel that has no live tube. */
#define TUBE_DEAD (1 << 20)

/* A fitted ring may come out a little larger than the largest. */
#define RADIUS_LIMIT 1.1F

/* pomh and domh try every tube as a centre, and take no more channels than this. */
enum { CENTRES_MAX = 1 << 15 };

struct finder_tube {
    float x, y;
    int delay_fine;
};

/* Passed to kernels by value. `tube` lies where the finder runs. */
struct finder_tables {
    const struct finder_tube *tube; /* by channel, and then a dead one */
    int channel_count;
    bool has_delays;

    float origin_x_mm, origin_y_mm, unit_mm;
    float pitch, reach; /* between neighbouring tubes, and from the origin to the farthest */
    float radius_min;
    float band, per_band; /* a ring's hits lie within this of its circle; and the inverse */
    float electron_hits;
    float stray_density;        /* as a share of the hits' density on the crest of the largest ring */
    int time_gap_fine;          /* hits further apart than this belong to different particles */
    warptrig_kernel_fn *kernel; /* of the custom finder on the CPU */
};

static inline size_t finder_tube_bytes(const struct finder_tables *tables)
{
    return (tables->channel_count + 1) * sizeof(*tables->tube);
}

/* Fails, and says why, for settings that do not suit each other or the detector. */
int finder_tables_check(const struct finder_settings *settings, const struct geometry *geometry);

/* The host's copy, from settings that have passed that check. */
void finder_tables_make(struct finder_tables *tables, const struct finder_settings *settings,
                        const struct geometry *geometry);
void finder_tables_free(struct finder_tables *tables);

/* The row of FINDERS with that name; or -EINVAL, with a message that lists the names. */
int finder_index(const char *name);
const char *finder_name(int index);

C_API_END

#include "fpga-sim/straws/response.h"

#include <stdlib.h>

/* Ionisation comes in clusters, which blurs distances near the wire and loses short chords near the wall. */
#define NEAR_WIRE_BLUR 2.5
#define NEAR_WIRE_MM 1.0
#define CLUSTERS_PER_MM 3.0

enum { PULSES_MAX = 4 * STRAW_HITS_MAX };

/* From the first electrons at the wire to the last. */
struct pulse {
    int channel;
    float start_ns, end_ns;
};

struct pulses {
    unsigned count; /* runs on past PULSES_MAX */
    struct pulse pulse[PULSES_MAX];
};

struct straw_model straw_model_of(const struct settings *settings)
{
    return (struct straw_model){settings->straws, settings_apparatus(settings)};
}

static void add_pulse(struct pulses *pulses, int channel, double start_ns, double end_ns)
{
    if (pulses->count < PULSES_MAX)
        pulses->pulse[pulses->count] = (struct pulse){channel, start_ns, end_ns};
    pulses->count++;
}

static void cross_straw(const struct straw_settings *settings, struct random *random, int channel,
                        double distance_mm, double time_ns, struct pulses *pulses)
{
    double chord_mm = 2 * sqrt(STRAW_RADIUS_MM * STRAW_RADIUS_MM - distance_mm * distance_mm);
    if (random_unit(random) > settings->straw_efficiency * -expm1(-CLUSTERS_PER_MM * chord_mm))
        return;
    if (random_unit(random) < settings->straw_early_share)
        distance_mm *= random_unit(random);
    double blur_mm =
        settings->straw_resolution_mm * hypot(1, NEAR_WIRE_BLUR * exp(-distance_mm / NEAR_WIRE_MM));
    double start_ns = drift_time_ns(fabs(distance_mm + blur_mm * random_normal(random)));
    add_pulse(pulses, channel, time_ns + start_ns, time_ns + fmax(start_ns, drift_time_ns(STRAW_RADIUS_MM)));
}

/* The path has been advanced to the view. */
static void cross_view(const struct straw_settings *settings, struct random *random, int index,
                       const struct waypoint *path, double time_ns, struct pulses *pulses)
{
    const struct straw_view *view = &straw_views[index];
    double across_mm = view->across_x * path->x_mm + view->across_y * path->y_mm;
    double along_mm = view->across_x * path->y_mm - view->across_y * path->x_mm;
    double slope = view->across_x * path->slopes.x + view->across_y * path->slopes.y;
    if (!(fabs(along_mm) < STRAW_LENGTH_MM / 2 && fabs(across_mm) < STRAW_LENGTH_MM && fabs(slope) < 1))
        return;
    for (int plane = 0; plane < VIEW_PLANES; plane++) {
        double in_plane_mm = across_mm + slope * view->plane_z_mm[plane];
        double straws = (in_plane_mm - straw_wire_mm(view, plane)) / (VIEW_PLANES * CELL_PITCH_MM);
        int cell = plane + VIEW_PLANES * (int)lround(straws);
        double distance_mm = fabs(in_plane_mm - straw_wire_mm(view, cell)) / sqrt(1 + slope * slope);
        if (distance_mm < STRAW_RADIUS_MM && straw_exists(view, cell))
            cross_straw(settings, random, index * VIEW_CHANNELS + cell, distance_mm,
                        time_ns + along_mm / SIGNAL_MM_PER_NS, pulses);
    }
}

static void cross_spectrometer(const struct straw_model *model, struct random *random,
                               const struct charged_particle *particle, struct pulses *pulses)
{
    struct waypoint path = flight_start(particle);
    double view_scatter_gev = scattering_gev(model->settings.chamber_radiation_lengths) / sqrt(CHAMBER_VIEWS);
    for (int view = 0; view < STRAW_VIEWS; view++) {
        if (straw_views[view].z_mm < particle->z_mm)
            continue;
        flight_advance(&model->apparatus, particle, &path, straw_views[view].z_mm);
        cross_view(&model->settings, random, view, &path, particle->time_ns, pulses);
        double momentum2 = (double)path.momentum_gev * path.momentum_gev;
        double scatter = view_scatter_gev * sqrt(momentum2 + path.mass_gev * path.mass_gev) / momentum2;
        path.slopes.x += (float)(scatter * random_normal(random));
        path.slopes.y += (float)(scatter * random_normal(random));
    }
}

static void add_noise(const struct straw_settings *settings, struct random *random, double from_ns,
                      double to_ns, struct pulses *pulses)
{
    double mean = settings->straw_noise_hz * STRAW_CHANNELS * (to_ns - from_ns) / NS_PER_S;
    for (unsigned left = random_poisson(random, mean); left; left--) {
        int channel = (int)random_below(random, STRAW_CHANNELS);
        double time_ns = random_between(random, from_ns, to_ns);
        if (straw_exists(&straw_views[channel / VIEW_CHANNELS], channel % VIEW_CHANNELS))
            add_pulse(pulses, channel, time_ns, time_ns);
    }
}

static int by_channel_and_time(const void *first, const void *second)
{
    const struct pulse *a = first, *b = second;
    return a->channel != b->channel ? a->channel - b->channel
                                    : (a->start_ns > b->start_ns) - (a->start_ns < b->start_ns);
}

unsigned straw_response(const struct straw_model *model, struct random *random,
                        const struct charged_particle *particles, size_t particle_count, int64_t trigger_fine,
                        struct straw_hit hits[STRAW_HITS_MAX])
{
    int first_fine = straw_window_start_fine(straw_timing_of(&model->settings)) - (int)(trigger_fine & 255);
    int end_fine = first_fine + 256 * STRAW_PERIODS;
    struct pulses pulses;
    pulses.count = 0;
    for (size_t i = 0; i < particle_count; i++)
        if (particles[i].time_ns > -STRAW_MEMORY_NS && particles[i].time_ns < STRAW_HORIZON_NS)
            cross_spectrometer(model, random, &particles[i], &pulses);
    add_noise(&model->settings, random, first_fine * FINE_NS, end_fine * FINE_NS, &pulses);
    if (pulses.count > PULSES_MAX)
        return pulses.count;
    qsort(pulses.pulse, pulses.count, sizeof(*pulses.pulse), by_channel_and_time);

    unsigned count = 0;
    double blind_until_ns = 0;
    for (unsigned i = 0; i < pulses.count; i++) {
        const struct pulse *pulse = &pulses.pulse[i];
        if (!i || pulse->channel != pulse[-1].channel)
            blind_until_ns = -INFINITY;
        int steps = (int)floor((pulse->start_ns / FINE_NS - first_fine) / STRAW_STEP_FINE);
        int time_fine = first_fine + steps * STRAW_STEP_FINE;
        if (pulse->start_ns > blind_until_ns && steps >= 0 && time_fine < end_fine &&
            count++ < STRAW_HITS_MAX)
            hits[count - 1] = (struct straw_hit){pulse->channel, (int16_t)time_fine};
        blind_until_ns = fmax(blind_until_ns, pulse->end_ns + model->settings.straw_dead_ns);
    }
    return count;
}

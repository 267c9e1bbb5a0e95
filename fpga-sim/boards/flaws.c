#include "fpga-sim/boards/flaws.h"

#include "common/base/error.h"
#include "fpga-sim/boards/boards.h"

double flaws_channel_offset_ns(const struct model_settings *settings, unsigned channel)
{
    struct random random = {settings->faults.fault_seed * BOARDS_CHANNELS_MAX + channel};
    return settings->boards.channel_offsets_ns * random_between(&random, -1, 1);
}

void flaws_displace(struct geometry *geometry, const struct board_settings *settings)
{
    if (!settings->spot_offsets_mm.count)
        return;
    for (struct tube *tube = geometry->tube; tube < geometry->tube + geometry->channel_count; tube++)
        if (2U * tube->disk < settings->spot_offsets_mm.count) {
            tube->x_mm += settings->spot_offsets_mm.item[2 * tube->disk];
            tube->y_mm += settings->spot_offsets_mm.item[2 * tube->disk + 1];
        }
    geometry_finish(geometry);
}

static int check_channels(const char *key, const struct value_numbers *channels,
                          const struct geometry *geometry)
{
    for (unsigned i = 0; i < channels->count; i++) {
        unsigned channel = lround(channels->item[i]);
        if (geometry_state(geometry, channel) == TUBE_ABSENT ||
            !(geometry->board_mask >> geometry_board(geometry, channel) & 1))
            return FAIL(EINVAL, "%s: the geometry has no channel %u", key, channel);
    }
    return 0;
}

int flaws_open(struct flaws *flaws, const struct model_settings *settings, const struct geometry *geometry,
               bool simulated, bool is_raw)
{
    const struct board_settings *boards = &settings->boards;
    if (!is_raw && geometry_check_stream(geometry))
        return -ERANGE;
    if (boards->board_offsets_ns.count > howmany(geometry->channel_count, geometry->board_channels))
        return FAIL(EINVAL, "board_offsets_ns: the geometry has no board %u",
                    boards->board_offsets_ns.count - 1);
    if (settings->faults.down_frames && !(geometry->board_mask >> settings->faults.down_board & 1))
        return FAIL(EINVAL, "down_board: the geometry has no board %u",
                    (unsigned)settings->faults.down_board);
    for (unsigned board = 0; board < BOARDS_MAX && !is_raw; board++)
        if (boards->board_offsets_ns.item[board] > BOARD_OFFSET_MAX_NS)
            return FAIL(ERANGE, "board_offsets_ns: over %d ns takes raw hits: see --input",
                        BOARD_OFFSET_MAX_NS);
    if (boards->spot_offsets_mm.count % 2)
        return FAIL(EINVAL, "spot_offsets_mm: each disk needs an x and a y");
    if (check_channels("dead_channels", &boards->dead_channels, geometry) ||
        check_channels("hot_channels", &boards->hot_channels, geometry))
        return -EINVAL;

    *flaws =
        (struct flaws){boards,
                       {settings->faults.fault_seed},
                       .any = boards->dead_channels.count || boards->hot_channels.count,
                       .channel = allocate(BOARDS_MAX * geometry->board_channels, sizeof(*flaws->channel))};
    for (unsigned i = 0; i < boards->dead_channels.count; i++)
        flaws->channel[lround(boards->dead_channels.item[i])].dead = true;

    int32_t latest_fine = 0;
    for (unsigned channel = 0; channel < geometry->channel_count; channel++) {
        const struct tube *tube = &geometry->tube[channel];
        double t0_ns = simulated && tube->state == TUBE_LIVE ? tube->t0_ns : 0;
        int32_t late_fine = lround((t0_ns + flaws_channel_offset_ns(settings, channel)) / FINE_NS);
        flaws->channel[channel].late_fine = late_fine;
        flaws->earliest_fine = MIN(flaws->earliest_fine, late_fine);
        latest_fine = MAX(latest_fine, late_fine);
        flaws->any |= late_fine != 0;
    }
    if (latest_fine - flaws->earliest_fine + RICH_SPREAD_FINE > PARTICLE_SPREAD_MAX_FINE)
        return FAIL(ERANGE, "t0_ns and channel_offsets_ns span %.1f ns, more than a board's cluster holds",
                    (latest_fine - flaws->earliest_fine) * FINE_NS);
    return 0;
}

void flaws_apply(struct flaws *flaws, struct particle *particle)
{
    if (!flaws->any)
        return;
    unsigned count = 0;
    for (unsigned i = 0; i < particle->hit_count; i++) {
        struct hit hit = particle_hits(particle)[i];
        int late_fine = flaws->channel[hit.channel].late_fine - flaws->earliest_fine;
        hit.time_fine = MIN(hit.time_fine + late_fine, PARTICLE_SPREAD_MAX_FINE);
        if (!flaws->channel[hit.channel].dead)
            particle_hits(particle)[count++] = hit;
    }

    enum { NOISE_SPREAD_FINE = 64 };
    const struct value_numbers *hot = &flaws->settings->hot_channels;
    for (unsigned i = 0; i < hot->count && count < (particle->crowd_hits ? EVENT_HITS_MAX : SMALL_HITS_MAX);
         i++)
        if (random_unit(&flaws->random) < flaws->settings->hot_share)
            particle_hits(particle)[count++] =
                (struct hit){.channel = lround(hot->item[i]),
                             .time_fine = random_below(&flaws->random, NOISE_SPREAD_FINE)};
    particle->hit_count = count;
    particle->time_fine = MAX(particle->time_fine + flaws->earliest_fine, 0);
}

#include "analysis/calibration/calibration.h"
#include "common/base/json.h"
#include "common/base/text.h"
#include "common/geometry/board_t0.h"

static unsigned count_unsure(const struct calibration *calibration)
{
    unsigned count = 0;
    for (unsigned channel = 0; channel < calibration->geometry.channel_count; channel++)
        count += calibration->health[channel] == CHANNEL_UNSURE;
    return count;
}

static double t0_ns_of(const struct calibration *calibration, unsigned index)
{
    const struct tdc_source *source = &calibration->source[index];
    return channels_t0_ns(&calibration->geometry, source->first_channel, source->channel_count);
}

static bool is_timed(const struct calibration *calibration, unsigned index)
{
    return calibration->channels_timed && !calibration->is_untimed[index];
}

#define PROPOSED_KEYS(X) X(radius_min_mm) X(radius_max_mm) X(electron_hits) X(stray_hits) X(ring_blur)

void calibration_write_finder(const struct calibration *calibration, FILE *file)
{
#define WRITE_KEY(key) fprintf(file, #key " = %g\n", calibration->proposed.key);
    fputs("[finder]\n", file);
    PROPOSED_KEYS(WRITE_KEY)
}

static json_t *finder_json(const struct calibration *calibration)
{
#define SET_KEY(key) json_object_set_new(object, #key, json_real(calibration->proposed.key));
    if (!calibration->proposed_from_rings)
        return json_null();
    json_t *object = json_object();
    PROPOSED_KEYS(SET_KEY)
    return object;
}

void calibration_print_json(const struct calibration *calibration)
{
    if (!calibration->has_channels) {
        print_json_line(stdout, json_pack("{sI so}", "events", (json_int_t)calibration->events->count,
                                          "finder", finder_json(calibration)));
        return;
    }
    json_t *boards = json_object(), *spots = json_object();
    char key[16];
    for (unsigned i = 0; i < calibration->source_count; i++) {
        snprintf(key, sizeof(key), "%u", calibration->source[i].id);
        if (is_timed(calibration, i))
            json_object_set_new(boards, key, json_real(t0_ns_of(calibration, i)));
    }
    for (unsigned disk = 0; disk < CALIBRATION_DISKS; disk++) {
        const struct spot *spot = &calibration->spot[disk];
        snprintf(key, sizeof(key), "%u", disk);
        if (spot->measured)
            json_object_set_new(
                spots, key,
                json_pack("{sf sf si}", "x_mm", spot->x_mm, "y_mm", spot->y_mm, "rings", spot->rings));
    }
    print_json_line(
        stdout,
        json_pack(
            "{sI so so si si so so so so}", "events", (json_int_t)calibration->events->count, "hot_channels",
            channel_health_json(&calibration->geometry, calibration->health, CHANNEL_HOT), "dead_channels",
            channel_health_json(&calibration->geometry, calibration->health, CHANNEL_DEAD), "channels_unsure",
            count_unsure(calibration), "channels_timed", calibration->channels_timed, "board_t0_ns", boards,
            "spot_offsets", spots, "electron_radius_mm",
            calibration->electron_radius_mm ? json_real(calibration->electron_radius_mm) : json_null(),
            "finder", finder_json(calibration)));
}

static void print_channels(const char *label, const struct calibration *calibration,
                           enum channel_health health)
{
    unsigned count = 0;
    printf("%-9s", label);
    for (unsigned channel = 0; channel < calibration->geometry.channel_count; channel++)
        if (calibration->health[channel] == health)
            printf("%s %u", count++ ? "," : "", channel);
    puts(count ? "" : " none");
}

static void print_detector(const struct calibration *calibration)
{
    const struct geometry *geometry = &calibration->geometry;
    print_channels("Hot", calibration, CHANNEL_HOT);
    print_channels("Dead", calibration, CHANNEL_DEAD);
    if (count_unsure(calibration))
        printf("Unsure    %u channels lie where too little light falls to tell if they are dead\n",
               count_unsure(calibration));
    printf("Times     %u of %u channels measured\n", calibration->channels_timed, geometry->tube_count);
    for (unsigned i = 0; i < calibration->source_count; i++)
        if (is_timed(calibration, i))
            printf("Board %-3u %+.2f ns\n", calibration->source[i].id, t0_ns_of(calibration, i));
        else if (calibration->is_untimed[i])
            printf("Board %-3u NOT IN TIME WITH THE BUSIEST, OR TOO FEW HITS\n", calibration->source[i].id);

    bool any_spot = false;
    for (const struct spot *spot = calibration->spot; spot < calibration->spot + CALIBRATION_DISKS; spot++) {
        if (spot->measured)
            printf("Disk %-4td moved by %+.2f, %+.2f mm, from %s rings\n", spot - calibration->spot,
                   spot->x_mm, spot->y_mm, count_text(spot->rings));
        any_spot |= spot->measured;
    }
    if (!any_spot)
        puts("Disks     not moved: too few rings fall on two of them");
    if (calibration->electron_radius_mm)
        printf("Electrons set radius_max_mm = %.1f under [finder]\n", calibration->electron_radius_mm);
    else
        puts("Electrons too few rings for a radius");
}

void calibration_print_text(const struct calibration *calibration)
{
    printf("Events    %s\n", count_text(calibration->events->count));
    if (calibration->has_channels)
        print_detector(calibration);
    else
        puts("Channels  not calibrated: too few events");
    if (!calibration->proposed_from_rings) {
        puts("Finder    too few rings to propose its settings");
        return;
    }
    printf("Finder    proposed from %s rings:\n\n", count_text(calibration->proposed_from_rings));
    calibration_write_finder(calibration, stdout);
}

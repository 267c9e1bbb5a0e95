#include "fpga-sim/boards/unmet.h"

void unmet_say(const char *key, const char *why)
{
    fprintf(stderr, "warptrig: '%s' was asked for, but never occurred: %s\n", key, why);
}

static void say_if(bool unmet, const char *key, const char *why)
{
    if (unmet)
        unmet_say(key, why);
}

static const struct link_tally none;
static const char not_sent[] = "it acts on the board stream, not on MEPs";

void unmet_tell_draws(const struct model_settings *settings, const struct model_run *run)
{
    const struct fault_settings *faults = &settings->faults;
    const struct link_tally *tally = run->links ? run->links : &none;
    const char *no_packet = run->links ? "no packet met it; raise it, or --events" : not_sent;
    say_if(faults->loss_share && !tally->packets_lost, "loss_share", no_packet);
    say_if(faults->loss_run_share && !tally->packets_lost_in_burst, "burst_share", no_packet);
    say_if(faults->flip_share && !tally->packets_flipped, "flip_share", no_packet);
    say_if(faults->duplicate_share && !tally->packets_duplicated, "duplicate_share", no_packet);
    say_if(faults->reorder_share && !tally->packets_reordered, "reorder_share",
           run->links && faults->reorder_frames >= run->spill_frames
               ? "'reorder_frames' is as long as the spill"
               : no_packet);
}

static void tell_link_faults(const struct model_settings *settings, const struct model_run *run)
{
    const struct fault_settings *faults = &settings->faults;
    const struct link_tally *tally = run->links ? run->links : &none;
    say_if(settings->boards.board_link_gbps && !run->links, "board_link_gbps", not_sent);

    char too_short[64];
    snprintf(too_short, sizeof(too_short), "the spill has only %ju frames", (uintmax_t)run->spill_frames);
    say_if(faults->down_frames && !tally->packets_link_down, "down_from_frame",
           !run->links                                    ? not_sent
           : faults->down_from_frame >= run->spill_frames ? too_short
                                                          : "those packets had overflowed");
}

/* Keys that do nothing without another. */
static void tell_idle_keys(const struct model_settings *settings)
{
    static struct settings defaults;
    settings_default(&defaults);
    const struct fault_settings *faults = &settings->faults, *usual = &models_of(&defaults)->faults;
    const struct board_settings *boards = &settings->boards, *usual_boards = &models_of(&defaults)->boards;
    say_if(!faults->down_frames && (faults->down_board || faults->down_from_frame),
           faults->down_board ? "down_board" : "down_from_frame", "'down_frames' is 0");
    say_if(!faults->loss_run_share && faults->loss_run_packets != usual->loss_run_packets, "burst_packets",
           "'burst_share' is 0");
    say_if(!faults->reorder_share && faults->reorder_frames != usual->reorder_frames, "reorder_frames",
           "'reorder_share' is 0");
    say_if(!boards->board_link_gbps && boards->board_buffer_bytes != usual_boards->board_buffer_bytes,
           "board_buffer_bytes", "'board_link_gbps' is 0");
    say_if(boards->hot_channels.count && !boards->hot_share, "hot_channels", "'hot_share' is 0");
    say_if(!boards->hot_channels.count && boards->hot_share && boards->hot_share != usual_boards->hot_share,
           "hot_share", "there are no 'hot_channels'");
}

void unmet_tell(const struct model_settings *settings, const struct model_run *run)
{
    if (!run->goes_on)
        unmet_tell_draws(settings, run);
    tell_link_faults(settings, run);
    tell_idle_keys(settings);
    say_if(settings->boards.spot_offsets_mm.count && run->has_given_events, "spot_offsets_mm",
           "the events of --from are not moved");
}

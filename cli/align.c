#include "analysis/calibration/coincidence.h"
#include "cli/commands.h"
#include "common/base/json.h"
#include "common/base/text.h"
#include "fpga-sim/l0tp/mtp_feed.h"
#include "trigger/l0/recording.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    PRIMITIVES_MAX = 200000, /* read from one input: enough to time it to 0.01 ns */
    ANY_REFERENCE = 0,
};

struct options {
    int reference; /* ANY_REFERENCE, or an enum l0tp_input plus 1 */
    bool json;
};

static const struct value_spec flags[] = {
    {"reference", VALUE_CHOICE, offsetof(struct options, reference), "auto|" L0TP_INPUT_NAMES, "auto",
     "auto takes the first other input that has primitives", 0, 0},
    {"json", VALUE_SWITCH, offsetof(struct options, json), NULL, NULL, "print the result as one JSON object",
     0, 0},
    {0},
};

struct source {
    struct times times;
    double lag_sum_fine; /* over its primitives: the start of the packet's frame, less the primitive's time */
    bool found;
    struct coincidence peak;
    int64_t lag_frames; /* of its packets behind the reference's, for the same particles */
};

/* Up to the end of the first burst that has primitives. */
static int read_sources(struct source *sources, const struct invocation *invocation)
{
    struct mtp_feeds *feeds;
    const struct l0tp_packet *packet;
    unsigned burst, first_burst = 0;
    int status = mtp_feeds_open(
        &feeds, &(struct mtp_feeds_config){&invocation->settings, .captures = &invocation->operands});
    for (bool more = !status; more && (status = mtp_feeds_next(feeds, &packet, &burst)) > 0;) {
        struct source *source = &sources[packet->input];
        first_burst = first_burst || !packet->header.count ? first_burst : burst;
        more = (!first_burst || burst == first_burst) && source->times.count < PRIMITIVES_MAX;
        for (unsigned i = 0; more && i < packet->header.count; i++) {
            int64_t time_fine = primitive_time_fine(packet->primitives[i]);
            if (packet->input == L0TP_RICH && packet->primitives[i].id & PRIMITIVE_FRAME_UNJUDGED)
                continue; /* it marks a whole frame, so its time is no particle's */
            times_add(&source->times, time_fine);
            source->lag_sum_fine += (int64_t)packet->header.frame * FRAME_FINE - time_fine;
        }
    }
    mtp_feeds_close(feeds);
    return MIN(status, 0);
}

static int compare(struct source *sources, enum l0tp_input reference)
{
    struct source *base = &sources[reference];
    bool any = false;
    for (struct source *source = sources; source < sources + L0TP_INPUTS; source++) {
        source->found = source != base && coincidence_find(&base->times, &source->times,
                                                           2 * L0TP_OFFSET_MAX_NS / FINE_NS, &source->peak);
        if (source->found)
            source->lag_frames = llround((source->lag_sum_fine / source->times.count +
                                          source->peak.late_fine - base->lag_sum_fine / base->times.count) /
                                         FRAME_FINE);
        any |= source->found;
    }
    bool must_find_ours = reference != L0TP_RICH && sources[L0TP_RICH].times.count;
    if (must_find_ours ? sources[L0TP_RICH].found : any)
        return 0;
    return FAIL(ENODATA, "%s within %d us of %s: are these the same burst, and long enough?",
                must_find_ours ? "rich has no coincidence peak" : "no other input has a coincidence peak",
                2 * L0TP_OFFSET_MAX_NS / 1000, value_choice_name(L0TP_INPUT_NAMES, reference));
}

/* The trigger's settings when it made the primitives: a recording's own, or else those given. */
static int network_in_force(struct network_settings *network, const struct invocation *invocation)
{
    static struct settings recorded;
    recorded = invocation->settings;
    int status = 0;
    for (size_t i = 0; i < invocation->operands.count && !status; i++) {
        const char *path = recording_settings_path(invocation->operands.item[i]);
        status = access(path, F_OK) ? 0 : settings_read(&recorded, path);
    }
    *network = recorded.network;
    return status;
}

struct advice {
    bool is_given;
    double mtp_offset_ns;
    json_int_t mtp_delay_frames, rich_skip;
};

/* The L0TP must read our packet and the reference's for the same particles together. If ours come early, we
 * delay them; if they come late even with no delay, the L0TP skips more of them. */
static struct advice advise(const struct source *ours, const struct network_settings *network,
                            const struct l0tp_settings *l0tp, enum l0tp_input reference)
{
    int64_t skip = l0tp->input[L0TP_RICH].skip;
    int64_t delay =
        (int64_t)network->mtp_delay_frames - ours->lag_frames + skip - (int64_t)l0tp->input[reference].skip;
    return (struct advice){
        .is_given = ours->found,
        .mtp_offset_ns = round(100 * (network->mtp_offset_ns - ours->peak.late_fine * FINE_NS)) / 100,
        .mtp_delay_frames = MAX(delay, 0),
        .rich_skip = skip - MIN(delay, 0),
    };
}

static void print_json(const struct source *sources, enum l0tp_input reference, const struct advice *advice)
{
    json_t *inputs = json_object();
    for (enum l0tp_input i = 0; i < L0TP_INPUTS; i++)
        if (sources[i].found)
            json_object_set_new(inputs, value_choice_name(L0TP_INPUT_NAMES, i),
                                json_pack("{sf sf sI sI}", "late_ns", sources[i].peak.late_fine * FINE_NS,
                                          "sigma_ns", sources[i].peak.sigma_fine * FINE_NS, "lag_frames",
                                          (json_int_t)sources[i].lag_frames, "pairs",
                                          llround(sources[i].peak.pairs)));
    json_t *use = advice->is_given
                      ? json_pack("{sf sI sI}", "mtp_offset_ns", advice->mtp_offset_ns, "mtp_delay_frames",
                                  advice->mtp_delay_frames, "rich_skip", advice->rich_skip)
                      : NULL;
    print_json_line(stdout,
                    json_pack("{ss so so*}", "reference", value_choice_name(L0TP_INPUT_NAMES, reference),
                              "inputs", inputs, "use", use));
}

static void print_text(const struct source *sources, enum l0tp_input reference, const struct advice *advice)
{
    printf("Against %-8s %10s %10s %11s %10s\n", value_choice_name(L0TP_INPUT_NAMES, reference), "late, ns",
           "sigma, ns", "lag, frames", "pairs");
    for (enum l0tp_input i = 0; i < L0TP_INPUTS; i++) {
        const struct source *source = &sources[i];
        const char *name = value_choice_name(L0TP_INPUT_NAMES, i);
        if (source->found)
            printf("%-16s %10.2f %10.2f %11jd %10s\n", name, source->peak.late_fine * FINE_NS,
                   source->peak.sigma_fine * FINE_NS, (intmax_t)source->lag_frames,
                   count_text(llround(source->peak.pairs)));
        else if (source->times.count && i != reference)
            printf("%-16s %10s\n", name, "no peak");
    }
    if (advice->is_given)
        printf("\nSettings to use:\n[network]\nmtp_offset_ns = %.2f\nmtp_delay_frames = "
               "%lld\n[l0tp]\nrich_skip = %lld\n",
               advice->mtp_offset_ns, advice->mtp_delay_frames, advice->rich_skip);
}

static int report(struct source *sources, const struct invocation *invocation)
{
    const struct options *options = invocation->options;
    enum l0tp_input reference = MAX(options->reference, 1) - 1;
    while (options->reference == ANY_REFERENCE && reference < L0TP_INPUTS &&
           (reference == L0TP_RICH || !sources[reference].times.count))
        reference++;
    if (reference == L0TP_INPUTS || !sources[reference].times.count)
        return FAIL(ENODATA, "%s: no primitives of %s ('warptrig inspect' lists the sources)",
                    invocation->operands.item[0],
                    reference == L0TP_INPUTS ? "a source other than ours"
                                             : value_choice_name(L0TP_INPUT_NAMES, reference));

    struct network_settings network;
    int status = network_in_force(&network, invocation);
    if (status || (status = compare(sources, reference)))
        return status;
    if (!sources[L0TP_RICH].times.count)
        fprintf(stderr, "warptrig: no settings to advise, as no primitive is ours (source 0x%02x)\n",
                (unsigned)invocation->settings.network.mtp_source_id);
    struct advice advice = advise(&sources[L0TP_RICH], &network, &invocation->settings.l0tp, reference);
    (options->json ? print_json : print_text)(sources, reference, &advice);
    return 0;
}

static int run(const struct invocation *invocation)
{
    struct source sources[L0TP_INPUTS] = {0};
    int status = read_sources(sources, invocation);
    if (!status)
        status = report(sources, invocation);
    for (enum l0tp_input i = 0; i < L0TP_INPUTS; i++)
        free(sources[i].times.fine);
    return status;
}

const struct command align_command = {
    .name = "align",
    .operands = "CAPTURE...",
    .summary = "Time our primitives against another source's, and print the settings that align them.",
    .example = "warptrig align run.pcap others.pcap --reference muv3",
    .options = flags,
    .options_bytes = sizeof(struct options),
    .setting_flags = (const char *const[]){NULL},
    .operands_min = 1,
    .operands_max = L0TP_INPUTS,
    .run = run,
};

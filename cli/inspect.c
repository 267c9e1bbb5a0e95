#include "cli/commands.h"

#include "analysis/survey/capture_summary.h"
#include "analysis/survey/mep_file.h"
#include "common/base/json.h"
#include "formats/csv/geometry_csv.h"
#include "pcap-replay/capture/notes.h"

#include <stdlib.h>

struct inspect_options {
    char filter[VALUE_TEXT_BYTES];
    bool json;
};

static const struct value_spec inspect_options[] = {
    {"filter", VALUE_TEXT, offsetof(struct inspect_options, filter), "'BPF'", NULL,
     "look only at the packets that this tcpdump expression matches", 0, 0},
    {"json", VALUE_SWITCH, offsetof(struct inspect_options, json), NULL, NULL, "print one JSON object", 0, 0},
    {0},
};

static int inspect_capture(const struct invocation *invocation, const struct geometry *geometry)
{
    const struct inspect_options *options = invocation->options;
    struct survey *survey = allocate(1, sizeof(*survey));
    struct capture_reader *reader = NULL;
    survey->meps.straw_timing = straw_timing_of(&invocation->settings.straws);
    int status = mep_sources_parse(&survey->meps.sources, invocation->settings.farm.sources, geometry);
    if (!status)
        status = capture_open_all(&reader, invocation->operands);
    if (!status && options->filter[0] && capture_set_filter(reader, options->filter))
        status = -EUSAGE;
    if (!status)
        status = survey_capture(survey, reader, invocation->operands, &invocation->settings, geometry);
    capture_close(reader);
    if (!status)
        options->json ? print_json_line(stdout, survey_json(survey)) : survey_print(survey);
    free(survey);
    return !status && recording_tell_gaps(stderr, invocation->operands) ? EXIT_LOSS : status;
}

static int inspect_meps(const struct invocation *invocation, const struct geometry *geometry)
{
    const struct inspect_options *options = invocation->options;
    struct mep_file file = {.census.straw_timing = straw_timing_of(&invocation->settings.straws)};
    int status = mep_sources_parse(&file.census.sources, invocation->settings.farm.sources, geometry);
    if (!status && !(status = mep_file_survey(&file, invocation->operands.item[0],
                                              invocation->settings.input.only_burst)))
        options->json ? print_json_line(stdout, mep_file_json(&file)) : mep_file_print(&file);
    mep_file_free(&file);
    return !status && (file.missing[0] || file.unjudged) ? EXIT_LOSS : status;
}

static int inspect(const struct invocation *invocation)
{
    const struct inspect_options *options = invocation->options;
    bool of_meps = mep_is_file(invocation->operands.item[0]);
    if (of_meps && invocation->operands.count > 1)
        return FAIL(EUSAGE, "name one file of MEPs; 'cat' joins several");
    if (of_meps && options->filter[0])
        return FAIL(EUSAGE, "--filter is for captures");
    struct geometry *geometry = allocate(1, sizeof(*geometry));
    int status = geometry_load(geometry, invocation->settings.detector.geometry);
    if (!status)
        status = (of_meps ? inspect_meps : inspect_capture)(invocation, geometry);
    geometry_release(geometry);
    free(geometry);
    return status;
}

const struct command inspect_command = {
    .name = "inspect",
    .operands = "FILE...",
    .summary =
        "Say what a capture holds, and what the trigger would ignore in it.\n"
        "FILE may also be a .mep: the boards' MEPs, or the events that L2 accepted.\n"
        "Exits with 3 if a recording or a file of accepted events lacks anything, or holds unjudged events.",
    .example = "warptrig inspect spill.pcapng.gz",
    .options = inspect_options,
    .options_bytes = sizeof(struct inspect_options),
    .setting_flags = (const char *const[]){"geometry", "udp_port", "source_id", "mtp_source_id", "sources",
                                           "ip", "fix_checksums", NULL},
    .operands_min = 1,
    .operands_max = OPERANDS_ANY,
    .only_describes = true,
    .chooses_burst = true,
    .run = inspect,
};

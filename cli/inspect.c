#include "cli/commands.h"

#include "analysis/survey/summary.h"
#include "common/base/json.h"
#include "formats/accepted/reader.h"
#include "formats/csv/geometry_csv.h"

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

static int inspect_capture(json_t **summary, const struct invocation *invocation, struct survey *survey,
                           const struct geometry *geometry)
{
    const struct inspect_options *options = invocation->options;
    struct capture_reader *reader = NULL;
    int status = capture_open(&reader, invocation->operands.item[0]);
    if (!status && options->filter[0] && capture_set_filter(reader, options->filter))
        status = -EUSAGE;
    if (!status && !(status = survey_capture(survey, reader, &invocation->settings, geometry)))
        *summary = survey_json(survey, &invocation->settings);
    capture_close(reader);
    return status;
}

static int inspect(const struct invocation *invocation)
{
    const struct inspect_options *options = invocation->options;
    const struct settings *settings = &invocation->settings;
    const char *path = invocation->operands.item[0];
    bool of_meps = mep_is_file(path);
    if (of_meps && options->filter[0])
        return FAIL(EUSAGE, "--filter is for captures");
    struct geometry *geometry = allocate(1, sizeof(*geometry));
    struct survey *survey = allocate(1, sizeof(*survey));
    json_t *summary = NULL;

    int status = geometry_load(geometry, settings->detector.geometry);
    if (!status && !(status = mep_sources_parse(&survey->meps.sources, settings->farm.sources, geometry)))
        status = of_meps ? summary_mep_file_json(&summary, path, &survey->meps)
                         : inspect_capture(&summary, invocation, survey, geometry);
    if (!status && options->json)
        print_json_line(stdout, json_incref(summary));
    else if (!status)
        (of_meps ? summary_print_mep_file : survey_print)(summary);
    json_decref(summary);
    free(survey);
    free(geometry);
    return status;
}

const struct command inspect_command = {
    .name = "inspect",
    .operands = "FILE",
    .summary = "Say what a capture holds, and what the trigger would ignore in it.\n"
               "FILE may also be a .mep: the boards' MEPs, or the events that L2 accepted.",
    .example = "warptrig inspect spill.pcapng.gz",
    .options = inspect_options,
    .options_bytes = sizeof(struct inspect_options),
    .setting_flags =
        (const char *const[]){"geometry", "udp_port", "source_id", "mtp_source_id", "sources", NULL},
    .operands_min = 1,
    .operands_max = 1,
    .run = inspect,
};

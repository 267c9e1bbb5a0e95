#include "analysis/hits/listing.h"
#include "cli/commands.h"
#include "common/base/json.h"
#include "common/base/output.h"

#include <stdlib.h>

struct options {
    char output[VALUE_TEXT_BYTES];
    bool json;
};

static const struct value_spec flags[] = {
    {"output", VALUE_PATH, offsetof(struct options, output), "CSV", NULL,
     "where the hits go (default: standard output)", 0, 0},
    {"json", VALUE_SWITCH, offsetof(struct options, json), NULL, NULL,
     "print the counts as JSON, not the rows", 0, 0},
    {0},
};

static int run(const struct invocation *invocation)
{
    const struct options *options = invocation->options;
    if (options->json && options->output[0] && output_is_stdout(options->output))
        return FAIL(EUSAGE, "only one of the rows and the counts can go to standard output");
    struct output csv = {0};
    struct decoded_counts counts = {0};
    int status = options->output[0] || !options->json ? output_open(&csv, given(options->output)) : 0;
    if (!status)
        status = hits_list(invocation->operands, &invocation->settings, csv.file, &counts);
    if ((status = output_close(&csv, status)))
        return status;
    if (options->json)
        print_json_line(stdout, decoded_counts_json(&counts));
    else
        decoded_counts_print(stderr, &counts);
    return decoded_counts_show_loss(&counts) ? EXIT_LOSS : 0;
}

const struct command hits_command = {
    .name = "hits",
    .operands = "INPUT...",
    .summary = "List the hits that a front end decodes, with no geometry.\n"
               "INPUT is a capture or an .hld file. Exits with 3 if anything in it could not be decoded.",
    .example = "warptrig hits spill.pcap --input tel62 -o hits.csv",
    .options = flags,
    .options_bytes = sizeof(struct options),
    .setting_flags = (const char *const[]){"input", "ip", "fix_checksums", NULL},
    .operands_min = 1,
    .operands_max = OPERANDS_ANY,
    .run = run,
};

#include "cli/commands.h"
#include "common/base/json.h"
#include "common/base/output.h"
#include "common/base/text.h"
#include "trigger/l1/shares.h"

#include <unistd.h>

struct options {
    char output[VALUE_TEXT_BYTES];
    bool any_numbers, json;
};

static const struct value_spec flags[] = {
    {"output", VALUE_PATH, offsetof(struct options, output), "FILE.mep", NULL,
     "the whole burst, as a new file (default: only check)", 0, 0},
    {"any_numbers", VALUE_SWITCH, offsetof(struct options, any_numbers), NULL, NULL,
     "the hosts' run and burst numbers may differ; the first file's hold", 0, 0},
    {"json", VALUE_SWITCH, offsetof(struct options, json), NULL, NULL, "print the result as one JSON object",
     0, 0},
    {0},
};

static int run(const struct invocation *invocation)
{
    static struct joined_shares joined;
    const struct options *options = invocation->options;
    if (output_is_stdout(options->output) || !access(options->output, F_OK))
        return FAIL(EUSAGE, "-o must name a new file");
    int status = shares_join(&joined, &(struct shares_config){invocation->operands, given(options->output),
                                                              &invocation->settings, options->any_numbers});
    if (status)
        return status;
    const struct stored_burst *burst = &joined.burst;
    if (options->json)
        print_json_line(stdout,
                        json_pack("{sI sI sb sI sI sI sI so?}", "run", (json_int_t)burst->id.run, "burst",
                                  (json_int_t)burst->id.burst, "complete", !joined.lacks[0], "first_event",
                                  (json_int_t)burst->first_event, "last_event", (json_int_t)burst->last_event,
                                  "events_in", (json_int_t)burst->events, "events_stored",
                                  (json_int_t)joined.events_stored, "missing",
                                  joined.lacks[0] ? json_string(joined.lacks) : NULL));
    else
        printf("Burst %u of run %u is %s: %s events came, and %s are stored\n%s", burst->id.burst,
               burst->id.run, joined.lacks[0] ? "NOT COMPLETE" : "complete", count_text(burst->events),
               count_text(joined.events_stored), joined.lacks);
    return joined.lacks[0] ? EXIT_LOSS : 0;
}

const struct command join_command = {
    .name = "join",
    .operands = "SHARE...",
    .summary =
        "Join the L1 hosts' shares of a burst, and prove it complete.\n"
        "Exits with 3 if any event is missing or unjudged, and with 1 if the files are not of one burst.",
    .example = "warptrig join host1/b7.mep host2/b7.mep host3/b7.mep -o b7.mep",
    .options = flags,
    .options_bytes = sizeof(struct options),
    .operands_min = 1,
    .operands_max = OPERANDS_ANY,
    .chooses_burst = true,
    .run = run,
};

/* What a subcommand is made of, and what all of them share. */
#pragma once

#include "common/base/error.h"
#include "common/input/paths.h"
#include "common/settings/settings.h"
#include "trigger/files/adoption.h"

#include <jansson.h>

struct invocation {
    struct settings settings;  /* defaults, then those stored with the input, then --settings, then flags */
    const void *options;       /* the command's own struct */
    struct paths operands;     /* as many as the command asks for */
    const struct flags *flags; /* command.c's own */
};

struct command {
    const char *name;     /* one word, or two: "rt check" */
    const char *operands; /* as help shows them: "INPUT"; in brackets where optional */
    const char *summary;
    const char *example;
    const struct value_spec *options; /* a row named "output" is also -o */
    size_t options_bytes;
    const char *const *setting_flags; /* keys that are flags too, ending with NULL; NULL for no settings */
    unsigned operands_min, operands_max;
    bool only_describes; /* it reads a file of accepted events whatever its settings and geometry are */
    bool chooses_burst;  /* it takes --burst, for such a file */

    /* Where set, is called first, for options whose defaults depend on the settings. */
    void (*settle)(void *options, const struct settings *settings);

    /* 0; or -errno with a message; or, when it has said all there is to say, EXIT_FAILURE or EXIT_LOSS. */
    int (*run)(const struct invocation *invocation);
};

#define OPERANDS_ANY UINT_MAX

enum { EXIT_USAGE = 2, EXIT_LOSS = 3 /* finished, but data was lost, unjudged or known to be unsound */ };

/* Parses the arguments after the command's name, runs it, prints any error, and gives the exit status.
 * It refuses a file that is named twice, so no output can replace an input, and any output that holds
 * accepted events. An input is a flag whose argument reads INPUT, or an operand that reads INPUT, CAPTURE or
 * FILE. */
int command_main(const struct command *command, int argc, char **argv);

/* --settings, the flags and --plugin. */
struct given_settings command_given(const struct invocation *invocation);

/* Whether there are any of those. */
bool command_gives_settings(const struct invocation *invocation);

/* Whether the command offers this flag. */
bool command_has_flag(const struct invocation *invocation, const char *name);

/* What --settings named; or NULL. */
const char *command_settings_path(const struct invocation *invocation);

/* Makes the settings afresh, from the file as it is now and the same flags. */
int command_reread_settings(const struct invocation *invocation, struct settings *settings);

/* The first of these flags for settings, in a list that ends with NULL, that was typed; or NULL. */
const char *command_typed_flag(const struct invocation *invocation, const char *const *names);

/* Of a run or a burst. `what` begins the error. */
int command_parse_number(uint32_t *number, const char *what, const char *text);

/* Refuses a .mep as the place for a CSV. */
int command_check_csv_path(const char *path);

/* NULL for a flag's text that was not given. */
static inline const char *given(const char *text)
{
    return text[0] ? text : NULL;
}

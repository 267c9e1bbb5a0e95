#include "cli/command.h"

#include "cli/stored_settings.h"
#include "common/base/interrupt.h"
#include "common/base/output.h"
#include "common/settings/plugin.h"
#include "formats/accepted/reader.h"
#include "formats/csv/straw_map_csv.h"
#include "fpga-sim/settings/models.h"
#include "trigger/files/source.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

enum { FLAGS_MAX = 64, FIRST_FLAG = 256, HELP_COLUMN = 30 };

struct general_options {
    char settings[VALUE_TEXT_BYTES], plugin[VALUE_TEXT_BYTES], burst[VALUE_TEXT_BYTES];
    struct value_list set;
    bool help;
};

static const struct value_spec settings_options[] = {
    {"settings", VALUE_PATH, offsetof(struct general_options, settings), "INI", NULL,
     "settings file; flags override it", 0, 0},
    {"set", VALUE_LIST, offsetof(struct general_options, set), "KEY=VALUE", NULL, "any one setting; repeats",
     0, 0},
    {"plugin", VALUE_PATH, offsetof(struct general_options, plugin), "SO", NULL,
     "your own packet decoder or ring finder", 0, 0},
};
static const struct value_spec burst_option = {"burst",   VALUE_TEXT, offsetof(struct general_options, burst),
                                               "[RUN:]N", NULL,       "of accepted events, only this burst",
                                               0,         0};
static const struct value_spec help_option = {
    "help", VALUE_SWITCH, offsetof(struct general_options, help), NULL, NULL, "show this text", 0, 0};

struct flags {
    struct general_options general;
    size_t count;
    struct option getopt[FLAGS_MAX + 1];
    struct flag {
        const struct value_spec *spec;
        void *object;        /* NULL for a setting */
        const char *setting; /* as typed; it waits until the settings file has been read */
        char name[40];
    } flag[FLAGS_MAX];
};

static void add_flag(struct flags *flags, const struct value_spec *spec, void *object)
{
    assert(spec && flags->count < FLAGS_MAX);
    struct flag *flag = &flags->flag[flags->count];
    *flag = (struct flag){.spec = spec, .object = object};
    for (size_t i = 0; spec->name[i]; i++)
        flag->name[i] = spec->name[i] == '_' ? '-' : spec->name[i];
    flags->getopt[flags->count] =
        (struct option){flag->name, spec->kind == VALUE_SWITCH ? no_argument : required_argument, NULL,
                        FIRST_FLAG + flags->count};
    flags->count++;
}

static char short_name(const struct flag *flag)
{
    return !strcmp(flag->name, "output") ? 'o' : !strcmp(flag->name, "help") ? 'h' : 0;
}

static void print_help(const struct command *command, const struct flags *flags)
{
    printf("Usage: warptrig %s%s%s [FLAGS]\n\n%s\n\n", command->name, command->operands ? " " : "",
           command->operands ? command->operands : "", command->summary);
    for (const struct flag *flag = flags->flag; flag < flags->flag + flags->count; flag++) {
        const struct value_spec *spec = flag->spec;
        int width = short_name(flag) ? printf("  -%c, ", short_name(flag)) : printf("  ");
        width += printf("--%s %s", flag->name, spec->argument ? spec->argument : "");
        printf("%*s%s", MAX(HELP_COLUMN - width, 2), "", spec->help);
        if (spec->initial)
            printf(" (default: %s)", spec->initial);
        putchar('\n');
    }
    printf("\nExample:\n  %s\n", command->example);
}

static struct flag *flag_for(struct flags *flags, int code)
{
    for (size_t i = 0; i < flags->count; i++)
        if (code == flags->getopt[i].val || code == short_name(&flags->flag[i]))
            return &flags->flag[i];
    return NULL;
}

static int parse_flags(struct flags *flags, int argc, char **argv)
{
    for (int code; (code = getopt_long(argc, argv, ":ho:", flags->getopt, NULL)) != -1;) {
        struct flag *flag = flag_for(flags, code);
        if (code == ':')
            return FAIL(EUSAGE, "%s needs a value", argv[optind - 1]);
        if (!flag && (code == 'o' || (optopt && optopt < FIRST_FLAG)))
            return FAIL(EUSAGE, "unknown flag -%c", code == 'o' ? code : optopt);
        if (!flag)
            return FAIL(EUSAGE, "unknown flag %s", argv[optind - 1]);
        const char *text = flag->spec->kind == VALUE_SWITCH ? "yes" : optarg;
        /* An unset shell variable must not choose the default, which for --sysroot is the real host. */
        if (flag->spec->kind == VALUE_PATH && !text[0])
            return FAIL(EUSAGE, "--%s: the name is empty", flag->name);
        if (!flag->object)
            flag->setting = text;
        else if (value_parse(flag->spec, text, flag->object))
            return FAIL(EUSAGE, "--%s: %s", flag->name, error_message());
    }
    return 0;
}

int command_parse_number(uint32_t *number, const char *what, const char *text)
{
    uint64_t value;
    if (value_parse(&(struct value_spec){.kind = VALUE_COUNT, .max = INT32_MAX}, text, &value))
        return FAIL(EUSAGE, "%s: %s", what, error_message());
    *number = value;
    return 0;
}

static int parse_burst(struct burst_choice *choice, const char *text)
{
    const char *colon = strchr(text, ':');
    char run[VALUE_TEXT_BYTES];
    snprintf(run, sizeof(run), "%.*s", colon ? (int)(colon - text) : 0, text);
    *choice = (struct burst_choice){.has_run = colon, .has_burst = true};
    int status = colon ? command_parse_number(&choice->id.run, "--burst", run) : 0;
    return status ? status : command_parse_number(&choice->id.burst, "--burst", colon ? colon + 1 : text);
}

static int lay_given(const void *context, struct settings *settings)
{
    const struct invocation *invocation = context;
    const struct flags *flags = invocation->flags;
    const struct general_options *general = &flags->general;
    int status = general->settings[0] ? settings_read(settings, general->settings) : 0;
    if (status || (general->burst[0] && (status = parse_burst(&settings->input.only_burst, general->burst))))
        return status;
    for (size_t i = 0; i < general->set.count; i++) {
        const char *pair = general->set.item[i], *equals = strchr(pair, '=');
        if (!equals)
            return FAIL(EUSAGE, "--set: '%s' is not KEY=VALUE", pair);
        char key[64];
        snprintf(key, sizeof(key), "%.*s", (int)(equals - pair), pair);
        if (settings_set(settings, key, equals + 1))
            return FAIL(EUSAGE, "--set: %s", error_message());
    }
    for (const struct flag *flag = flags->flag; flag < flags->flag + flags->count; flag++)
        if (flag->setting && settings_set(settings, flag->name, flag->setting))
            return FAIL(EUSAGE, "--%s", error_message());
    return general->plugin[0] ? plugin_load(settings, general->plugin) : 0;
}

struct given_settings command_given(const struct invocation *invocation)
{
    return (struct given_settings){lay_given, invocation};
}

int command_reread_settings(const struct invocation *invocation, struct settings *settings)
{
    settings_default(settings);
    return given_settings_lay(command_given(invocation), settings);
}

const char *command_settings_path(const struct invocation *invocation)
{
    return given(invocation->flags->general.settings);
}

bool command_gives_settings(const struct invocation *invocation)
{
    const struct flags *flags = invocation->flags;
    bool any = flags->general.settings[0] || flags->general.set.count || flags->general.plugin[0];
    for (const struct flag *flag = flags->flag; flag < flags->flag + flags->count; flag++)
        any |= flag->setting != NULL;
    return any;
}

bool command_has_flag(const struct invocation *invocation, const char *name)
{
    const struct flags *flags = invocation->flags;
    for (const struct flag *flag = flags->flag; flag < flags->flag + flags->count; flag++)
        if (!strcmp(flag->name, name))
            return true;
    return false;
}

const char *command_typed_flag(const struct invocation *invocation, const char *const *names)
{
    const struct flags *flags = invocation->flags;
    for (; *names; names++)
        for (const struct flag *flag = flags->flag; flag < flags->flag + flags->count; flag++)
            if (flag->setting && !strcmp(flag->name, *names))
                return *names;
    return NULL;
}

int command_check_csv_path(const char *path)
{
    return mep_is_file(path)
               ? FAIL(EUSAGE, "%s is no place for a CSV: events go there with --level l1 -o", path)
               : 0;
}

/* Empty if the flag names no file. */
static const char *path_of(const struct flag *flag)
{
    return flag->spec->kind == VALUE_PATH && flag->object ? (const char *)flag->object + flag->spec->offset
                                                          : "";
}

/* Any flag may name an output, so its file must be no other flag's, no operand and no channel map. An
 * operand or an INPUT of "-" is the file on standard input. */
static int check_files(const struct flags *flags, const struct invocation *invocation)
{
    const struct paths *operands = &invocation->operands;
    if (paths_check_distinct(*operands))
        return -EUSAGE;
    const char *named[2 + FLAGS_MAX] = {invocation->settings.detector.geometry,
                                        invocation->settings.straws.straw_map};
    size_t count = 2;
    for (size_t i = 0; i < flags->count; i++)
        if (!strcmp(path_of(&flags->flag[i]), "-") && !strcmp(flags->flag[i].spec->argument, "INPUT"))
            named[count++] = "/dev/stdin";
    for (const struct flag *flag = flags->flag; flag < flags->flag + flags->count; flag++) {
        const char *path = path_of(flag);
        if (!path[0] || !strcmp(path, "-"))
            continue;
        for (size_t i = 0; i < count + operands->count; i++)
            if (is_same_file(path, i < count ? named[i] : path_of_input(operands->item[i - count])))
                return FAIL(EUSAGE, "%s is named twice, and would be overwritten", path);
        named[count++] = path;
    }
    return 0;
}

static bool names_input(const struct flag *flag)
{
    return path_of(flag)[0] && !strcmp(flag->spec->argument, "INPUT");
}

/* Operands, or else flags, whose paths go into `flagged`. */
static struct paths inputs_of(const struct command *command, const struct invocation *invocation,
                              const char *flagged[FLAGS_MAX])
{
    const struct flags *flags = invocation->flags;
    const char *operands = command->operands ? command->operands : "";
    if (strstr(operands, "INPUT") || strstr(operands, "CAPTURE") || strstr(operands, "FILE"))
        return invocation->operands;
    size_t count = 0;
    for (const struct flag *flag = flags->flag; flag < flags->flag + flags->count; flag++)
        if (names_input(flag))
            flagged[count++] = path_of(flag);
    return (struct paths){count, flagged};
}

/* The files beside a capture that make it a recording. */
static const char *const recording_endings[] = {".ini", ".geometry.csv"};

static const char *with_ending(const char *path, const char *ending)
{
    static char joined[2 * VALUE_TEXT_BYTES];
    snprintf(joined, sizeof(joined), "%s%s", path, ending);
    return joined;
}

static int spare_events(const char *path)
{
    return mep_is_accepted_file(path)
               ? FAIL(EEXIST, "%s exists, and events are never overwritten: name a new file", path)
               : 0;
}

static int check_output(const char *path, const struct paths *inputs)
{
    for (size_t i = 0; i < inputs->count; i++)
        for (size_t k = 0; k < COUNT_OF(recording_endings); k++)
            if (is_same_file(path, with_ending(inputs->item[i], recording_endings[k])))
                return FAIL(EUSAGE, "%s is for the recording's settings, and would be overwritten", path);
    return spare_events(path);
}

static bool keeps_state(const struct flags *flags)
{
    bool keeps = false;
    for (const struct flag *flag = flags->flag; flag < flags->flag + flags->count; flag++)
        keeps |= !strcmp(flag->name, "state") && path_of(flag)[0];
    return keeps;
}

/* Nothing is written over accepted events, or over what was stored with an input. */
static int check_outputs(const struct invocation *invocation, const struct paths *inputs)
{
    const struct flags *flags = invocation->flags;
    if (mep_is_accepted_file("/dev/stdout"))
        return FAIL(EEXIST, "standard output is a file of accepted events, which are never overwritten");
    int status = spare_events(invocation->settings.trigger.choke_file);
    for (const struct flag *flag = flags->flag; !status && flag < flags->flag + flags->count; flag++) {
        const char *path = path_of(flag);
        if (!path[0] || !strcmp(path, "-") || names_input(flag) || flag->object == &flags->general)
            continue;
        if (!strcmp(flag->name, "output") && keeps_state(flags) && mep_is_accepted_file(path))
            continue; /* `run` goes on in a file beside it, or refuses it */
        const char *argument = flag->spec->argument, *ending = !strcmp(argument, "CSV") ? ".csv"
                                                               : !strcmp(argument, "SVG")
                                                                   ? ".svg"
                                                                   : strchr(argument, '.');
        if (!(status = check_output(path, inputs)) && ending)
            status = output_check_name(path, ending);
        for (size_t k = 0; !status && !strcmp(flag->name, "record") && k < COUNT_OF(recording_endings); k++)
            status = spare_events(with_ending(path, recording_endings[k]));
    }
    return status;
}

/* Loads the map, unless one came with the input. */
static int prepare_straws(struct straw_settings *straws)
{
    static struct straw_map map;
    int status = straw_timing_check(straws);
    if (status || straws->map || !straws->straw_map[0])
        return status;
    straws->map = &map;
    return straw_map_load(&map, straws->straw_map);
}

static int parse_and_run(const struct command *command, void *options, int argc, char **argv)
{
    struct flags flags = {0};
    struct invocation invocation = {.options = options, .flags = &flags};
    settings_default(&invocation.settings);
    for (const struct value_spec *spec = command->options; spec->name; spec++)
        add_flag(&flags, spec, options);
    for (const char *const *key = command->setting_flags; key && *key; key++)
        add_flag(&flags, settings_spec(&invocation.settings, *key), NULL);
    for (size_t i = 0; command->setting_flags && i < COUNT_OF(settings_options); i++)
        add_flag(&flags, &settings_options[i], &flags.general);
    if (command->chooses_burst)
        add_flag(&flags, &burst_option, &flags.general);
    add_flag(&flags, &help_option, &flags.general);

    value_set_initial(command->options, options);
    int status = parse_flags(&flags, argc, argv);
    if (status)
        return status;
    if (flags.general.help) {
        print_help(command, &flags);
        return 0;
    }

    invocation.operands = (struct paths){argc - optind, (const char *const *)argv + optind};
    if (invocation.operands.count > command->operands_max)
        return FAIL(EUSAGE, "unexpected argument '%s'", invocation.operands.item[command->operands_max]);
    if (invocation.operands.count < command->operands_min)
        return FAIL(EUSAGE, "missing %s", command->operands);
    const char *flagged[FLAGS_MAX];
    struct paths inputs = inputs_of(command, &invocation, flagged);
    if ((status = given_settings_lay(command_given(&invocation), &invocation.settings)) ||
        (status = check_files(&flags, &invocation)) || (status = check_outputs(&invocation, &inputs)))
        return status;
    status = stored_settings_adopt(&invocation, &inputs, command->only_describes);
    if (inputs.count && !command_has_flag(&invocation, "from"))
        source_follow_ending(&invocation.settings, inputs.item[0]);
    if (!status)
        status = prepare_straws(&invocation.settings.straws);
    if (command->settle)
        command->settle(options, &invocation.settings);
    return status ? status : command->run(&invocation);
}

int command_main(const struct command *command, int argc, char **argv)
{
    interrupt_catch();
    void *options = allocate(1, command->options_bytes);
    int status = parse_and_run(command, options, argc, argv);
    free(options);
    if ((!status || status == EXIT_LOSS) && (fflush(stdout) || ferror(stdout)))
        status = error_from_errno("standard output");
    if (status >= 0)
        return status;
    if (status == -EUSAGE) {
        fprintf(stderr, "warptrig: %s (see 'warptrig %s --help')\n", error_message(), command->name);
        return EXIT_USAGE;
    }
    fprintf(stderr, "warptrig: %s\n", error_message());
    return EXIT_FAILURE;
}

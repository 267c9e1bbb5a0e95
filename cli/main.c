#include "cli/commands.h"

#include <stdlib.h>
#include <string.h>

/* In the order of the help. */
static const struct command *const commands[] = {
    &demo_command,       &run_command,       &ctl_command,      &replay_command,     &trigger_command,
    &join_command,       &gen_command,       &rings_command,    &hits_command,       &inspect_command,
    &efficiency_command, &calibrate_command, &align_command,    &sim_boards_command, &sim_l0tp_command,
    &sim_nic_command,    &rt_check_command,  &rt_apply_command, &rt_restore_command, &rt_jitter_command,
    &bench_command};

/* Lists the commands whose names begin with `prefix`, if there is a `file`, and says how many they are. */
static unsigned list_commands(FILE *file, const char *prefix)
{
    unsigned count = 0;
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        const char *name = commands[i]->name, *summary = commands[i]->summary;
        bool listed = !strncmp(name, prefix, strlen(prefix));
        if (listed && file)
            fprintf(file, "  %-12s%.*s\n", name, (int)strcspn(summary, "\n"), summary);
        count += listed;
    }
    return count;
}

/* `family` is a first word with its space, as "rt ", or empty for every command. */
static void print_usage(FILE *file, const char *family)
{
    fprintf(file, "Usage: warptrig %sCOMMAND [FLAGS]\n\n", family);
    if (!family[0])
        fputs("A real-time GPU trigger for ring-imaging Cherenkov detectors.\n\n", file);
    list_commands(file, family);
    fprintf(file, "\n'warptrig %sCOMMAND --help' shows its flags and an example.%s\n", family,
            family[0] ? "" : " Start with 'warptrig demo'.");
}

/* How many arguments spell the command's name; 0 if they do not. */
static int name_words(const struct command *command, int argc, char **argv)
{
    char two_words[64];
    snprintf(two_words, sizeof(two_words), "%s %s", argv[1], argc > 2 ? argv[2] : "");
    return !strcmp(command->name, argv[1]) ? 1 : !strcmp(command->name, two_words) ? 2 : 0;
}

/* What is left when the arguments name no command. */
static int explain(int argc, char **argv, bool wants_help)
{
    char family[64];
    snprintf(family, sizeof(family), "%s ", argc > 1 ? argv[1] : "");
    if (!list_commands(NULL, family))
        family[0] = '\0';
    int next = family[0] ? 2 : 1;
    const char *word = argc > next ? argv[next] : NULL;

    if (word && !strcmp(word, "--version")) {
        puts("warptrig " WARPTRIG_VERSION);
    } else if (word ? !strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "help") : wants_help) {
        print_usage(stdout, family);
    } else {
        if (word)
            fprintf(stderr, "warptrig: unknown command '%s%s'\n\n", family, word);
        print_usage(stderr, family);
        return EXIT_USAGE;
    }
    if (!fflush(stdout) && !ferror(stdout))
        return EXIT_SUCCESS;
    perror("warptrig: standard output");
    return EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    bool wants_help = argc > 1 && !strcmp(argv[1], "help");
    argc -= wants_help;
    argv += wants_help;
    for (size_t i = 0; argc > 1 && i < COUNT_OF(commands); i++) {
        int words = name_words(commands[i], argc, argv);
        if (words && wants_help)
            return command_main(commands[i], 2, (char *[]){argv[0], (char[]){"--help"}, NULL});
        if (words)
            return command_main(commands[i], argc - words, argv + words);
    }
    return explain(argc, argv, wants_help);
}

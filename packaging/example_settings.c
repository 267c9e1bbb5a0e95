/* Prints a settings file in which every key stands at its default, as a comment, with its meaning. */
#include "common/settings/settings.h"
#include "fpga-sim/settings/models.h"

#include <stdlib.h>
#include <string.h>

static void print_key(const struct value_spec *spec)
{
    printf("\n# %s", spec->help);
    if (spec->kind == VALUE_CHOICE)
        printf(" [%s]", spec->argument);
    else if (spec->min < spec->max)
        printf(" [%.15g to %.15g]", spec->min, spec->max);
    putchar('\n');
}

int main(void)
{
    static struct settings settings;
    settings_default(&settings);
    char *text = settings_text(&settings);

    puts("# Every setting of warptrig " WARPTRIG_VERSION
         ", at its default. Copy this file, take the ; off the\n"
         "# lines that you change, and give it to a command with --settings.");
    for (char *rest = text, *line; (line = strtok_r(NULL, "\n", &rest));) {
        char key[64];
        snprintf(key, sizeof(key), "%.*s", (int)strcspn(line, " "), line);
        const struct value_spec *spec = settings_spec(&settings, key);
        if (spec)
            print_key(spec);
        if (spec && spec->initial) /* as a user would type it */
            printf(";%s = %s\n", key, spec->initial);
        else
            printf("%s%s\n", spec ? ";" : "\n", line);
    }
    free(text);
    return fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}

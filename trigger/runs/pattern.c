#include "trigger/runs/pattern.h"

#include "common/base/error.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The length of the field at `text`, or 0. Any other % is itself. */
static size_t field_bytes(const char *text)
{
    size_t digits = text[0] == '%' ? strspn(text + 1, "0123456789") : 0;
    return text[0] == '%' && digits <= 2 && (text[1 + digits] == 'r' || text[1 + digits] == 'b') ? digits + 2
                                                                                                 : 0;
}

static const char *find_field(const char *pattern, const char *fields)
{
    for (; *pattern; pattern++)
        if (field_bytes(pattern) && strchr(fields, pattern[field_bytes(pattern) - 1]))
            return pattern;
    return NULL;
}

bool pattern_has(const char *pattern, char field)
{
    return find_field(pattern, (char[]){field, '\0'});
}

bool pattern_has_any(const char *pattern)
{
    return find_field(pattern, "rb");
}

/* With `for_glob`, any burst matches. */
static struct path expand(const char *pattern, struct burst_id id, bool for_glob)
{
    struct path name = {""};
    FILE *text = fmemopen(name.text, sizeof(name.text), "w");
    assert(text);
    for (size_t bytes; *pattern; pattern += MAX(bytes, 1)) {
        if (!(bytes = field_bytes(pattern)))
            fprintf(text, "%s%c", for_glob && strchr("*?[\\", *pattern) ? "\\" : "", *pattern);
        else if (for_glob && pattern[bytes - 1] == 'b')
            fputs("[0-9]*", text);
        else
            fprintf(text, "%0*u", (int)strtol(pattern + 1, NULL, 10),
                    pattern[bytes - 1] == 'r' ? id.run : id.burst);
    }
    fclose(text);
    return name;
}

struct path pattern_name(const char *pattern, struct burst_id id)
{
    return expand(pattern, id, false);
}

struct path pattern_new_name(const char *pattern, struct burst_id id)
{
    const struct path plain = pattern_name(pattern, id);
    const char *ending = strrchr(basename(plain.text), '.');
    int stem_bytes = ending ? ending - plain.text : (int)strlen(plain.text);
    struct path name = plain;
    struct stat about;
    for (unsigned tries = 1; !stat(name.text, &about) && S_ISREG(about.st_mode); tries++)
        name = path_of("%.*s.b%u%s%s", stem_bytes, plain.text, id.burst, tries > 1 ? PATH("-%u", tries) : "",
                       ending ? ending : "");
    return name;
}

uint32_t pattern_first_free(const char *pattern, uint32_t run)
{
    const char *field = find_field(pattern, "b");
    struct burst_id id = {run, 0};
    glob_t found;
    if (!field || glob(PATH("%s*", expand(pattern, id, true).text), GLOB_NOSORT, NULL, &found))
        return 0;
    size_t number_at = strlen(pattern_name(PATH("%.*s", (int)(field - pattern), pattern), id).text);
    uint32_t first_free = 0;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        id.burst = strtoul(found.gl_pathv[i] + number_at, NULL, 10);
        struct path name = pattern_name(pattern, id);
        if (!strncmp(found.gl_pathv[i], name.text, strlen(name.text)))
            first_free = MAX(first_free, id.burst + 1);
    }
    globfree(&found);
    return first_free;
}

static int shared_folder_bytes(const char *pattern)
{
    const char *field = find_field(pattern, "rb"),
               *slash = field ? memrchr(pattern, '/', field - pattern) : strrchr(pattern, '/');
    return slash ? slash + 1 - pattern : 0;
}

int pattern_check(const char *pattern)
{
    return access(PATH("%.*s.", shared_folder_bytes(pattern), pattern), W_OK | X_OK)
               ? error_from_errno(pattern)
               : 0;
}

void pattern_make_folders(const char *pattern, const char *name)
{
    for (const char *slash = name + shared_folder_bytes(pattern); (slash = strchr(slash, '/')); slash++)
        mkdir(PATH("%.*s", (int)(slash - name), name), 0777); /* opening the file says what is wrong */
}

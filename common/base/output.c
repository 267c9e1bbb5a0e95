#include "common/base/output.h"

#include "common/base/error.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { UNFINISHED_MAX = 8 };

/* Files being written, by their temporary names. */
static struct unfinished {
    const struct output *owner;
    char path[PATH_MAX + 32];
} unfinished[UNFINISHED_MAX];

static struct unfinished *unfinished_of(const struct output *owner)
{
    size_t i = 0;
    while (unfinished[i].owner != owner) {
        i++;
        assert(i < UNFINISHED_MAX);
    }
    return &unfinished[i];
}

__attribute__((destructor)) void output_discard_all(void)
{
    for (size_t i = 0; i < UNFINISHED_MAX; i++)
        if (unfinished[i].owner)
            unlink(unfinished[i].path);
}

bool output_is_stdout(const char *path)
{
    return !path || !strcmp(path, "-") || !strcmp(path, "/dev/stdout");
}

int output_open(struct output *output, const char *path)
{
    *output = (struct output){.file = stdout, .name = "standard output"};
    if (output_is_stdout(path))
        return 0;
    output->name = path;

    struct stat existing;
    bool exists = !stat(path, &existing);
    if (exists && !S_ISREG(existing.st_mode)) {
        output->file = fopen(path, "we");
        return output->file ? 0 : error_from_errno(path);
    }

    output->file = NULL;
    if (!exists)
        snprintf(output->target, sizeof(output->target), "%s", path);
    else if (access(path, W_OK) || !realpath(path, output->target)) /* a link stays a link */
        return error_from_errno(path);
    struct unfinished *entry = unfinished_of(NULL);
    snprintf(entry->path, sizeof(entry->path), "%s.part%d", output->target, getpid());
    if (!(output->file = fopen(entry->path, "wxe")))
        return errno == EEXIST ? FAIL(EEXIST, "%s is being written already, as %s", path, entry->path)
                               : error_from_errno(path);
    entry->owner = output;
    if (exists)
        fchmod(fileno(output->file), existing.st_mode);
    return 0;
}

int output_close(struct output *output, int status)
{
    if (!output->file)
        return status;
    if ((fflush(output->file) || ferror(output->file)) && !status)
        status = error_from_errno(output->name);
    if (output->file != stdout && fclose(output->file) && !status)
        status = error_from_errno(output->name);
    output->file = NULL;
    if (!output->target[0])
        return status;

    struct unfinished *entry = unfinished_of(output);
    if (!status && rename(entry->path, output->target))
        status = error_from_errno(output->name);
    if (status)
        unlink(entry->path);
    entry->owner = NULL;
    return status;
}

bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    if (!strcmp(a, b))
        return strcmp(a, "/dev/null") != 0;
    return !stat(a, &first) && !stat(b, &second) && S_ISREG(first.st_mode) && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

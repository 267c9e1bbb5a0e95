#include "rt-config/knob.h"

#include "common/base/error.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Fails with errno's text alone, as the caller shows the path. */
static int refusal(void)
{
    int code = errno;
    return FAIL(code, "%s", strerror(code));
}

struct line knob_value(const char *text)
{
    const char *bracket = strchr(text, '['), *start = bracket ? bracket + 1 : text;
    struct line value = {.found = true};
    snprintf(value.text, sizeof(value.text), "%.*s", (int)strcspn(start, "]\n"), start);
    return value;
}

bool knob_means(const char *path, const char *text, const char *value)
{
    struct line held = knob_value(text);
    bool is_mask = !fnmatch("*smp_affinity", path, 0) || !fnmatch("*/cpumask", path, 0);
    cpu_set_t held_cores, cores;
    if (is_mask && cores_parse_mask(&held_cores, held.text) && cores_parse_mask(&cores, value))
        return CPU_EQUAL(&held_cores, &cores);
    return !strcmp(held.text, value);
}

int knob_read(const char *root, const char *path, struct line *content)
{
    *content = (struct line){0};
    int file = open(PATH("%s%s", root, path), O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return refusal();
    int status = read(file, content->text, sizeof(content->text) - 1) < 0 ? refusal() : 0;
    content->found = !status;
    close(file);
    return status;
}

bool knob_is_writable(const char *root, const char *path)
{
    struct stat file;
    return !stat(PATH("%s%s", root, path), &file) && file.st_mode & S_IWUSR;
}

static bool is_below(const char *path, const char *root, const char *folder)
{
    struct path start = path_of("%s%s", root, folder);
    return !strncmp(path, start.text, strlen(start.text));
}

int knob_write(const char *root, const char *path, const char *text)
{
    char real_root[PATH_MAX] = "", real_path[PATH_MAX];
    if ((*root && !realpath(root, real_root)) || !realpath(PATH("%s%s", root, path), real_path))
        return refusal();
    if (!is_below(real_path, real_root, "/proc/") && !is_below(real_path, real_root, "/sys/"))
        return FAIL(EXDEV, "leads out of %s/proc and %s/sys", root, root);
    if (!knob_is_writable(root, path))
        return FAIL(EACCES, "read-only");

    int file = open(real_path, O_WRONLY | O_TRUNC | O_CLOEXEC);
    if (file < 0)
        return refusal();
    int status = write(file, text, strlen(text)) < 0 ? refusal() : 0;
    close(file);
    return status;
}

struct knob_change *knob_changes_add(struct knob_changes *changes, const char *path, const char *old,
                                     const char *new)
{
    changes->item = reallocate(changes->item, changes->count + 1, sizeof(*changes->item));
    struct knob_change *change = &changes->item[changes->count++];
    *change = (struct knob_change){path_of("%s", path), path_of("%s", old), path_of("%s", new),
                                   .result = KNOB_PLANNED};
    return change;
}

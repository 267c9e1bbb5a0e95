/* The kernel's files, below a `root` that is "" for this host or a folder with another's proc/ and sys/. */
#pragma once

#include "rt-config/cores.h"

#include <limits.h>

#define CPU_FOLDER "/sys/devices/system/cpu"
#define CGROUP_FOLDER "/sys/fs/cgroup"
#define PCI_FOLDER "/sys/bus/pci/devices"

/* These two are returned by value, so that they need no owner. */
struct path {
    char text[PATH_MAX];
};

struct line {
    bool found;
    char text[4096]; /* without the blanks around it, and with '?' for all but printable ASCII */
};

__attribute__((format(printf, 1, 2))) struct path path_of(const char *format, ...);
#define PATH(...) (path_of(__VA_ARGS__).text)

/* What follows `key` in the first line that starts with it, or with a number and then it. */
struct line sysroot_field(const char *root, const char *path, const char *key);

/* The same from the last such line. */
struct line sysroot_last_field(const char *root, const char *path, const char *key);

/* The first line; as a whole number, or `missing`; and as a list of cores, or none. */
struct line sysroot_line(const char *root, const char *path);
long long sysroot_number(const char *root, const char *path, long long missing);
cpu_set_t sysroot_cores(const char *root, const char *path);

/* The last part of a link's target. */
struct line sysroot_link(const char *root, const char *path);

bool sysroot_exists(const char *root, const char *path);

/* The names in `folder` that match a shell pattern, with numbers in order. The last step frees them, so do
 * not leave the loop early. */
#define FOR_EACH_NAME(name, root, folder, pattern) \
    for (struct names name = sysroot_names(root, folder); sysroot_next_name(&(name), pattern);)
struct names {
    const char *text; /* the current one */
    struct dirent **entries;
    int count, next;
};
struct names sysroot_names(const char *root, const char *folder);
bool sysroot_next_name(struct names *names, const char *pattern);

/* Whether `word` stands in `text` between blanks or commas. */
bool has_word(const char *text, const char *word);

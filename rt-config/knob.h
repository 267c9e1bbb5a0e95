/* A kernel file that holds one setting. */
#pragma once

#include "rt-config/sysroot.h"

/* What the file's text stands for: "madvise" in "always [madvise] never", and otherwise its first line. */
struct line knob_value(const char *text);

/* Whether the file's text means `value`. The kernel pads masks of cores with zeros. */
bool knob_means(const char *path, const char *text, const char *value);

/* The whole text, byte for byte. */
int knob_read(const char *root, const char *path, struct line *content);

/* False for the files that the kernel marks read-only, which root could open all the same. */
bool knob_is_writable(const char *root, const char *path);

/* Refuses a path that leads, through links or "..", anywhere but to the root's proc/ and sys/. */
int knob_write(const char *root, const char *path, const char *text);

/* A knob's value and the value that it should get. */
struct knob_change {
    struct path path, old, new;
    /* Skipped is an interrupt that the kernel will not move, or a file that has gone. */
    enum knob_result { KNOB_PLANNED, KNOB_DONE, KNOB_SKIPPED, KNOB_FAILED } result;
    struct path error; /* why it was skipped or failed */
};

/* Zeroed is empty; free() `item`. */
struct knob_changes {
    struct knob_change *item;
    size_t count;
};

/* Appends a planned change, which stays where it is until the next call. */
struct knob_change *knob_changes_add(struct knob_changes *changes, const char *path, const char *old,
                                     const char *new);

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

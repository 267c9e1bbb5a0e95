/* A result file that appears whole or not at all. Main thread only; a struct output must not move. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

struct output {
    FILE *file;
    const char *name;      /* as the user gave it */
    char target[PATH_MAX]; /* where the file will appear; empty when it is written in place */
    bool
        is_durable; /* set it once open: the file is on the disk before it gets its name, which must be new */
};

/* NULL, "-" and "/dev/stdout" mean standard output. */
bool output_is_stdout(const char *path);

/* Whether it is there, and no regular file: a pipe or a device. */
bool output_is_stream(const char *path);

/* Refuses a name that promises what the file will not be: compressed, or in another format than `extension`
 * (".csv") stands for. With NULL, in one that warptrig never writes. */
int output_check_name(const char *path, const char *extension);

/* Checks the name as above, with NULL. Pipes and devices are written in place. `path` must outlive `output`.
 */
int output_open(struct output *output, const char *path);

/* With `status` 0, checks every write and puts the file in place; otherwise discards it.
 * Returns `status`, or else its own failure. An output that is zeroed or failed to open is left alone. */
int output_close(struct output *output, int status);

/* What has been written so far is worth keeping: should the file not get its name, so much of it stays under
 * its temporary one. */
void output_keep(struct output *output);

/* Removes every file that is still being written, but for what is to be kept. Runs at exit, and is safe in a
 * signal handler. */
void output_discard_all(void);

/* As rename(), and then waits for the disk to have the new name. */
int rename_durably(const char *from, const char *to);

/* The same, but it fails if `to` exists. */
int rename_to_new_name(const char *from, const char *to);

/* Whether the two names are alike, or lead to one regular file. */
bool is_same_file(const char *a, const char *b);

/* If standard input, output or error is closed, keeps its number from the next file that is opened, which
 * would get what is printed. Using it fails as before. */
void output_reserve_standard_fds(void);

/* For any thread. The first gives the bytes written; if those are too few, errno says why. The second cuts
 * the last bytes written off a regular file, if it can. */
size_t write_fully(int fd, const void *bytes, size_t length);
bool take_back(int fd, size_t length);

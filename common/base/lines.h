/* Standard output and standard error for a process that must go on, whatever their readers do. A thread for
 * each does the writing. A line that cannot be written is dropped whole, and counted. */
#pragma once

#include <stdint.h>

struct dropped_lines {
    uint64_t of_stdout, of_stderr;
};

/* From now on, printing to `stdout` or `stderr` never fails, and waits a few milliseconds at most. Any pipe
 * without a reader gives EPIPE instead of a signal, and a file size limit EFBIG. Once in a process, before it
 * has other threads. */
int lines_divert(void);

/* From now on each message on the diverted standard error ends with this. */
void lines_tag_messages(const char *tag);

/* So far. */
struct dropped_lines lines_dropped(void);

/* Waits for as long as the readers keep taking lines, and drops the rest. Runs again at exit. */
struct dropped_lines lines_settle(void);

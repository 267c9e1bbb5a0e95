/* Set-up code returns -errno and leaves one message for the user; only main() prints it. */
#pragma once

#include "common/base/base.h"

#include <errno.h>

C_API_BEGIN

/* Replaces this thread's message. The arguments may include error_message(), to add context. */
__attribute__((format(printf, 1, 2))) void error_set(const char *format, ...);
const char *error_message(void);

/* Sets the message and evaluates to -code: `return FAIL(EINVAL, "%s:%d: no channel", path, line);` */
#define FAIL(code, ...) (error_set(__VA_ARGS__), -(code))

/* The code for flags that contradict each other, for which a command exits with status 2. */
#define EUSAGE EBADRQC

/* Sets "SUBJECT: what errno says", and returns -errno. */
static inline int error_from_errno(const char *subject)
{
    int code = errno;
    error_set("%s: %m", subject);
    return code > 0 ? -code : -EIO;
}

/* Zeroed memory on a cache line's edge, for free(). Both end the process when there is none. */
__attribute__((returns_nonnull, malloc)) void *allocate(size_t count, size_t size);
__attribute__((returns_nonnull)) void *reallocate(void *memory, size_t count, size_t size);

/* The same for what another function has allocated, such as fmemopen(): NULL ends the process. */
__attribute__((returns_nonnull)) void *or_exit(void *memory);

/* Gives work(state); or -ENOMEM where those three would exit. What `work` had half made is lost. */
int survive_out_of_memory(int (*work)(void *state), void *state);

C_API_END

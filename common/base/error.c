#include "common/base/error.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local char message[1024];
static _Thread_local jmp_buf *rescue;

void error_set(const char *format, ...)
{
    char text[sizeof(message)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    memcpy(message, text, sizeof(message));
}

const char *error_message(void)
{
    return message;
}

int survive_out_of_memory(int (*work)(void *state), void *state)
{
    jmp_buf here, *outer = rescue;
    if (setjmp(here)) {
        rescue = outer;
        return FAIL(ENOMEM, "out of memory");
    }
    rescue = &here;
    int status = work(state);
    rescue = outer;
    return status;
}

void *or_exit(void *memory)
{
    if (!memory && rescue)
        longjmp(*rescue, 1);
    if (!memory) {
        fputs("warptrig: out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    return memory;
}

void *allocate(size_t count, size_t size)
{
    size_t bytes = roundup(MAX(count * size, 1), CACHE_LINE_BYTES);
    return memset(or_exit(aligned_alloc(CACHE_LINE_BYTES, bytes)), 0, bytes);
}

void *reallocate(void *memory, size_t count, size_t size)
{
    return or_exit(reallocarray(memory, MAX(count, 1), size));
}

#include "common/input/input.h"

#include "common/base/error.h"
#include "common/input/decoder.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *input_name(const char *path)
{
    return strcmp(path, "-") ? path : "standard input";
}

bool input_is_pipe(const char *path)
{
    struct stat about;
    return !strcmp(path, "-") || (!stat(path, &about) && !S_ISREG(about.st_mode) && !S_ISDIR(about.st_mode));
}

int input_error(const char *name)
{
    switch (errno) {
    case DECODER_DAMAGED:
        return FAIL(DECODER_DAMAGED, "%s: the compressed data is cut short or damaged. Copy it again", name);
    case DECODER_LONG_WINDOW:
        return FAIL(DECODER_LONG_WINDOW,
                    "%s: zstd's window is over 128 MiB. Unpack it with zstd -d --long=31", name);
    case DECODER_BAD_TEXT:
        return FAIL(DECODER_BAD_TEXT, "%s: it begins as UTF-16 or UTF-32, but is cut short or is not text",
                    name);
    default:
        return error_from_errno(name);
    }
}

/* Lets `choose` put a decoder over the stream. Closes the stream if that fails. */
static int decode(FILE **file, const char *path, int (*choose)(FILE **, const uint8_t *start, size_t length))
{
    uint8_t start[DECODER_START_BYTES];
    size_t length = fread(start, 1, sizeof(start), *file);
    int status = ferror(*file) ? input_error(input_name(path)) : 0;
    for (size_t i = length; i--;)
        ungetc(start[i], *file); /* glibc takes back any number */
    if (!status && (status = choose(file, start, length)))
        error_set("%s: %s", input_name(path), error_message());
    if (status) {
        fclose(*file);
        *file = NULL;
    }
    return status;
}

int input_open(FILE **file, const char *path)
{
    *file = strcmp(path, "-") ? fopen(path, "re") : fdopen(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), "r");
    return *file ? decode(file, path, decode_compressed) : error_from_errno(input_name(path));
}

int input_open_text(FILE **file, const char *path)
{
    int status = input_open(file, path);
    return status ? status : decode(file, path, decode_wide_text);
}

#include "common/input/decoder.h"

#include <stdlib.h>

size_t decoder_fill(struct decoder *decoder, size_t kept)
{
    size_t added = fread(decoder->in + kept, 1, sizeof(decoder->in) - kept, decoder->source);
    if (!added && ferror(decoder->source))
        decoder->fault = errno;
    return added;
}

static ssize_t read_decoded(void *cookie, char *bytes, size_t room)
{
    struct decoder *decoder = cookie;
    ssize_t length = decoder->fault ? 0 : decoder->read(decoder, bytes, room);
    if (length < 0 && !decoder->fault)
        decoder->fault = -length;
    if (length > 0 || !decoder->fault)
        return length;
    errno = decoder->fault;
    return -1;
}

static int tell_source(void *cookie, off64_t *offset, int whence)
{
    const struct decoder *decoder = cookie;
    if (*offset || whence != SEEK_CUR) {
        errno = ESPIPE;
        return -1;
    }
    *offset = ftello(decoder->source);
    return *offset < 0 ? -1 : 0;
}

static int close_decoded(void *cookie)
{
    struct decoder *decoder = cookie;
    decoder->release(decoder);
    int status = fclose(decoder->source);
    free(decoder);
    return status;
}

int decoder_start(struct decoder *decoder, FILE **file)
{
    cookie_io_functions_t functions = {.read = read_decoded, .seek = tell_source, .close = close_decoded};
    FILE *decoded = fopencookie(decoder, "r", functions);
    if (!decoded) {
        decoder->release(decoder);
        free(decoder);
        return FAIL(ENOMEM, "out of memory");
    }
    setvbuf(decoded, decoder->out, _IOFBF, sizeof(decoder->out));
    decoder->source = *file;
    *file = decoded;
    return 0;
}

/* A stdio stream that gives another's bytes decoded. For this folder only. */
#pragma once

#include "common/base/error.h"

#include <stdio.h>

/* What errno is after a failed read, besides the system's own codes. */
enum { DECODER_DAMAGED = EBADMSG, DECODER_LONG_WINDOW = ENOBUFS, DECODER_BAD_TEXT = EILSEQ };

enum { DECODER_START_BYTES = 6, DECODER_BUFFER_BYTES = 1 << 16 };

/* The first member of each kind's own struct, which comes from allocate(). */
struct decoder {
    ssize_t (*read)(struct decoder *decoder, char *bytes, size_t room); /* how many; 0 at the end; -errno */
    void (*release)(struct decoder *decoder);
    FILE *source;
    int fault; /* the errno of the first failure, which every later read gives too */
    char in[DECODER_BUFFER_BYTES], out[DECODER_BUFFER_BYTES];
};

/* Replaces *file by a stream that owns both it and the decoder. Frees the decoder if it fails. */
int decoder_start(struct decoder *decoder, FILE **file);

/* Reads from the source into in[], after its first `kept` bytes. Returns how many it added. */
size_t decoder_fill(struct decoder *decoder, size_t kept);

/* Each starts a decoder if the stream's first bytes call for one. */
int decode_compressed(FILE **file, const uint8_t *start, size_t length);
int decode_wide_text(FILE **file, const uint8_t *start, size_t length);

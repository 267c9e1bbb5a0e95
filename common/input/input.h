/* Opens what users give to be read: a file, a pipe or "-" for standard input, compressed or not. */
#pragma once

#include "common/base/base.h"

#include <stdio.h>

/* Gives a stream for fclose(). Data in gzip, zstd, lz4, xz or bzip2, known by its first bytes, comes out
 * decompressed; where it is cut or damaged a read fails, so ask ferror() at the end. The stream cannot seek,
 * and ftello() tells roughly how much of the stored file has been read. */
int input_open(FILE **file, const char *path);

/* The same, and text in UTF-16 or UTF-32 comes out as UTF-8. */
int input_open_text(FILE **file, const char *path);

/* As error_from_errno(), straight after a failed read of such a stream. */
int input_error(const char *name);

/* What messages call it. */
const char *input_name(const char *path);

/* Whether it can be read only once. */
bool input_is_pipe(const char *path);

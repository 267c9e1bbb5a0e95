/* What the files' parsers share. */
#pragma once

#include "pcap-replay/capture/file.h"

#include <byteswap.h>
#include <string.h>

enum { FILE_RECORD_BYTES_MAX = 1 << 24 }; /* as libpcap's largest block */

/* As file_need(), when the buffer holds too little. */
int file_refill(struct capture_file *file, size_t bytes);

/* Makes file_bytes() at least so long, which may move them. 1: they are. 0: the file has ended, with no byte
 * left over. -errno. */
static inline int file_need(struct capture_file *file, size_t bytes)
{
    return file->filled - file->at >= bytes ? 1 : file_refill(file, bytes);
}

static inline const uint8_t *file_bytes(const struct capture_file *file)
{
    return file->buffer + file->at;
}

/* Each reads a number at that offset in file_bytes(). */
static inline uint16_t file_16(const struct capture_file *file, size_t offset)
{
    uint16_t value;
    memcpy(&value, file_bytes(file) + offset, sizeof(value));
    return file->big_endian ? bswap_16(value) : value;
}

static inline uint32_t file_32(const struct capture_file *file, size_t offset)
{
    uint32_t value;
    memcpy(&value, file_bytes(file) + offset, sizeof(value));
    return file->big_endian ? bswap_32(value) : value;
}

/* Sets the message, with the file and the place before `cause`, and returns -EINVAL. */
int file_refuse(const struct capture_file *file, const char *cause);

/* Each begins a file, and returns 1; or 0 if the first four bytes are not its format's; or -errno. */
int pcap_file_begin(struct capture_file *file);
int hld_file_begin(struct capture_file *file);
int pcapng_file_begin(struct capture_file *file);

/* As capture_file_next(). */
int pcap_file_next(struct capture_file *file, struct capture_record *record);
int hld_file_next(struct capture_file *file, struct capture_record *record);
int pcapng_file_next(struct capture_file *file, struct capture_record *record);

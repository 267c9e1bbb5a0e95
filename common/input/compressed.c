/* Decompresses with libarchive, but gzip with zlib: libarchive does not verify gzip's checksum, and gives
 * damaged data as sound. */
#include "common/input/decoder.h"

#include <archive.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

struct gzip {
    struct decoder decoder;
    z_stream stream;
    bool member_ended;
};

static ssize_t read_gzip(struct decoder *decoder, char *bytes, size_t room)
{
    struct gzip *gzip = (struct gzip *)decoder;
    z_stream *stream = &gzip->stream;
    stream->next_out = (Bytef *)bytes;
    stream->avail_out = MIN(room, DECODER_BUFFER_BYTES);
    while (stream->next_out == (Bytef *)bytes) {
        if (!stream->avail_in) {
            stream->next_in = (Bytef *)decoder->in;
            stream->avail_in = decoder_fill(decoder, 0);
        }
        if (gzip->member_ended && !stream->avail_in)
            return 0;
        if (gzip->member_ended)
            inflateReset(stream);
        int status = inflate(stream, Z_NO_FLUSH);
        if (status != Z_OK && status != Z_STREAM_END)
            return status == Z_MEM_ERROR ? -ENOMEM : -DECODER_DAMAGED;
        gzip->member_ended = status == Z_STREAM_END;
    }
    return (char *)stream->next_out - bytes;
}

static void release_gzip(struct decoder *decoder)
{
    inflateEnd(&((struct gzip *)decoder)->stream);
}

static int start_gzip(FILE **file)
{
    enum { WITH_GZIP_HEADER = 16 };
    struct gzip *gzip = allocate(1, sizeof(*gzip));
    gzip->decoder.read = read_gzip;
    gzip->decoder.release = release_gzip;
    if (inflateInit2(&gzip->stream, MAX_WBITS + WITH_GZIP_HEADER) == Z_OK)
        return decoder_start(&gzip->decoder, file);
    free(gzip);
    return FAIL(ENOMEM, "out of memory");
}

struct packed {
    struct decoder decoder;
    struct archive *archive;
    int64_t fed_bytes;
    bool begun, ended;
};

static la_ssize_t feed_archive(struct archive *archive, void *state, const void **bytes)
{
    (void)archive;
    struct packed *packed = state;
    size_t length = decoder_fill(&packed->decoder, 0);
    packed->fed_bytes += length;
    *bytes = packed->decoder.in;
    return length;
}

static int archive_fault(struct archive *archive)
{
    const char *cause = archive_error_string(archive);
    return cause && strstr(cause, "requires too much memory") ? -DECODER_LONG_WINDOW : -DECODER_DAMAGED;
}

static int begin_packed(struct packed *packed)
{
    struct archive *archive = packed->archive;
    struct archive_entry *entry;
    packed->begun = true;
    /* With a header that no filter takes, libarchive would pass the bytes through as they are. */
    if (archive_read_open(archive, packed, NULL, feed_archive, NULL) != ARCHIVE_OK ||
        archive_filter_code(archive, 0) == ARCHIVE_FILTER_NONE)
        return archive_fault(archive);
    int status = archive_read_next_header(archive, &entry);
    packed->ended = status == ARCHIVE_EOF;
    return status == ARCHIVE_OK || packed->ended ? 0 : archive_fault(archive);
}

static ssize_t read_packed(struct decoder *decoder, char *bytes, size_t room)
{
    struct packed *packed = (struct packed *)decoder;
    int status = packed->begun ? 0 : begin_packed(packed);
    if (status)
        return status;
    la_ssize_t length = packed->ended ? 0 : archive_read_data(packed->archive, bytes, room);
    if (length)
        return length > 0 ? length : archive_fault(packed->archive);
    packed->ended = true;
    /* libarchive takes a damaged header of a later frame for the end. */
    bool is_all_used =
        archive_filter_bytes(packed->archive, -1) == packed->fed_bytes && !decoder_fill(decoder, 0);
    return is_all_used ? 0 : -DECODER_DAMAGED;
}

static void release_packed(struct decoder *decoder)
{
    archive_read_free(((struct packed *)decoder)->archive);
}

static int start_packed(FILE **file, const char *name, int (*support)(struct archive *))
{
    struct archive *archive = archive_read_new();
    /* Any other answer means that it would start a program to do the work. */
    if (!archive || support(archive) != ARCHIVE_OK) {
        archive_read_free(archive);
        return FAIL(ENOTSUP, "this host's libarchive was built without %s", name);
    }
    archive_read_support_format_raw(archive);
    archive_read_support_format_empty(archive);
    struct packed *packed = allocate(1, sizeof(*packed));
    packed->decoder.read = read_packed;
    packed->decoder.release = release_packed;
    packed->archive = archive;
    return decoder_start(&packed->decoder, file);
}

/* As strict as the formats allow, since an M2EGP or MEP file may begin with any bytes. */
static const struct compression {
    const char *name;
    size_t length;
    uint8_t magic[DECODER_START_BYTES], free_bits[DECODER_START_BYTES];
    int (*support)(struct archive *); /* NULL for zlib */
} compressions[] = {
    {"gzip", 4, {0x1f, 0x8b, 8, 0}, {[3] = 0x1f}, NULL},
    {"zstd", 4, {0x28, 0xb5, 0x2f, 0xfd}, {0}, archive_read_support_filter_zstd},
    {"zstd", 4, {0x50, 0x2a, 0x4d, 0x18}, {0x0f}, archive_read_support_filter_zstd}, /* as pzstd begins */
    {"lz4", 4, {0x04, 0x22, 0x4d, 0x18}, {0}, archive_read_support_filter_lz4},
    {"lz4", 4, {0x02, 0x21, 0x4c, 0x18}, {0}, archive_read_support_filter_lz4}, /* lz4 -l */
    {"xz", 6, {0xfd, '7', 'z', 'X', 'Z', 0}, {0}, archive_read_support_filter_xz},
    {"bzip2", 4, {'B', 'Z', 'h', '0'}, {[3] = 0x0f}, archive_read_support_filter_bzip2},
};

int decode_compressed(FILE **file, const uint8_t *start, size_t length)
{
    for (const struct compression *kind = compressions; kind < compressions + COUNT_OF(compressions);
         kind++) {
        size_t same = 0;
        while (same < MIN(length, kind->length) &&
               (start[same] & ~kind->free_bits[same]) == kind->magic[same])
            same++;
        if (same == kind->length)
            return kind->support ? start_packed(file, kind->name, kind->support) : start_gzip(file);
    }
    return 0;
}

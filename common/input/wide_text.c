/* UTF-16, which Windows programs save as "Unicode", and UTF-32, as UTF-8. */
#include "common/input/decoder.h"

#include <iconv.h>
#include <string.h>

struct wide_text {
    struct decoder decoder;
    iconv_t converter;
    char *next;
    size_t left_bytes;
};

static ssize_t read_wide(struct decoder *decoder, char *bytes, size_t room)
{
    struct wide_text *text = (struct wide_text *)decoder;
    for (char *end = bytes;;) {
        bool failed = iconv(text->converter, &text->next, &text->left_bytes, &end, &room) == (size_t)-1;
        if (end > bytes)
            return end - bytes;
        if (failed && errno != EINVAL) /* which is a character that goes on in the next bytes */
            return -DECODER_BAD_TEXT;
        text->next = memmove(decoder->in, text->next, text->left_bytes);
        size_t added = decoder_fill(decoder, text->left_bytes);
        if (!added)
            return text->left_bytes ? -DECODER_BAD_TEXT : 0;
        text->left_bytes += added;
    }
}

static void release_wide(struct decoder *decoder)
{
    iconv_close(((struct wide_text *)decoder)->converter);
}

/* By the byte order mark, or by the zeros of a first character that is Latin. NULL for other text. */
static const char *encoding_of(const uint8_t *start, size_t length)
{
    if (length < 2)
        return NULL;
    if (!memcmp(start, "\xff\xfe", 2) || (start[0] && !start[1]))
        return length >= 4 && !start[2] && !start[3] ? "UTF-32LE" : "UTF-16LE";
    if (!memcmp(start, "\xfe\xff", 2) || (!start[0] && start[1]))
        return "UTF-16BE";
    return length >= 4 && !start[0] && start[3] ? "UTF-32BE" : NULL;
}

int decode_wide_text(FILE **file, const uint8_t *start, size_t length)
{
    const char *encoding = encoding_of(start, length);
    if (!encoding)
        return 0;
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return FAIL(ENOTSUP, "this host cannot convert %s: save it as UTF-8", encoding);
    struct wide_text *text = allocate(1, sizeof(*text));
    text->decoder.read = read_wide;
    text->decoder.release = release_wide;
    text->converter = converter;
    text->next = text->decoder.in;
    return decoder_start(&text->decoder, file);
}

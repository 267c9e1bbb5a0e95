#include "formats/wire/fragments.h"

#include "common/base/error.h"

#include <stdlib.h>
#include <string.h>

enum { DATAGRAM_BYTES_MAX = 65535, UNIT_BYTES = 8 }; /* fragments begin on a unit's edge */

struct assembly {
    struct progress {
        struct fragment_key key;
        uint64_t first_packet;
        size_t filled_bytes, end; /* `end` is that of the furthest fragment */
        unsigned pieces;
        bool has_last;
    } progress;
    bool filled[howmany(DATAGRAM_BYTES_MAX, UNIT_BYTES)];
    uint8_t bytes[DATAGRAM_BYTES_MAX];
};

bool fragment_is_valid(const struct fragment *fragment)
{
    return fragment->length && fragment->offset + fragment->length <= DATAGRAM_BYTES_MAX &&
           (fragment->last || fragment->length % UNIT_BYTES == 0);
}

/* Makes a pending assembly the first spare one. */
static void retire(struct fragments *fragments, size_t index)
{
    struct assembly *retired = fragments->assembly[index];
    fragments->dropped +=
        !retired->progress.has_last || retired->progress.filled_bytes < retired->progress.end;
    for (fragments->pending--; index < fragments->pending; index++)
        fragments->assembly[index] = fragments->assembly[index + 1];
    fragments->assembly[index] = retired;
}

/* The index of the newest pending assembly, which is now an empty one for this fragment's datagram. */
static size_t begin(struct fragments *fragments, const struct fragment *fragment)
{
    if (fragments->pending == FRAGMENTS_PENDING_MAX)
        retire(fragments, 0);
    struct assembly **assembly = &fragments->assembly[fragments->pending];
    if (!*assembly)
        *assembly = allocate(1, sizeof(**assembly));
    memset((*assembly)->filled, 0, howmany((*assembly)->progress.end, UNIT_BYTES));
    (*assembly)->progress = (struct progress){.key = fragment->key, .first_packet = fragment->packet_number};
    return fragments->pending++;
}

static size_t find_or_begin(struct fragments *fragments, const struct fragment *fragment)
{
    while (fragments->pending &&
           fragment->packet_number - fragments->assembly[0]->progress.first_packet > FRAGMENTS_SPAN_MAX)
        retire(fragments, 0);
    for (size_t i = fragments->pending; i--;)
        if (!memcmp(&fragments->assembly[i]->progress.key, &fragment->key, sizeof(fragment->key)))
            return i;
    return begin(fragments, fragment);
}

static enum fit {
    FIT_NEW,
    FIT_REPEAT,
    FIT_CONTRADICTS
} fit(const struct assembly *assembly, const struct fragment *fragment)
{
    const bool *filled = assembly->filled + fragment->offset / UNIT_BYTES;
    size_t units = howmany(fragment->length, UNIT_BYTES), end = fragment->offset + fragment->length;
    if ((assembly->progress.has_last && end > assembly->progress.end) ||
        (fragment->last && end < assembly->progress.end))
        return FIT_CONTRADICTS;
    if (!memchr(filled, true, units))
        return FIT_NEW;
    return memchr(filled, false, units) ||
                   memcmp(assembly->bytes + fragment->offset, fragment->bytes, fragment->length) != 0
               ? FIT_CONTRADICTS
               : FIT_REPEAT;
}

struct reassembled fragments_add(struct fragments *fragments, const struct fragment *fragment)
{
    size_t index = find_or_begin(fragments, fragment);
    enum fit verdict = fit(fragments->assembly[index], fragment);
    if (verdict == FIT_REPEAT)
        return (struct reassembled){0};
    if (verdict == FIT_CONTRADICTS) {
        retire(fragments, index);
        index = begin(fragments, fragment);
    }

    struct assembly *assembly = fragments->assembly[index];
    struct progress *progress = &assembly->progress;
    memcpy(assembly->bytes + fragment->offset, fragment->bytes, fragment->length);
    memset(assembly->filled + fragment->offset / UNIT_BYTES, true, howmany(fragment->length, UNIT_BYTES));
    progress->filled_bytes += fragment->length;
    progress->end = MAX(progress->end, fragment->offset + fragment->length);
    progress->has_last |= fragment->last;
    progress->pieces++;
    if (!progress->has_last || progress->filled_bytes < progress->end)
        return (struct reassembled){0};
    retire(fragments, index);
    return (struct reassembled){assembly->bytes, progress->end, progress->pieces};
}

void fragments_reserve(struct fragments *fragments)
{
    for (size_t i = 0; i < FRAGMENTS_PENDING_MAX; i++)
        fragments->assembly[i] = allocate(1, sizeof(struct assembly));
}

void fragments_release(struct fragments *fragments)
{
    for (size_t i = 0; i < FRAGMENTS_PENDING_MAX; i++)
        free(fragments->assembly[i]);
}

#include "formats/csv/channel_names.h"

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/base/value.h"

#include <string.h>

/* For a geometry without sources, one that has all its channels. */
static struct tdc_source source_of(const struct geometry *geometry, unsigned channel)
{
    for (const struct tdc_source *source = geometry->source;
         source < geometry->source + geometry->source_count; source++)
        if (channel - source->first_channel < source->channel_count)
            return *source;
    return (struct tdc_source){.channel_count = geometry->channel_count};
}

static int find_source(struct tdc_source *found, const struct geometry *geometry, uint64_t id)
{
    for (unsigned i = 0; i < geometry->source_count; i++)
        if ((*found = geometry->source[i]).id == id)
            return 0;
    return FAIL(EINVAL, "the geometry has no source %ju", (uintmax_t)id);
}

int channels_parse(struct channel_range *range, const char *text, const struct geometry *geometry)
{
    static const struct value_spec spec = {.kind = VALUE_COUNT, .max = CHANNELS_MAX - 1};
    char copy[64], *last_text = copy;
    snprintf(copy, sizeof(copy), "%s", text);
    const char *id_text = geometry->source_count ? strsep(&last_text, ":") : "0",
               *first_text = strsep(&last_text, "-");
    uint64_t id, first, last;
    if (strlen(text) >= sizeof(copy) || !first_text || value_parse(&spec, id_text, &id) ||
        value_parse(&spec, first_text, &first) ||
        value_parse(&spec, last_text ? last_text : first_text, &last) || last < first)
        return FAIL(EINVAL, "'%.64s' is not a channel or a range of them, as %s", text,
                    geometry->source_count ? "SOURCE:5 or SOURCE:1-32" : "17 or 20-25");

    struct tdc_source source = {.channel_count = geometry->channel_count};
    if (geometry->source_count && find_source(&source, geometry, id))
        return -EINVAL;
    range->first = source.first_channel + MAX(first, source.first_own) - source.first_own;
    range->last =
        source.first_channel + MIN(last + 1, source.first_own + source.channel_count) - source.first_own - 1;
    for (unsigned channel = range->first; last >= source.first_own && channel <= range->last; channel++)
        if (geometry_state(geometry, channel) != TUBE_ABSENT)
            return 0;
    return FAIL(EINVAL, "the geometry has no channel %s", text);
}

struct channel_name channel_name(const struct geometry *geometry, unsigned channel)
{
    struct channel_name name;
    struct tdc_source source = source_of(geometry, channel);
    sprintf(name.text + (geometry->source_count ? sprintf(name.text, "%u:", source.id) : 0), "%u",
            channel - source.first_channel + source.first_own);
    return name;
}

struct chosen_channels {
    const struct geometry *geometry;
    enum tube_state state;
};

static void print_channels(const void *object, FILE *file)
{
    const struct chosen_channels *chosen = object;
    const struct geometry *geometry = chosen->geometry;
    const char *separator = "";
    for (unsigned first = 0, last; first < geometry->channel_count; first = last + 1) {
        if (geometry_state(geometry, last = first) != chosen->state)
            continue;
        struct tdc_source source = source_of(geometry, first);
        while (last + 1 < source.first_channel + source.channel_count &&
               geometry_state(geometry, last + 1) == chosen->state)
            last++;
        fprintf(file, "%s%s", separator, channel_name(geometry, first).text);
        separator = ",";
        if (last > first)
            fprintf(file, "-%u", last - source.first_channel + source.first_own);
    }
}

char *channels_text(const struct geometry *geometry, enum tube_state state)
{
    return printed_text(print_channels, &(struct chosen_channels){geometry, state});
}

/* Hits in, rings and trigger bits out, as an experiment's own code would do it.
 *
 *     cc stream.c $(pkg-config --cflags --libs warptrig) -o stream
 *     ./stream [SETTINGS.ini [PLUGIN.so]] < events.txt
 *
 * Each line of the input is an event: the channels that fired, between spaces. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <warptrig.h>

static void check(int status)
{
    if (status) {
        fprintf(stderr, "%s\n", warptrig_error());
        exit(EXIT_FAILURE);
    }
}

static void print_result(void *finder, const struct warptrig_result *result)
{
    printf("event %" PRIu64 ":%s", result->tag, result->bits & WARPTRIG_UNJUDGED ? " unjudged" : "");
    for (unsigned bit = 0; bit < 32; bit++)
        if (result->bits >> bit & 1 && warptrig_bit_name(finder, bit))
            printf(" %s", warptrig_bit_name(finder, bit));
    putchar('\n');
    for (unsigned i = 0; i < result->ring_count; i++) {
        const struct warptrig_ring *ring = &result->all_rings[i];
        printf("  ring at %.0f %.0f mm, radius %.0f mm\n", ring->x_mm, ring->y_mm, ring->radius_mm);
    }
}

/* Keeps one hit more than an event holds, which is enough to have it unjudged. */
static size_t parse_hits(char *line, struct warptrig_hit hits[WARPTRIG_HITS_MAX + 1])
{
    size_t count = 0;
    for (char *end; count <= WARPTRIG_HITS_MAX; line = end) {
        hits[count] = (struct warptrig_hit){.channel = strtoul(line, &end, 10)};
        if (end == line)
            break;
        count++;
    }
    return count;
}

int main(int argc, char **argv)
{
    struct warptrig_config *config = warptrig_config_new();
    if (argc > 1)
        check(warptrig_config_read(config, argv[1]));
    if (argc > 2)
        check(warptrig_config_plugin(config, argv[2]));
    struct warptrig_finder *finder;
    int status = warptrig_finder_open(&finder, config);
    warptrig_config_free(config);
    check(status);

    struct warptrig_stream *stream;
    check(warptrig_stream_open(&stream, finder, 2, print_result, finder));
    char *line = NULL;
    size_t room = 0;
    for (uint64_t event = 0; getline(&line, &room, stdin) > 0; event++) {
        struct warptrig_hit hits[WARPTRIG_HITS_MAX + 1];
        check(warptrig_stream_push(stream, event, hits, parse_hits(line, hits)));
    }
    free(line);
    check(warptrig_stream_close(stream));
    warptrig_finder_close(finder);
    return EXIT_SUCCESS;
}

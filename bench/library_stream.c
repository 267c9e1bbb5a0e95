/* The C library's side of bench/scripts/python-speed: library-stream INPUT THREADS BACKEND
 * Prints the wall and processor seconds that a stream takes for the events, and the number of rings. The hits
 * are packed beforehand, and the results are only counted. */
#include "common/base/clock.h"
#include "common/base/error.h"
#include "include/warptrig.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

struct packed {
    size_t count;
    size_t *first_hit; /* count + 1 entries */
    struct warptrig_hit *hits;
};

static void check(int status)
{
    if (status) {
        fprintf(stderr, "library-stream: %s\n", warptrig_error());
        exit(EXIT_FAILURE);
    }
}

static void pack(struct packed *all, const struct warptrig_events *events)
{
    const size_t before = all->first_hit[all->count];
    all->first_hit = reallocate(all->first_hit, all->count + events->count + 1, sizeof(*all->first_hit));
    all->hits = reallocate(all->hits, before + events->hit_count, sizeof(*all->hits));
    for (size_t i = 1; i <= events->count; i++)
        all->first_hit[++all->count] = before + events->offsets[i];
    for (size_t i = 0; i < events->hit_count; i++)
        all->hits[before + i] = (struct warptrig_hit){
            events->channel[i], events->hit_time_ns ? lrint(events->hit_time_ns[i] / FINE_NS) : 0, 0};
}

static void count_rings(void *rings, const struct warptrig_result *result)
{
    *(size_t *)rings += result->ring_count;
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        fputs("usage: library-stream INPUT THREADS BACKEND\n", stderr);
        return 2;
    }
    struct warptrig_config *config = warptrig_config_new();
    struct warptrig_reader *reader;
    struct warptrig_finder *finder;
    check(warptrig_config_set(config, "backend", argv[3]));
    check(warptrig_reader_open(&reader, config,
                               &(struct warptrig_input){(const char *[]){argv[1]}, 1, NULL, -1, -1}));
    check(warptrig_finder_open_for(&finder, config, warptrig_reader_origin(reader)));
    struct packed all = {.first_hit = allocate(1, sizeof(*all.first_hit))};
    struct warptrig_events events;
    do {
        check(warptrig_reader_next(reader, SIZE_MAX, &events));
        pack(&all, &events);
    } while (events.count);

    const int64_t start_ns = clock_ns();
    const clock_t start_ticks = clock();
    struct warptrig_stream *stream;
    size_t rings = 0;
    check(warptrig_stream_open(&stream, finder, strtoul(argv[2], NULL, 10), count_rings, &rings));
    for (size_t i = 0; i < all.count; i++)
        check(warptrig_stream_push(stream, i, all.hits + all.first_hit[i],
                                   all.first_hit[i + 1] - all.first_hit[i]));
    check(warptrig_stream_close(stream));
    printf("%f %f %zu\n", (double)(clock_ns() - start_ns) / NS_PER_S,
           (double)(clock() - start_ticks) / CLOCKS_PER_SEC, rings);

    warptrig_finder_close(finder);
    warptrig_reader_close(reader);
    warptrig_config_free(config);
    free(all.first_hit);
    free(all.hits);
    return 0;
}

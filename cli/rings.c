#include "analysis/rings/grader.h"
#include "analysis/rings/pipeline.h"
#include "analysis/rings/plot.h"
#include "cli/commands.h"
#include "common/base/clock.h"
#include "common/base/json.h"
#include "common/base/output.h"
#include "common/base/progress.h"
#include "formats/csv/geometry_csv.h"
#include "formats/csv/rings_csv.h"
#include "lib/internal.h"
#include "rt-config/thread.h"
#include "trigger/l0/raw/raw_path.h"

#include <inttypes.h>
#include <string.h>

struct rings_options {
    char output[VALUE_TEXT_BYTES], truth[VALUE_TEXT_BYTES], plot[VALUE_TEXT_BYTES],
        plot_events[VALUE_TEXT_BYTES];
    uint64_t threads;
    enum source_format format;
    bool shapes, bits, json;
};

#define AT(field) offsetof(struct rings_options, field)

static const struct value_spec rings_options[] = {
    {"output", VALUE_PATH, AT(output), "CSV", NULL, "where the rings go (default: standard output)", 0, 0},
    {"format", VALUE_CHOICE, AT(format), SOURCE_FORMAT_NAMES, "auto", "of INPUT; auto goes by its ending", 0,
     0},
    {"shapes", VALUE_SWITCH, AT(shapes), NULL, NULL, "add each ring's ellipse and its own hits to its row", 0,
     0},
    {"bits", VALUE_SWITCH, AT(bits), NULL, NULL, "add the event's trigger bits to its rows", 0, 0},
    {"truth", VALUE_PATH, AT(truth), "TRUTH", NULL,
     "print the quality against these true rings, not the rows", 0, 0},
    {"plot", VALUE_PATH, AT(plot), "SVG", NULL, "draw events with their tubes, hits and rings", 0, 0},
    {"plot_events", VALUE_TEXT, AT(plot_events), "LIST", NULL, "which, as 3,8,20-25 (default: the first 12)",
     0, 0},
    {"threads", VALUE_COUNT, AT(threads), "N", NULL, "at most so many (default: one a core)", 1, 4096},
    {"json", VALUE_SWITCH, AT(json), NULL, NULL, "print a summary as JSON, not the rows", 0, 0},
    {0},
};

struct job {
    struct geometry geometry, finder_geometry;
    struct pipeline pipeline;
    struct output csv, svg;
    struct grader grader;
    struct plot *plot;
    struct progress progress;
    uint64_t events, unjudged, rings;
};

static bool prints_summary(const struct rings_options *options)
{
    return options->json || options->truth[0];
}

static bool prints_rows(const struct rings_options *options)
{
    return options->output[0] ? !strcmp(options->output, "-")
                              : !prints_summary(options) && strcmp(options->plot, "-") != 0;
}

static int check_flags(const struct rings_options *options)
{
    if (options->plot_events[0] && !options->plot[0])
        return FAIL(EUSAGE, "--plot-events needs --plot");
    if ((options->shapes || options->bits) && !options->output[0] && !prints_rows(options))
        return FAIL(EUSAGE, "--%s adds to the rows: name a file for them with -o",
                    options->shapes ? "shapes" : "bits");
    if (prints_summary(options) + prints_rows(options) + !strcmp(options->plot, "-") > 1)
        return FAIL(EUSAGE, "only one of the rows, the plot and the summary can go to standard output");
    return 0;
}

static int job_open(struct job *job, const struct invocation *invocation)
{
    const struct rings_options *options = invocation->options;
    const struct settings *settings = &invocation->settings;
    if (options->plot[0] && plot_open(&job->plot, options->plot_events, &job->geometry))
        return FAIL(EUSAGE, "--plot-events: %s", error_message());
    int status = geometry_load(&job->geometry, settings->detector.geometry);
    if (!status)
        status = source_open_all(&job->pipeline.source, invocation->operands, options->format, settings,
                                 &job->geometry);
    if (!status && options->truth[0])
        status = truth_open(&job->grader.reader, options->truth);
    if (!status && (options->output[0] || prints_rows(options)))
        status = output_open(&job->csv, given(options->output));
    if (!status && job->plot)
        status = output_open(&job->svg, options->plot);
    if (status)
        return status;
    job->grader.score.matching = matching_for(&settings->finder, &job->geometry);
    geometry_copy(&job->finder_geometry, &job->geometry);
    if (source_corrects_times(job->pipeline.source))
        raw_path_clear_times(&job->finder_geometry);
    return library_finder_open(&job->pipeline.finder, settings, &job->finder_geometry);
}

static int deliver(void *state, const struct chunk *chunk)
{
    struct job *job = state;
    if (job->csv.file) {
        if (!job->events)
            rings_csv_header(job->csv.file, chunk->extras);
        if (fwrite(chunk->csv, 1, chunk->csv_bytes, job->csv.file) < chunk->csv_bytes)
            return error_from_errno(job->csv.name);
    }
    for (size_t i = 0; (job->grader.reader || job->plot) && i < chunk->batch.count; i++) {
        /* A truth file has no bursts, so it counts stored events through. */
        uint64_t number = chunk->extras.bursts ? job->events + i : chunk->numbers[i];
        int status = job->grader.reader ? grader_add(&job->grader, number, slot_rings(&chunk->slots[i])) : 0;
        if (status)
            return status;
        if (job->plot)
            plot_offer(job->plot, chunk->numbers[i], &chunk->batch, i, slot_rings(&chunk->slots[i]),
                       &job->grader.truth);
    }
    job->events += chunk->batch.count;
    job->unjudged += chunk->unjudged;
    job->rings += chunk->ring_count;
    progress_show(&job->progress, chunk->progress, job->events);
    return 0;
}

static int job_run(struct job *job, const struct rings_options *options)
{
    job->pipeline.threads = options->threads ? options->threads : usable_cores();
    job->pipeline.wants_csv = job->csv.file;
    job->pipeline.wants_shapes = options->shapes;
    job->pipeline.wants_bits = options->bits;
    job->pipeline.deliver = deliver;
    job->pipeline.state = job;
    job->progress = progress_start("events", prints_rows(options));
    int status = pipeline_run(&job->pipeline);
    progress_erase(&job->progress);
    if (!status && job->csv.file && fflush(job->csv.file)) /* before the plot is put in place */
        status = error_from_errno(job->csv.name);
    if (!status && job->grader.reader)
        status = grader_finish(&job->grader);
    return !status && job->plot ? plot_write(job->plot, job->svg.file) : status;
}

static void print_quality(json_t *quality)
{
    const char *name;
    json_t *figure;
    json_object_foreach (quality, name, figure)
        printf(json_is_null(figure) ? "%-14s -\n" : "%-14s %.4f\n", name, json_real_value(figure));
    json_decref(quality);
}

static void report(const struct job *job, const struct invocation *invocation, double seconds)
{
    const struct rings_options *options = invocation->options;
    const struct grader *grader = &job->grader;
    const char *finder = invocation->settings.finder.finder,
               *device = warptrig_finder_device(job->pipeline.finder);
    const char *backend = warptrig_finder_backend(job->pipeline.finder);
    if (grader->only_in_truth || grader->only_in_input)
        fprintf(stderr,
                "warptrig: %s lists %" PRIu64 " events that the input lacks, and lacks %" PRIu64
                " that it has\n",
                options->truth, grader->only_in_truth, grader->only_in_input);
    if (job->plot && plot_missing(job->plot))
        fprintf(stderr, "warptrig: the input lacks %zu of the events chosen for the plot\n",
                plot_missing(job->plot));

    const struct matching matching = grader->score.matching;
    json_t *quality = grader->reader ? score_json(&grader->score) : NULL;
    if (options->json) {
        print_json_line(
            stdout,
            json_pack("{ss ss ss sI sI sI sf so* so*}", "finder", finder, "backend", backend, "device",
                      device, "events", (json_int_t)job->events, "events_unjudged", (json_int_t)job->unjudged,
                      "rings", (json_int_t)job->rings, "seconds", seconds, "quality", quality, "matching",
                      quality ? json_pack("{sf sf si}", "centre_mm", matching.centre_mm, "radius_mm",
                                          matching.radius_mm, "findable_hits", matching.findable_hits)
                              : NULL));
        return;
    }
    fprintf(stderr, "%" PRIu64 " events, %" PRIu64 " unjudged, %" PRIu64 " rings in %.2f s: %s on %s (%s)\n",
            job->events, job->unjudged, job->rings, seconds, finder, backend, device);
    if (!quality)
        return;
    fprintf(stderr,
            "A match lies within %g mm in centre and %g mm in radius; a ring is findable from %u hits\n",
            matching.centre_mm, matching.radius_mm, matching.findable_hits);
    print_quality(quality);
}

static int run_rings(const struct invocation *invocation)
{
    int64_t start_ns = clock_ns();
    struct job *job = allocate(1, sizeof(*job));
    int status = check_flags(invocation->options);
    if (!status)
        status = job_open(job, invocation);
    if (!status)
        status = job_run(job, invocation->options);
    status = output_close(&job->csv, output_close(&job->svg, status));
    bool has_loss = source_close(job->pipeline.source) || job->unjudged;
    if (!status)
        report(job, invocation, (double)(clock_ns() - start_ns) / NS_PER_S);

    warptrig_finder_close(job->pipeline.finder);
    truth_close(job->grader.reader);
    plot_close(job->plot);
    geometry_release(&job->geometry);
    geometry_release(&job->finder_geometry);
    free(job);
    return !status && has_loss ? EXIT_LOSS : status;
}

const struct command rings_command = {
    .name = "rings",
    .operands = "INPUT...",
    .summary =
        "Find the rings in a file of events.\n"
        "INPUT is a .m2egp, a .mep, a hit .csv, or a capture of the board stream (- for standard input).\n"
        "Exits with 3 if the input has lost data, or events were left unjudged.",
    .example = "warptrig rings events.m2egp --geometry channels.csv -o rings.csv --plot events.svg",
    .options = rings_options,
    .options_bytes = sizeof(struct rings_options),
    .setting_flags = (const char *const[]){"input", "geometry", "finder", "backend", "no_hit_times", "ip",
                                           "fix_checksums", NULL},
    .operands_min = 1,
    .operands_max = OPERANDS_ANY,
    .chooses_burst = true,
    .run = run_rings,
};

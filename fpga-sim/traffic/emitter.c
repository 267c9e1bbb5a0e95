#include "fpga-sim/traffic/emitter.h"

#include "formats/csv/geometry_csv.h"
#include "formats/wire/mtp.h"
#include "formats/wire/route.h"
#include "pcap-replay/capture/capture.h"
#include "pcap-replay/tape.h"

#include <string.h>

static struct geometry geometry;

int emitted_open(struct emitted_file *file, const char *path)
{
    int status = path[0] ? output_open(&file->output, path) : 0;
    return status || !path[0] ? status : capture_writer_open(&file->writer, file->output.file);
}

int emitter_open(struct emitter *emitter, const char *boards_path, const char *primitives_path)
{
    int status = geometry_load(&geometry, emitter->settings->detector.geometry);
    if (status || (status = emitted_open(&emitter->boards, boards_path)))
        return status;
    return emitted_open(&emitter->primitives, primitives_path);
}

int emitted_write(struct emitted_file *file, int64_t time_ns, const uint8_t *bytes, size_t length)
{
    if (!file->writer)
        return 0;
    capture_write(file->writer, time_ns, bytes, length);
    return ferror(file->output.file) ? error_from_errno(file->output.name) : 0;
}

/* A `bit` past the payload flips none. */
static int emit_garbled(void *context, const uint8_t *payload, size_t length, unsigned bit)
{
    struct emitter *emitter = context;
    struct route route = route_of(&emitter->settings->network);
    struct board_header header;
    uint8_t room[UDP_FRAME_HEADER_BYTES + UDP_FRAME_BYTES_MAX],
        *bytes = emitter->tape ? tape_reserve(emitter->tape) : room;
    memcpy(&header, payload, sizeof(header));
    memcpy(bytes + UDP_FRAME_HEADER_BYTES, payload, length);
    size_t frame_length =
        route_wrap(&route,
                   emitter->settings->input.input == INPUT_BOARDS
                       ? header.frame
                       : emitter->extras.frames - 1 + models_of(emitter->settings)->boards.first_frame,
                   bytes, length);
    int64_t time_ns = emitter->start_ns + llround(emitter->extras.frames * FRAME_NS);
    if (emitter->tape) /* before the flip, so that it is sent when its true frame is due */
        tape_add(emitter->tape, time_ns, frame_length);
    if (bit / 8 < length)
        bytes[UDP_FRAME_HEADER_BYTES + bit / 8] ^= 1U << bit % 8;
    emitter->packets++;
    return emitted_write(&emitter->boards, time_ns, bytes, frame_length);
}

static int emit_packet(void *context, const uint8_t *payload, size_t length)
{
    return emit_garbled(context, payload, length, UINT_MAX);
}

int emitted_write_mtp(struct emitted_file *file, const struct network_settings *network, int64_t time_ns,
                      const uint8_t *payload, size_t length)
{
    struct route route = route_of(network);
    route.boards.port = route.trigger.port = network->l0tp_port;
    uint8_t bytes[UDP_FRAME_HEADER_BYTES + MTP_BYTES_MAX];
    memcpy(bytes + UDP_FRAME_HEADER_BYTES, payload, length);
    return emitted_write(file, time_ns, bytes, udp_wrap(bytes, &route.boards, &route.trigger, length));
}

static int emit_mtp(void *context, const uint8_t *payload, size_t length)
{
    struct emitter *emitter = context;
    uint32_t first_word;
    memcpy(&first_word, payload, sizeof(first_word));
    return emitted_write_mtp(&emitter->primitives, &emitter->settings->network,
                             emitter->start_ns + llround(((first_word & MTP_FRAME_MASK) + 1) * FRAME_NS),
                             payload, length);
}

int emitter_spill(struct emitter *emitter, const struct traffic_options *traffic, uint64_t events,
                  double pause_s)
{
    struct spill_sinks sinks = {emit_packet, emitter->rings, NULL, emitter};
    struct spill_tally tally = {0};
    emitter->extras.garbled = emit_garbled;
    emitter->extras.mtp = emitter->primitives.writer ? emit_mtp : NULL;
    emitter->extras.frames = 0;
    emitter->extras.threads = traffic_threads(emitter->tape);
    int status = traffic_generate_with(traffic, events, emitter->settings, &geometry, &sinks,
                                       &emitter->extras, &tally);
    emitter->extras.number++;
    emitter->start_ns += llround(emitter->extras.frames * FRAME_NS + pause_s * NS_PER_S);
    emitter->frames += emitter->extras.frames;
    emitter->tally.sent += tally.sent;
    emitter->tally.empty += tally.empty;
    emitter->tally.merged += tally.merged;
    return status;
}

int emitted_flush(struct emitted_file *file, int status)
{
    if (file->writer && capture_writer_close(file->writer) && !status)
        status = FAIL(EIO, "%s: %s", file->output.name, error_message());
    file->writer = NULL;
    return status;
}

int emitter_flush(struct emitter *emitter, int status)
{
    return emitted_flush(&emitter->boards, emitted_flush(&emitter->primitives, status));
}

int emitter_close(struct emitter *emitter, int status)
{
    status = emitter_flush(emitter, status);
    return output_close(&emitter->boards.output, output_close(&emitter->primitives.output, status));
}

void emitter_add_counts(struct emitter *sum, const struct emitter *emitter, uint64_t times)
{
#define ADD(count) (sum->count += times * emitter->count)
#define LINK_ADD(name) ADD(extras.links.name);
    LINK_COUNTERS(LINK_ADD)
    ADD(tally.sent);
    ADD(tally.empty);
    ADD(tally.merged);
    ADD(frames);
    ADD(packets);
}

json_t *emitter_json(const struct emitter *emitter)
{
#define MADE(count) ((json_int_t)emitter->count)
#define LINK_JSON(name) json_object_set_new(injected, #name, json_integer(MADE(extras.links.name)));
    json_t *injected = json_object();
    LINK_COUNTERS(LINK_JSON)
    return json_pack("{sI sI sI sI sI so}", "events_sent", MADE(tally.sent), "events_empty",
                     MADE(tally.empty), "events_merged", MADE(tally.merged), "frames", MADE(frames),
                     "packets", MADE(packets), "injected", injected);
}

void emitter_print(FILE *file, const struct emitter *emitter)
{
    fprintf(file, "%lld events (%lld empty, %lld merged by pile-up) in %lld frames and %lld packets\n",
            MADE(tally.sent), MADE(tally.empty), MADE(tally.merged), MADE(frames), MADE(packets));
#define LINK_PRINT(name)                                                    \
    if (MADE(extras.links.name) != 0 && strcmp(#name, "packets_made") != 0) \
        fprintf(file, "  %-22s %lld\n", #name, MADE(extras.links.name));
    LINK_COUNTERS(LINK_PRINT)
}

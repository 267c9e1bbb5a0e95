/* A libFuzzer target for each parser of ours. WARPTRIG_FUZZ names the one to run; tests/fuzz/run runs them
 * all. */
#include "analysis/survey/mep_file.h"
#include "common/base/error.h"
#include "formats/csv/geometry_csv.h"
#include "formats/csv/truth_csv.h"
#include "formats/mep/unpack.h"
#include "formats/raw/front_end.h"
#include "formats/wire/lan.h"
#include "fpga-sim/kaons/kaons.h"
#include "gpu-pipe/levels/levels.h"
#include "gpu-pipe/raw/raw_builder.h"
#include "pcap-replay/capture/capture.h"
#include "trigger/files/source.h"
#include "trigger/l0/events/intake.h"
#include "trigger/l0/raw/listing.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct settings settings;
static struct geometry geometry;

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void fuzz_ethernet(const uint8_t *data, size_t size)
{
    struct udp_datagram datagram;
    for (int verify = 0; verify < 2; verify++)
        if (udp_parse_ethernet(data, size, verify, &datagram) == UDP_OK)
            require(datagram.payload >= data && datagram.payload + datagram.length <= data + size);
    uint8_t *copy = memcpy(reallocate(NULL, size, 1), data, size);
    vlan_tags_of(copy, size);
    lan_read_reply(copy, size, settings.network.ip, (uint8_t[MAC_BYTES]){0});
    arp_answer(copy, size, &(struct udp_endpoint){.ip = settings.network.ip});
    free(copy);
}

static void fuzz_mtp(const uint8_t *data, size_t size)
{
    struct mtp_header header;
    struct primitive primitives[MTP_PRIMITIVES_MAX];
    if (mtp_decode(data, size, &header, primitives))
        require(MTP_HEADER_BYTES + 4UL * header.count <= size);
}

/* The input is board payloads end to end, each as long as its header says. They go as far as a frame ring. */
static void fuzz_board_stream(const uint8_t *data, size_t size)
{
    static struct frame_ring *frame_ring;
    static struct intake intake;
    require(frame_ring || !frame_ring_open(&frame_ring));
    struct assembler_config config = assembler_config_of(&settings, &geometry);
    config.board_mask = 3;
    config.timeout_ns = 8;
    intake_open(&intake, frame_ring, &config, settings.network.ip, settings.detector.merge_window_ns);

    uint64_t packets = 0;
    for (struct board_header header; size >= sizeof(header); packets++) {
        memcpy(&header, data, sizeof(header));
        struct udp_datagram datagram = {
            .to.port = config.udp_port,
            .payload = data,
            .length = MIN(size, board_packet_bytes(header.cluster_count, header.hit_count))};
        assembler_add(intake.assembler, &datagram, packets);
        intake_poll(&intake, packets);
        data += datagram.length;
        size -= datagram.length;
    }
    intake_flush(&intake, packets);
    for (int fate = 0; fate < PACKET_FATE_COUNT; fate++)
        packets -= intake.counts.packets[fate];
    require(!packets);
    intake_close(&intake);
}

static void judge_events(struct mep_builder *builder, struct books *books, int64_t now_ns)
{
    static uint8_t meps[MEP_SOURCES_MAX * MEP_BYTES_MAX];
    static struct unpacker unpacker;
    static struct levels *levels;
    static struct level_work work;
    require(levels ||
            (!levels_open(&levels, &settings, &geometry, 1) && !levels_work_open(levels, &work, 1)));
    unpacker_set_up(&unpacker, NULL, &settings.straws);
    struct mep_event event;
    struct mep_fragment fragments[MEP_FRAGMENTS_MAX];
    for (enum mep_news news; (news = mep_builder_take(builder, now_ns, &event));) {
        if (news != MEP_EVENT)
            continue;
        books->events[event.fate]++;
        mep_builder_copy(builder, meps);
        event.meps = meps;
        mep_event_fragments(&event, fragments);
        const struct mep_fragment *last = &fragments[event.fragment_count - 1];
        require(last->payload + last->length == meps + event.bytes);
        level_batch_clear(&work.batch);
        unpack_event(&unpacker, fragments, event.fragment_count, true, &work.batch);
        require(!levels_run(levels, &work));
    }
}

/* MEPs end to end, each as long as its header says, through the builder, every payload's decoder and L2. */
static void fuzz_meps(const uint8_t *data, size_t size)
{
    static struct mep_sources sources;
    require(sources.count || !mep_sources_parse(&sources, settings.farm.sources, &geometry));
    struct books books = {0};
    struct mep_builder_config config = {.sources = &sources,
                                        .window_events = 8192,
                                        .window_bytes = 1 << 20,
                                        .timeout_ns = size % 2 * 40,
                                        .burst_gap_ns = 100,
                                        .straw_timing = straw_timing_of(&settings.straws)};
    struct mep_builder *builder = mep_builder_open(&config, &books);
    for (size_t length; size >= MEP_HEADER_BYTES; data += length, size -= length) {
        length = MIN(size, MAX(mep_length(data), MEP_HEADER_BYTES));
        mep_builder_add(builder, data, length, ++books.packets_in);
        judge_events(builder, &books, books.packets_in);
    }
    mep_builder_flush(builder);
    judge_events(builder, &books, books.packets_in);
    require(books_balance(&books));
    mep_builder_close(builder);
}

static void read_accepted(const char *path)
{
    struct mep_file file = {0};
    require(!mep_sources_parse(&file.census.sources, "rich", &geometry));
    if (mep_file_survey(&file, path, (struct burst_choice){0}))
        require(strstr(error_message(), path));
    else
        json_decref(mep_file_json(&file));
    mep_file_free(&file);
}

static void read_events(const char *path)
{
    enum { EVENTS = 16, HITS = EVENT_HITS_MAX + 1024 };
    struct event_source *source;
    if (source_open(&source, path, &settings, &geometry))
        return;
    void *block = allocate(1, batch_bytes(EVENTS, HITS));
    struct event_batch batch = batch_in(block, EVENTS, HITS);
    for (; !source_read(source, &batch) && batch.count; batch.count = 0)
        for (size_t event = 0; event < batch.count; event++)
            require(batch_hit_count(&batch, event) <= EVENT_HITS_MAX);
    source_close(source);
    free(block);
}

/* One datagram's first slices, each built as a frame. */
static void fuzz_raw(enum input input, const uint8_t *data, size_t size)
{
    static struct frame_ring *frame_ring;
    static struct raw_builder *builder;
    settings.input.input = input;
    require(frame_ring || !frame_ring_open(&frame_ring));
    builder = builder ? builder : raw_builder_open(&settings, &geometry, &frame_ring, 1, NULL);
    static struct front_end front_end;
    static struct slices slices;
    front_end_open(&front_end, &settings);
    struct udp_datagram datagram = {
        .to.port = settings.network.udp_port, .payload = data, .length = MIN(size, 16384)};
    if (front_end_slice(&front_end, &datagram, &slices) != PACKET_USED)
        return;

    memcpy(raw_builder_payloads(builder, 0), slices.payload, slices.bytes);
    struct raw_job *job = raw_builder_job(builder, 0);
    for (const struct slice *slice = slices.slice; slice < slices.slice + MIN(slices.count, 4); slice++) {
        require(slice->offset + slice->bytes <= size);
        job->slice[0] = (struct raw_slice){.first_word = slice->offset / sizeof(uint32_t),
                                           .span_fine = FRAME_FINE,
                                           .word_count = slice->bytes / sizeof(uint32_t),
                                           .start_ticks = slice->start_ticks,
                                           .is_swapped = slice->is_swapped};
        stage_slices(&(struct listing){job->slice, .count = 1});
        raw_builder_post(builder, 0,
                         (struct raw_order){builder->cells[0], .slice_count = 1, .sure_to_fine = INT32_MAX});
        require(job->result.counts.hits <= slice->bytes / sizeof(uint32_t));
    }
}

static void fuzz_tel62(const uint8_t *data, size_t size)
{
    fuzz_raw(INPUT_TEL62, data, size);
}

static void fuzz_trb3(const uint8_t *data, size_t size)
{
    fuzz_raw(INPUT_TRB3, data, size);
}

/* The framer too. Wrong checksums are let through. */
static void read_tel62_capture(const char *path)
{
    settings.input.input = INPUT_TEL62;
    require(!settings_set(&settings, "fix_checksums", "yes"));
    read_events(path);
}

/* The file's own structure, with a filter that is compiled for each link type. */
static void read_packets(const char *path)
{
    struct capture_reader *reader;
    if (capture_open(&reader, path))
        return;
    int status = capture_set_filter(reader, "len > 0");
    struct capture_packet packet;
    struct udp_datagram datagram;
    while (!status && capture_next_packet(reader, &packet) > 0) {
        require(packet.captured_bytes <= packet.wire_bytes && packet.time_ns >= 0);
        capture_unwrap(reader, &packet, &datagram);
    }
    capture_close(reader);
}

static void read_geometry(const char *path)
{
    static struct geometry loaded;
    if (!geometry_load(&loaded, path))
        require(loaded.tube_count && loaded.pitch_mm > 0);
}

static void read_truth(const char *path)
{
    struct truth_reader *reader;
    struct truth_event event;
    if (truth_open(&reader, path))
        return;
    while (truth_next(reader, UINT64_MAX, &event) > 0)
        require(event.count <= TRUTH_RINGS_MAX);
    truth_close(reader);
}

/* What is read must also fly. */
static void read_decays(const char *path)
{
    struct file_channel channel;
    struct kaon_model model = kaon_model_of(&settings);
    model.settings.decay = DECAY_FILE;
    model.file = &channel;
    if (file_channel_load(&channel, path)) {
        require(strstr(error_message(), path));
    } else {
        struct decay decay;
        kaon_draw(&model, &(struct random){channel.count}, &decay);
        require(decay.track_count && isfinite(decay.track[0].momentum_gev) && isfinite(decay.lkr_gev));
    }
    file_channel_free(&channel);
}

static void read_settings(const char *path)
{
    static struct settings read;
    read = settings;
    require(!settings_read(&read, path) || strstr(error_message(), path));
}

static const struct target {
    const char *name; /* for a file, also the name that it is given */
    void (*take_bytes)(const uint8_t *data, size_t size);
    void (*take_file)(const char *path);
} targets[] = {
    {"ethernet", fuzz_ethernet, NULL},
    {"mtp", fuzz_mtp, NULL},
    {"boards", fuzz_board_stream, NULL},
    {"capture.pcap", NULL, read_events},
    {"events.m2egp", NULL, read_events},
    {"events.mep", NULL, read_events},
    {"hits.csv", NULL, read_events},
    {"geometry.csv", NULL, read_geometry},
    {"truth.csv", NULL, read_truth},
    {"decays.hepmc3", NULL, read_decays},
    {"decays.csv", NULL, read_decays},
    {"settings.ini", NULL, read_settings},
    {"meps", fuzz_meps, NULL},
    {"accepted.mep", NULL, read_accepted},
    {"capture.pcapng", NULL, read_packets},
    {"tel62", fuzz_tel62, NULL},
    {"trb3", fuzz_trb3, NULL},
    {"tel62.pcap", NULL, read_tel62_capture},
    {"capture.hld", NULL, read_packets},
    {"hits.csv.gz", NULL, read_events},
};

static const struct target *choose_target(void)
{
    settings_default(&settings);
    settings.finder.backend = BACKEND_CPU;
    geometry_default(&geometry);
    const char *name = getenv("WARPTRIG_FUZZ");
    for (size_t i = 0; name && i < COUNT_OF(targets); i++)
        if (!strcmp(name, targets[i].name))
            return &targets[i];
    fputs("WARPTRIG_FUZZ must name a target\n", stderr);
    exit(EXIT_FAILURE);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct target *target;
    target = target ? target : choose_target();
    if (target->take_bytes) {
        target->take_bytes(data, size);
        return 0;
    }
    FILE *file = fopen(target->name, "we");
    require(file && fwrite(data, 1, size, file) == size && !fclose(file));
    target->take_file(target->name);
    return 0;
}

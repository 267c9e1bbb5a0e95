#include "analysis/survey/capture_survey.h"

#include "formats/mep/mep.h"
#include "formats/wire/mtp.h"
#include "trigger/l0/events/builder.h"

#include <net/ethernet.h>

struct surveyor {
    struct survey *survey;
    const struct settings *settings;
    struct capture_frames frames;
};

/* While the capture is read, each possible sender has its own place in the array. */
static struct survey_sender *sender_of(struct surveyor *surveyor, enum content content, uint8_t source,
                                       uint8_t sub_id)
{
    struct survey_sender *sender = &surveyor->survey->sender[content << 16 | source << 8 | sub_id];
    sender->content = content;
    sender->source = source;
    sender->sub_id = sub_id;
    sender->is_our_board = content == CONTENT_BOARD_STREAM &&
                           source == surveyor->settings->network.source_id && sub_id < BOARDS_MAX;
    return sender;
}

static void count_frame(struct surveyor *surveyor, const struct frame *frame)
{
    for (uint32_t boards = frame_missing_boards(frame); boards; boards &= boards - 1)
        sender_of(surveyor, CONTENT_BOARD_STREAM, surveyor->settings->network.source_id,
                  __builtin_ctz(boards))
            ->frames_incomplete++;

    struct builder builder;
    struct built_event event;
    builder_start(&builder, frame, surveyor->settings->detector.merge_window_ns);
    while (builder_next(&builder, &event))
        surveyor->survey->events++;
}

static void count_due_frames(struct surveyor *surveyor)
{
    enum event_flaw flaw;
    for (const struct frame *frame; (frame = capture_frames_next(&surveyor->frames, &flaw));)
        count_frame(surveyor, frame);
}

static enum content count_sender(struct surveyor *surveyor, enum content content, uint8_t source,
                                 uint8_t sub_id, unsigned items)
{
    struct survey_sender *sender = sender_of(surveyor, content, source, sub_id);
    sender->packets++;
    sender->items += items;
    return content;
}

/* A live port is stricter than the capture reader: it takes neither IPv6 nor IP fragments, nor checksums that
 * were left to the NIC. */
static enum packet_fate live_fate(const struct capture_packet *packet)
{
    if (packet->ethertype != ETHERTYPE_IP)
        return PACKET_FOREIGN;
    return packet_fate_of_udp(udp_parse_ipv4(packet->bytes + packet->network_offset,
                                             packet->captured_bytes - packet->network_offset, true,
                                             &(struct udp_datagram){0}));
}

static enum content count_na62_packet(struct surveyor *surveyor, const struct udp_datagram *datagram,
                                      int64_t time_ns)
{
    /* Some MTPs also decode as MEPs, so a datagram to l0tp_port is taken for an MTP. But that port is also
     * the one of L1's second queue, so one that comes from mep_port, as the boards' do, may still be a MEP.
     */
    const struct settings *settings = surveyor->settings;
    struct mep mep;
    if ((datagram->to.port != settings->network.l0tp_port ||
         datagram->from.port == settings->farm.mep_port) &&
        !mep_decode(datagram->payload, datagram->length, &mep) && mep.fragment_count) {
        mep_census_add(&surveyor->survey->meps, datagram->payload, datagram->length);
        return count_sender(surveyor, CONTENT_MEP, mep.source, mep.sub_id, mep.fragment_count);
    }

    struct mtp_header mtp;
    struct primitive primitives[MTP_PRIMITIVES_MAX];
    if (!mtp_decode(datagram->payload, datagram->length, &mtp, primitives))
        return CONTENT_OTHER;
    const struct network_settings *network = &surveyor->settings->network;
    if (mtp.source == network->mtp_source_id && mtp.frame >= network->mtp_delay_frames)
        answers_match(&surveyor->survey->answers, mtp.frame - network->mtp_delay_frames, time_ns);
    return count_sender(surveyor, CONTENT_MTP, mtp.source, mtp.sub_id, mtp.count);
}

static void count_datagram(struct surveyor *surveyor, const struct capture_packet *packet,
                           const struct udp_datagram *datagram)
{
    struct survey *survey = surveyor->survey;
    struct flow_key flow = {.from_port = datagram->from.port, .to_port = datagram->to.port};
    struct board_packet board;
    if (board_decode(datagram->payload, datagram->length, &board) == BOARD_OK) {
        flow.content = count_sender(surveyor, CONTENT_BOARD_STREAM, board.header.source, board.header.board,
                                    board.header.hit_count);
        survey->live_fates[live_fate(packet)] += capture_checksums_hold(packet, datagram);
    } else {
        flow.content = count_na62_packet(surveyor, datagram, packet->time_ns);
    }
    capture_addresses(packet, &flow.from, &flow.to);
    flows_add(&survey->flows, &flow, datagram->length);
    survey->datagrams[flow.content]++;

    if (flow.content == CONTENT_MEP || flow.content == CONTENT_MTP)
        return;
    capture_frames_add(&surveyor->frames, packet, datagram);
    count_due_frames(surveyor);
    if (surveyor->frames.took_packet && flow.content == CONTENT_BOARD_STREAM)
        answers_expect(&survey->answers, &board.header, packet->time_ns);
}

static void note_first_time(struct survey *survey, int64_t time_ns)
{
    struct tm date;
    char seconds[32];
    strftime(seconds, sizeof(seconds), "%FT%T", gmtime_r(&(time_t){time_ns / NS_PER_S}, &date));
    snprintf(survey->first_time, sizeof(survey->first_time), "%s.%09lldZ", seconds, time_ns % NS_PER_S);
}

static void finish(struct survey *survey)
{
    mep_census_finish(&survey->meps);
    flows_finish(&survey->flows);
    for (size_t i = 0; i < COUNT_OF(survey->sender); i++)
        if (survey->sender[i].packets || survey->sender[i].frames_incomplete)
            survey->sender[survey->sender_count++] = survey->sender[i];
    if (survey->frames.count)
        survey->event_rate_hz = (double)survey->events * NS_PER_S / (survey->frames.count * FRAME_NS);
    if (survey->duration_ns) {
        /* Between the first packet and the last there is one gap fewer than packets. */
        double gaps = survey->packet_gaps.count, packet_bits = 8.0 * survey->wire_bytes / (gaps + 1);
        survey->packets_per_s = gaps * NS_PER_S / survey->duration_ns;
        survey->bits_per_s = gaps * packet_bits * NS_PER_S / survey->duration_ns;
    }
}

int survey_capture(struct survey *survey, struct capture_reader *reader, struct paths paths,
                   const struct settings *settings, const struct geometry *geometry)
{
    struct surveyor surveyor = {.survey = survey, .settings = settings};
    capture_frames_open(&surveyor.frames, paths, settings, geometry);
    struct capture_packet packet;
    struct udp_datagram datagram;
    int status;
    for (bool first = true; (status = capture_next_packet(reader, &packet)) == 1; first = false) {
        if (!first)
            histogram_add(&survey->packet_gaps, packet.elapsed_ns - survey->duration_ns);
        survey->duration_ns = packet.elapsed_ns;
        survey->wire_bytes += packet.wire_bytes;
        if (!survey->first_time[0] && packet.time_ns)
            note_first_time(survey, packet.time_ns);
        if (capture_unwrap(reader, &packet, &datagram))
            count_datagram(&surveyor, &packet, &datagram);
    }
    capture_frames_flush(&surveyor.frames);
    count_due_frames(&surveyor);
    survey->frames = surveyor.frames.tally;
    counters_add(survey->fates, surveyor.frames.fates, sizeof(survey->fates), 1);
    capture_frames_close(&surveyor.frames);
    finish(survey);
    survey->counts = *capture_counts(reader);
    snprintf(survey->link_name, sizeof(survey->link_name), "%s", capture_link_name(reader));
    return status;
}

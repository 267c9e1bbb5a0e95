#include "formats/mep/srb.h"
#include "formats/mep/tel62.h"
#include "formats/wire/mtp.h"
#include "tests/support/captures.h"

#include <string.h>

static char *tshark(const char *arguments)
{
    need_wireshark();
    /* In the user's plugin folder, as docs/captures.md says to put it. */
    run_ok("mkdir -p .local/lib/wireshark/plugins && "
           "cp \"$WARPTRIG_SOURCE/pcap-replay/dissector/warptrig.lua\" .local/lib/wireshark/plugins");
    struct process process = run_ok("HOME=$PWD tshark -T fields -E separator=' ' %s", arguments);
    assert_null(strstr(process.err, "Lua"));
    return process.out;
}

/* The flags that print these fields of a protocol. */
static const char *fields(const char *protocol, const char *names)
{
    const char *flags = "";
    for (char *rest = text("%s", names); rest;)
        flags = text("%s -e %s.%s", flags, protocol, strsep(&rest, " "));
    return flags;
}

static void it_decodes_the_board_stream(void **state)
{
    struct board_header header = {
        BOARD_FORMAT_VERSION, SOURCE_RICH, 3, BOARD_END_OF_BURST, 0x81234567, 515, 2, 2, 3};
    int32_t clusters[] = {board_cluster(-200, 1), board_cluster(65600, 2)};
    uint16_t hits[] = {board_hit(511, 0), board_hit(0, 0), board_hit(20, 127)};
    uint8_t payload[64];
    struct fixture fixture = fixture_open("boards.pcap");
    fixture_add(fixture, 1, PORT_BOARDS + QUEUES_MAX - 1, payload,
                board_encode(payload, &header, clusters, hits));
    fixture_close(fixture);
    assert_string_equal(
        tshark(
            text("-r boards.pcap %s -e _ws.col.Info",
                 fields("warptrig", "frame spill sequence cluster.time cluster.hits hit.channel hit.time"))),
        "2166572391 515 2 -200,65600 1,2 2047,1536,1556 0,0,127 "
        "RICH board 3, frame 2166572391: 2 clusters, 3 hits\n");
    assert_string_equal(
        tshark("-r boards.pcap -Y 'warptrig.end_of_burst == 1 && warptrig.last_packet == 0' -e frame.number"),
        "1\n");

    header.flags = BOARD_IS_WIDE;
    hits[2] = board_hit_of(true, 4095, 15);
    fixture = fixture_open("wide.pcap");
    fixture_add(fixture, 1, PORT_BOARDS, payload, board_encode(payload, &header, clusters, hits));
    fixture_close(fixture);
    assert_string_equal(tshark(text("-r wide.pcap %s", fields("warptrig", "wide hit.channel hit.time"))),
                        "1 12799,12288,16383 0,0,15\n");
}

static void it_decodes_mtps_on_any_port_that_it_is_told(void **state)
{
    const uint32_t two_frames[] = {0x18000009, 24 | 2 << 16, 8, 0x4001ff80, 9, 0xc0000001};
    struct fixture fixture = fixture_open("mtp.pcap");
    fixture_add_mtp(fixture, 1, 0xabcdef, SOURCE_RICH);
    fixture_add(fixture, 2, PORT_MTP, two_frames, sizeof(two_frames));
    fixture_add(fixture, 3, 4000, two_frames, sizeof(two_frames));
    fixture_close(fixture);
    const char *flags = fields("na62mtp", "frame source id timestamp fine_time");
    const char *ours = text("%u 0x1c 0x6002 %u %u\n", 0xabcdef, 0xabcdef12, 0x34),
               *chod = "9 0x18 0x4001,0xc000 2303,2304 128,1\n";
    assert_string_equal(tshark(text("-r mtp.pcap -Y na62mtp %s", flags)), text("%s%s", ours, chod));
    assert_string_equal(tshark(text("-r mtp.pcap -Y na62mtp -o na62mtp.ports:4000 %s", flags)), chod);
    assert_string_equal(tshark(text("-r mtp.pcap -Y 'na62mtp.unjudged == 1' %s", flags)), ours);
}

/* Event 0x105 of RICH board 2. FPGA 1 has one slot, with both edges of channel 37, and an error block. */
static const uint32_t one_mep[] = {0x1c000105, 0x02010000 | 44, 0x00050000 | 36, 777,
                                   0x01020402, 0x01010001,      0x00030309,      0x41280064,
                                   0x512800c8, 0x00020001,      0x80000001};

static void it_decodes_meps_down_to_the_edges(void **state)
{
    struct fixture fixture = fixture_open("mep.pcap");
    fixture_add(fixture, 1, PORT_MEP, one_mep, sizeof(one_mep));
    fixture_close(fixture);
    assert_string_equal(
        tshark(text("-r mep.pcap %s", fields("na62mep", "event timestamp tel62.slot tel62.leading "
                                                        "tel62.trailing tel62.time tel62.error"))),
        "261 777 777 1189 1189 100,200 0x80000001\n");
}

/* Event 9 of straw board 3: both edges of straw 5, in the slots 4 periods before the trigger and 1 after. */
static const uint32_t straw_mep[] = {
    0x14000009, 0x03010000 | 44, 0x00090000 | 36, 777, 0x001c0403, 773, 0x01610142, 1, 0x100, 0, 0};

static void it_decodes_the_straws_and_the_l0tp(void **state)
{
    const uint32_t l0tp_mep[] = {0x40000009, 0x03010000 | 40, 0x00090000 | 32, 777, 0x0150, 0x4004, 0, 0,
                                 700,        0x00060101};
    struct fixture fixture = fixture_open("others.pcap");
    fixture_add(fixture, 1, PORT_MEP, straw_mep, sizeof(straw_mep));
    fixture_add(fixture, 2, PORT_MEP, l0tp_mep, sizeof(l0tp_mep));
    fixture_close(fixture);
    assert_string_equal(tshark(text("-r others.pcap -Y na62mep.srb.time %s",
                                    fields("na62mep", "srb.leading srb.trailing srb.time"))),
                        "773 773 -1008,264\n");
    assert_string_equal(tshark(text("-r others.pcap -Y na62mep.l0tp.word %s",
                                    fields("na62mep", "l0tp.fine_time l0tp.word l0tp.masks"))),
                        "80 0x01 0x0006\n");
}

static void it_takes_the_straws_offset_and_t0_off(void **state)
{
    uint32_t real[COUNT_OF(straw_mep)];
    memcpy(real, straw_mep, sizeof(real));
    real[3] = 777 + 0x1f01;
    real[5] = 777 - 261;
    struct fixture fixture = fixture_open("na62.pcap");
    fixture_add(fixture, 1, PORT_MEP, real, sizeof(real));
    fixture_close(fixture);
    assert_string_equal(tshark("-r na62.pcap -e na62mep.srb.time"), "-1084,188\n");
    assert_string_equal(tshark("-r na62.pcap -e na62mep.srb.time -o na62mep.straw_t0_ns:-6412.42"),
                        "-1008,264\n");
}

static void it_agrees_with_na62s_decoder_on_real_hits(void **state)
{
    size_t length;
    const uint8_t *meps = (const uint8_t *)read_file(data_file("rich/na62-events.mep"), &length);
    struct fixture fixture = fixture_open("real.pcap");
    for (size_t at = 0; at < length; at += mep_length(meps + at))
        fixture_add(fixture, 1, PORT_MEP, meps + at, mep_length(meps + at));
    fixture_close(fixture);
    int edges = 0;
    for (char *rest = tshark("-r real.pcap -e na62mep.tel62.time"); rest;)
        edges += *strsep(&rest, ",\n") != '\0';
    assert_int_equal(edges, 3178);
    json_t *summary = parse_json(run_ok("warptrig inspect --json real.pcap").out);
    assert_int_equal(json_at(summary, "whole_datagrams.mep"), 32);
}

static bool board_is_sound(const uint8_t *payload, size_t length)
{
    return board_decode(payload, length, &(struct board_packet){0}) == BOARD_OK;
}

static bool mtp_is_sound(const uint8_t *payload, size_t length)
{
    return mtp_decode(payload, length, &(struct mtp_header){0}, (struct primitive[MTP_PRIMITIVES_MAX]){0});
}

static bool mep_is_sound(const uint8_t *payload, size_t length)
{
    static struct board_event event;
    static const struct straw_timing na62 = {0x1f01, -261, -65716};
    static struct srb_hits straws;
    struct mep mep;
    straws.count = 0;
    return !mep_decode(payload, length, &mep) &&
           (mep.source != SOURCE_RICH || !tel62_decode(mep.fragment, &event)) &&
           (mep.source != MEP_SOURCE_STRAW || !srb_decode(mep.fragment, &na62, &straws));
}

/* Flips each bit of a sound packet in turn, then cuts it at each length. */
static void check_verdicts(const char *protocol, uint16_t port, const void *sound, size_t length,
                           bool (*is_sound)(const uint8_t *, size_t))
{
    struct fixture fixture = fixture_open("damaged.pcap");
    const char *want = "";
    assert_true(is_sound(sound, length));
    for (size_t i = 0; i < 9 * length; i++) {
        uint8_t payload[64];
        size_t kept = i < 8 * length ? length : i - 8 * length + 1;
        memcpy(payload, sound, length);
        if (i < 8 * length)
            payload[i / 8] ^= 1 << i % 8;
        fixture_add(fixture, 1, port, payload, kept);
        if (!is_sound(payload, kept))
            want = text("%s%zu\n", want, i + 1);
    }
    fixture_close(fixture);
    assert_string_equal(tshark(text("-r damaged.pcap -Y %s.malformed -e frame.number", protocol)), want);
    assert_string_equal(tshark("-r damaged.pcap -Y _ws.lua.error -e frame.number"), "");
}

static void it_calls_malformed_what_the_trigger_refuses(void **state)
{
    const uint32_t board[] = {0x01021c01, 77, 5, 0x00040002, board_cluster(-9, 1), board_cluster(400, 3),
                              1,          2};
    const uint32_t mtp[] = {0x1c000009, 20 | 2 << 16, 9, 0x4001ff80, 0x40020001};
    check_verdicts("warptrig", PORT_BOARDS, board, sizeof(board), board_is_sound);
    check_verdicts("na62mtp", PORT_MTP, mtp, sizeof(mtp), mtp_is_sound);
    check_verdicts("na62mep", PORT_MEP, one_mep, sizeof(one_mep), mep_is_sound);
    check_verdicts("na62mep", PORT_MEP, straw_mep, sizeof(straw_mep), mep_is_sound);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_decodes_the_board_stream),
        cmocka_unit_test(it_decodes_mtps_on_any_port_that_it_is_told),
        cmocka_unit_test(it_decodes_meps_down_to_the_edges),
        cmocka_unit_test(it_decodes_the_straws_and_the_l0tp),
        cmocka_unit_test(it_takes_the_straws_offset_and_t0_off),
        cmocka_unit_test(it_agrees_with_na62s_decoder_on_real_hits),
        cmocka_unit_test(it_calls_malformed_what_the_trigger_refuses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

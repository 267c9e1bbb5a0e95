/* The codecs against bytes written out from the formats' tables. */
#include "common/base/random.h"
#include "formats/wire/board.h"
#include "formats/wire/lan.h"
#include "formats/wire/mtp.h"
#include "formats/wire/udp.h"
#include "tests/support/support.h"

#include <arpa/inet.h>
#include <string.h>

static void a_board_packet_has_the_documented_bytes(void **state)
{
    const uint8_t wanted[] = {
        1,    0x1c, 3,    3,    0x04, 0x03, 0x02, 0x01, 0x06, 0x05, 2, 0, 2, 0, 3, 0, /* header */
        0x01, 0xfc, 0xff, 0xff, 0x02, 0x00, 0x00, 0x04, /* one hit at -1, two at 65536 */
        0xff, 0x01, 0x00, 0xfe, 0x07, 0x04,
    };
    struct board_header header = {1, 0x1c, 3, BOARD_LAST_PACKET | BOARD_END_OF_BURST, 0x01020304, 0x0506,
                                  2, 2,    3};
    const int32_t clusters[] = {board_cluster(-1, 1), board_cluster(65536, 2)};
    const uint16_t hits[] = {board_hit(511, 0), board_hit(0, 127), board_hit(7, 2)};
    uint8_t payload[64];
    assert_int_equal(board_encode(payload, &header, clusters, hits), sizeof(wanted));
    assert_memory_equal(payload, wanted, sizeof(wanted));

    struct board_packet packet;
    assert_int_equal(board_decode(wanted, sizeof(wanted), &packet), BOARD_OK);
    assert_memory_equal(&packet.header, &header, sizeof(header));
    for (size_t length = 0; length < sizeof(wanted); length++)
        assert_int_equal(board_decode(wanted, length, &packet), BOARD_BAD_LENGTH);
}

static void clusters_out_of_order_or_range_are_refused(void **state)
{
    const int32_t cases[][2] = {
        {board_cluster(5, 1), board_cluster(4, 1)},
        {board_cluster(-257, 1), board_cluster(0, 1)},
        {board_cluster(0, 1), board_cluster(65792, 1)},
        {board_cluster(0, 0), board_cluster(1, 2)},
    };
    struct board_header header = {BOARD_FORMAT_VERSION, .cluster_count = 2, .hit_count = 2};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint8_t payload[64];
        struct board_packet packet;
        size_t length = board_encode(payload, &header, cases[i], (uint16_t[2]){0});
        assert_int_equal(board_decode(payload, length, &packet), BOARD_BAD_CLUSTERS);
    }
}

static void an_mtp_has_na62s_bytes(void **state)
{
    const uint8_t wanted[] = {0x56, 0x34, 0x12, 0x1c, 16,   0,    1,    0,
                              0x56, 0x34, 0x12, 0,    0xcd, 0xab, 0x02, 0x40};
    uint8_t payload[MTP_BYTES_MAX];
    struct mtp_header header = {.frame = 0x77123456, .source = 0x1c, .count = 1};
    assert_int_equal(mtp_encode(payload, &header, (uint32_t[]){mtp_word(0xabcd, 2)}, 0), sizeof(wanted));
    assert_memory_equal(payload, wanted, sizeof(wanted));

    struct primitive primitives[MTP_PRIMITIVES_MAX];
    assert_true(mtp_decode(wanted, sizeof(wanted), &header, primitives));
    assert_int_equal(primitives[0].frame, 0x123456);
    assert_int_equal(primitives[0].time_fine, 0xabcd);
    assert_int_equal(primitives[0].id, 0x4002);
    assert_false(mtp_decode(wanted, sizeof(wanted) - 4, &header, primitives));

    header.count = 0;
    assert_int_equal(mtp_encode(payload, &header, NULL, 0), MTP_HEADER_BYTES);
}

/* RFC 1071, a big-endian word at a time. */
static unsigned ones_complement_sum(unsigned sum, const uint8_t *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        sum += i % 2 ? bytes[i] : bytes[i] << 8;
    return (sum - 1) % 0xffff + 1;
}

static void checksums_are_right_at_every_length_and_catch_a_flipped_bit(void **state)
{
    struct random random = {1};
    for (size_t length = 0; length < 400; length++) {
        uint8_t frame[512];
        for (size_t i = 0; i < sizeof(frame); i++)
            frame[i] = length % 7 ? random_bits(&random) : 0xff;
        struct udp_endpoint from = {{1}, 1000, random_bits(&random)}, to = {{2}, 2000, random_bits(&random)};
        size_t frame_length = udp_wrap(frame, &from, &to, length);
        assert_int_equal(ones_complement_sum(0, frame + 14, 20), 0xffff);
        assert_int_equal(ones_complement_sum(17 + 8 + length, frame + 26, frame_length - 26), 0xffff);

        struct udp_datagram datagram;
        assert_int_equal(udp_parse_ethernet(frame, frame_length, true, &datagram), UDP_OK);
        assert_int_equal(datagram.length, length);
        assert_int_equal(datagram.to.port, 2000);
        frame[frame_length - 1] ^= 0x10;
        assert_int_equal(udp_parse_ethernet(frame, frame_length, true, &datagram), UDP_BAD_CHECKSUM);
        frame[40] = frame[41] = 0; /* a sender may leave the checksum out */
        assert_int_equal(udp_parse_ethernet(frame, frame_length, true, &datagram), UDP_OK);
    }
}

static void arp_is_answered_for_our_address_only(void **state)
{
    const uint8_t request[] = {0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 2, 0, 0, 0, 0,   9, 8, 6,
                               0,    1,    8,    0,    6,    4,    0, 1, 2, 0, 0,   0, 0, 9,
                               192,  0,    2,    9,    0,    0,    0, 0, 0, 0, 192, 0, 2, 1};
    const uint8_t reply[] = {2, 0, 0, 0, 0, 9, 2, 0,   0, 0, 0, 1, 8, 6, 0, 1, 8, 0,   6, 4, 0,
                             2, 2, 0, 0, 0, 0, 1, 192, 0, 2, 1, 2, 0, 0, 0, 0, 9, 192, 0, 2, 9};
    uint8_t frame[sizeof(request)];
    memcpy(frame, request, sizeof(frame));
    struct udp_endpoint self = {{2, 0, 0, 0, 0, 1}, 0, inet_addr("192.0.2.7")};
    assert_false(arp_answer(frame, sizeof(frame), &self));
    self.ip = inet_addr("192.0.2.1");
    assert_false(arp_answer(frame, sizeof(frame) - 1, &self));
    assert_true(arp_answer(frame, sizeof(frame), &self));
    assert_memory_equal(frame, reply, sizeof(reply));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_board_packet_has_the_documented_bytes),
        cmocka_unit_test(clusters_out_of_order_or_range_are_refused),
        cmocka_unit_test(an_mtp_has_na62s_bytes),
        cmocka_unit_test(checksums_are_right_at_every_length_and_catch_a_flipped_bit),
        cmocka_unit_test(arp_is_answered_for_our_address_only),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

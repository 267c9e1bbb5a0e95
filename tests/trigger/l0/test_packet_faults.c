/* What the network can do to packets, and what becomes of it. */
#include "tests/support/l0_rig.h"

#include <netinet/ip.h>
#include <string.h>

enum { FRAMES = 300, AT = 100 };

static struct answer clean[FRAMES];

static struct rig *open_like_clean(unsigned queues, double rate_hz)
{
    struct rig *rig = rig_open(1, FRAMES, rate_hz);
    rig_run(rig, NULL);
    memcpy(clean, rig->answers, sizeof(clean));
    return rig_open(queues, FRAMES, rate_hz);
}

/* Every frame but `spoilt` has the primitives that it has without the fault. */
static void assert_clean_but(const struct rig *rig, int spoilt)
{
    for (int frame = 0; frame < FRAMES; frame++)
        if (frame != spoilt)
            assert_int_equal(rig->answers[frame].digest, clean[frame].digest);
}

static bool is_target(const struct packet *packet, uint32_t frame)
{
    return frame == AT && packet->header.board == 2 && !packet->header.sequence;
}

static void assert_target_frame_fails_open(const struct rig *rig, const struct books *books)
{
    assert_clean_but(rig, AT);
    assert_int_equal(rig->answers[AT].judged, 0);
    assert_true(rig->answers[AT].unjudged > 0);
    assert_int_equal(books->frames_incomplete, 1);
    assert_int_equal(books->lacking[2], 1);
    assert_int_equal(books->frames_overdue, 0);
    assert_true(books_show_loss(books));
}

static void clean_traffic_matches_the_truth_on_any_number_of_queues(void **state)
{
    for (unsigned queues = 1; queues <= QUEUES_MAX; queues *= 2) {
        struct rig *rig = open_like_clean(queues, 30e6);
        struct books books = rig_run(rig, NULL);
        assert_clean_but(rig, -1);
        assert_false(books_show_loss(&books));
        assert_int_equal(books.packets[PACKET_USED], rig->packet_count);
        assert_int_equal(books.events_judged, rig->truth.sent - rig->truth.empty - rig->truth.merged);
        assert_int_equal(rig->spill_count, 1);
        assert_true(rig->spills[0].saw_end);
    }
}

static void lose(struct rig *rig, struct packet *packet, uint32_t frame)
{
    if (!is_target(packet, frame))
        rig_send(rig, packet);
}

static void a_lost_packet_leaves_its_frame_unjudged_in_time(void **state)
{
    for (unsigned queues = 1; queues <= 4; queues *= 4) {
        struct rig *rig = open_like_clean(queues, 30e6);
        struct books books = rig_run(rig, lose);
        assert_target_frame_fails_open(rig, &books);
    }
}

static void send_twice(struct rig *rig, struct packet *packet, uint32_t frame)
{
    rig_send(rig, packet);
    if (packet->header.board % 2)
        rig_send(rig, packet);
}

static void duplicates_change_nothing(void **state)
{
    struct rig *rig = open_like_clean(1, 5e6);
    struct books books = rig_run(rig, send_twice);
    assert_clean_but(rig, -1);
    assert_int_equal(books.packets[PACKET_DUPLICATE], FRAMES);
    assert_int_equal(books.packets[PACKET_LATE], FRAMES); /* the last board's, whose frame has been built */
    assert_false(books_show_loss(&books));
}

static void contradict(struct rig *rig, struct packet *packet, uint32_t frame)
{
    rig_send(rig, packet);
    packet->payload[packet->length - 2] ^= 1;
    if (is_target(packet, frame))
        rig_send(rig, packet);
}

static void a_duplicate_that_differs_leaves_its_frame_unjudged(void **state)
{
    struct rig *rig = open_like_clean(1, 5e6);
    struct books books = rig_run(rig, contradict);
    assert_int_equal(books.packets[PACKET_CONFLICT], 1);
    assert_target_frame_fails_open(rig, &books);
}

static void packets_in_any_order_give_the_same_answers(void **state)
{
    enum { SPAN = 60 }; /* packets: about six frames */
    for (uint64_t seed = 1; seed <= 5; seed++) {
        struct rig *rig = open_like_clean(seed % 2 + 1, 30e6);
        struct random random = {seed};
        for (size_t done = 0; done < rig->packet_count; rig_wait(rig, 6))
            for (size_t end = MIN(done + SPAN, rig->packet_count); done < end; done++) {
                struct packet *pick = &rig->packets[done + random_below(&random, end - done)];
                rig_send(rig, pick);
                *pick = rig->packets[done];
            }
        struct books books = rig_settle(rig);
        assert_false(books_show_loss(&books));
        assert_answers(rig, 0, 0, FRAMES);
        assert_clean_but(rig, -1);
    }
}

enum damage {
    CUT,
    FLIPPED_PAYLOAD,
    FLIPPED_ADDRESS,
    FRAGMENTED,
    IP_VERSION,
    OVERSIZE,
    VERSION,
    LENGTH,
    FLAGS,
    CLUSTER,
    BOARD,
    SOURCE,
    DAMAGES
};

static enum damage damage;

static void set_ip_header(uint8_t *bytes, struct iphdr ip)
{
    uint16_t words[sizeof(ip) / 2];
    uint32_t sum = ip.check = 0;
    memcpy(words, &ip, sizeof(ip));
    for (size_t i = 0; i < COUNT_OF(words); i++)
        sum += words[i];
    ip.check = ~(sum % 0xffff);
    memcpy(bytes + 14, &ip, sizeof(ip));
}

static void do_damage(struct rig *rig, struct packet *packet, uint32_t frame)
{
    if (!is_target(packet, frame)) {
        rig_send(rig, packet);
        return;
    }
    packet->header.version += damage == VERSION;
    packet->header.hit_count += damage == LENGTH;
    packet->header.flags |= damage == FLAGS ? 0x80 : 0;
    packet->payload[sizeof(packet->header)] += damage == CLUSTER;
    packet->header.board += damage == BOARD ? 200 : 0;
    packet->header.source += damage == SOURCE;

    uint8_t bytes[UDP_FRAME_BYTES_MAX];
    size_t length = rig_wrap(rig, packet, bytes) - (damage == CUT);
    struct iphdr ip;
    memcpy(&ip, bytes + 14, sizeof(ip));
    ip.frag_off = damage == FRAGMENTED ? htons(IP_MF) : ip.frag_off;
    ip.version += damage == IP_VERSION;
    set_ip_header(bytes, ip);
    bytes[length - 1] ^= damage == FLIPPED_PAYLOAD;
    bytes[14 + offsetof(struct iphdr, daddr)] ^= damage == FLIPPED_ADDRESS;
    rig_send_bytes(rig, 0, damage == OVERSIZE ? NULL : bytes, length);
}

static void each_kind_of_damage_has_its_counter(void **state)
{
    const enum packet_fate fates[DAMAGES] = {
        [CUT] = PACKET_TRUNCATED,
        [FLIPPED_PAYLOAD] = PACKET_BAD_CHECKSUM,
        [FLIPPED_ADDRESS] = PACKET_BAD_CHECKSUM,
        [FRAGMENTED] = PACKET_FRAGMENT,
        [IP_VERSION] = PACKET_BAD_IP_HEADER,
        [OVERSIZE] = PACKET_OVERSIZE,
        [VERSION] = PACKET_BAD_VERSION,
        [LENGTH] = PACKET_BAD_LENGTH,
        [FLAGS] = PACKET_BAD_HEADER,
        [CLUSTER] = PACKET_BAD_CLUSTERS,
        [BOARD] = PACKET_UNKNOWN_BOARD,
        [SOURCE] = PACKET_UNKNOWN_BOARD,
    };
    open_like_clean(1, 2e6);
    for (damage = 0; damage < DAMAGES; damage++) {
        struct rig *rig = rig_open(1, FRAMES, 2e6);
        struct books books = rig_run(rig, do_damage);
        assert_int_equal(books.packets[fates[damage]], 1);
        assert_target_frame_fails_open(rig, &books);
    }
}

static void mix_in_other_traffic(struct rig *rig, struct packet *packet, uint32_t frame)
{
    uint8_t bytes[UDP_FRAME_BYTES_MAX + 8];
    struct route ours = rig->route;
    for (int kind = 0; kind < 3; kind++) {
        rig->route.trigger.ip += kind == 0;
        rig->route.trigger.port = kind == 1 ? 53 : ours.trigger.port;
        size_t length = rig_wrap(rig, packet, bytes);
        bytes[12] ^= kind == 2 ? 0x80 : 0;
        rig_send_bytes(rig, 0, bytes, length);
        rig->route = ours;
    }

    /* Ours comes with two VLAN tags, and padding. */
    size_t length = rig_wrap(rig, packet, bytes + 8);
    memmove(bytes, bytes + 8, 12);
    memcpy(bytes + 12, (uint8_t[]){0x88, 0xa8, 0, 5, 0x81, 0x00, 0, 7}, 8);
    memset(bytes + 8 + length, 0xee, 4);
    rig_send_bytes(rig, 0, bytes, 8 + length + 4);
}

static void foreign_traffic_is_counted_and_harmless(void **state)
{
    struct rig *rig = open_like_clean(1, 2e6);
    struct books books = rig_run(rig, mix_in_other_traffic);
    assert_clean_but(rig, -1);
    assert_int_equal(books.packets[PACKET_FOREIGN], 3 * rig->packet_count);
    assert_false(books_show_loss(&books));
}

static void misdirect(struct rig *rig, struct packet *packet, uint32_t frame)
{
    uint8_t bytes[UDP_FRAME_BYTES_MAX];
    rig_send_bytes(rig, (frame + is_target(packet, frame)) % 2, bytes, rig_wrap(rig, packet, bytes));
}

static void a_packet_in_the_wrong_queue_is_counted(void **state)
{
    struct rig *rig = open_like_clean(2, 2e6);
    struct books books = rig_run(rig, misdirect);
    assert_int_equal(books.packets[PACKET_WRONG_QUEUE], 1);
    assert_target_frame_fails_open(rig, &books);
}

static struct board_header wild_step;

static void add_wild_packet(struct rig *rig, struct packet *packet, uint32_t frame)
{
    rig_send(rig, packet);
    if (frame != AT || packet->header.board != RIG_BOARDS - 1)
        return;
    packet->header.frame += wild_step.frame;
    packet->header.spill += wild_step.spill;
    packet->header.flags |= wild_step.flags;
    rig_send(rig, packet);
}

static void one_wild_packet_does_not_derail_the_stream(void **state)
{
    const struct board_header steps[] = {
        {.frame = 40 * 4},
        {.frame = 1000000},
        {.frame = 1U << 31},
        {.frame = -1000},
        {.spill = 1},
        {.spill = -1},
        {.frame = -AT, .spill = 1},
        {.frame = 5000, .flags = BOARD_END_OF_BURST},
    };
    open_like_clean(1, 2e6);
    for (size_t i = 0; i < 2 * COUNT_OF(steps); i++) {
        wild_step = steps[i / 2];
        struct rig *rig = rig_open(i % 2 ? 4 : 1, FRAMES, 2e6);
        struct books books = rig_run(rig, add_wild_packet);
        /* One that is near enough waits for its frame, and contradicts the true packet. */
        bool is_near = i == 1;
        assert_clean_but(rig, is_near ? AT + (int)wild_step.frame : -1);
        assert_int_equal(books.packets[is_near ? PACKET_CONFLICT : PACKET_WILD], 1);
    }
}

/* So near that it passes for an early packet, until the true one contradicts it. */
static void a_slightly_wild_packet_costs_one_frame(void **state)
{
    for (unsigned queues = 1; queues <= 4; queues *= 4) {
        struct rig *rig = open_like_clean(queues, 2e6);
        wild_step = (struct board_header){.frame = 10 * queues, .flags = BOARD_END_OF_BURST};
        struct books books = rig_run(rig, add_wild_packet);
        assert_clean_but(rig, AT + wild_step.frame);
        assert_int_equal(rig->answers[AT + wild_step.frame].judged, 0);
        assert_true(books_show_loss(&books));
    }
}

static void stall_within_a_frame(struct rig *rig, struct packet *packet, uint32_t frame)
{
    rig_send(rig, packet);
    if (frame == AT && !packet->header.board)
        rig->level0->offline_now_ns += 260000; /* meanwhile the other boards' packets wait in the port */
}

static void a_stall_of_the_receiver_within_the_deadline_loses_nothing(void **state)
{
    struct books books = rig_run(rig_open(1, FRAMES, 2e6), stall_within_a_frame);
    assert_false(books_show_loss(&books));
}

static void a_wild_packet_between_spills_starts_nothing(void **state)
{
    struct rig *rig = rig_open(1, FRAMES, 2e6);
    rig_send(rig, rig_packet(rig, AT, 0));
    rig_wait(rig, 10 * DEADLINE_FRAMES);
    assert_int_equal(rig->answer_count, 0);
    struct books books = rig_run(rig, NULL);
    assert_int_equal(books.packets[PACKET_WILD], 1);
    assert_int_equal(books.frames_incomplete, 0);
}

static struct random chaos;

static void do_anything(struct rig *rig, struct packet *packet, uint32_t frame)
{
    unsigned what = random_below(&chaos, 200);
    if (what == 0)
        packet->header.frame += random_bits(&chaos) >> random_below(&chaos, 64) << 8;
    if (what == 1)
        packet->header.sequence ^= 1;
    if (what == 2)
        packet->payload[random_below(&chaos, packet->length)] ^= 4;
    for (unsigned copies = what == 3 ? 0 : what == 4 ? 2 : 1; copies; copies--)
        rig_send(rig, packet);
}

static void the_books_balance_under_any_mix_of_faults(void **state)
{
    for (uint64_t seed = 1; seed <= 20; seed++) {
        chaos.state = seed;
        struct rig *rig = rig_open(1 << seed % 3, FRAMES, seed % 2 ? 2e6 : 20e6);
        rig_play(rig, 0, FRAMES, do_anything);
        struct books books = rig_settle(rig);
        assert_answers(rig, 0, 0, FRAMES);
        assert_true(books.events_judged > books.events_in / 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(clean_traffic_matches_the_truth_on_any_number_of_queues),
        cmocka_unit_test(a_lost_packet_leaves_its_frame_unjudged_in_time),
        cmocka_unit_test(duplicates_change_nothing),
        cmocka_unit_test(a_duplicate_that_differs_leaves_its_frame_unjudged),
        cmocka_unit_test(packets_in_any_order_give_the_same_answers),
        cmocka_unit_test(each_kind_of_damage_has_its_counter),
        cmocka_unit_test(foreign_traffic_is_counted_and_harmless),
        cmocka_unit_test(a_packet_in_the_wrong_queue_is_counted),
        cmocka_unit_test(one_wild_packet_does_not_derail_the_stream),
        cmocka_unit_test(a_slightly_wild_packet_costs_one_frame),
        cmocka_unit_test(a_stall_of_the_receiver_within_the_deadline_loses_nothing),
        cmocka_unit_test(a_wild_packet_between_spills_starts_nothing),
        cmocka_unit_test(the_books_balance_under_any_mix_of_faults),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "common/base/error.h"
#include "common/base/random.h"
#include "formats/wire/mtp.h"
#include "tests/support/mtp_spills.h"

#include <stdlib.h>
#include <string.h>

enum { STAMPS_MAX = 100000, FRAMES = 100, CUT_FINE = 64, SLOT_FINE = 64 };

static struct stamp first[STAMPS_MAX], second[STAMPS_MAX];

#define write_stamps(path, source, ...)                                       \
    write_stream(path, (struct stream){source, (struct stamp[]){__VA_ARGS__}, \
                                       COUNT_OF(((struct stamp[]){__VA_ARGS__})), .frames = 2})

/* One particle in the middle of each frame, which both inputs see. */
static void write_pairs(struct stream rich, struct stream muv3)
{
    for (int frame = 0; frame < FRAMES; frame++)
        first[frame] = (struct stamp){frame * FRAME_FINE + FRAME_FINE / 2, 2};
    rich.input = L0TP_RICH;
    muv3.input = L0TP_MUV3;
    rich.stamps = muv3.stamps = first;
    rich.count = muv3.count = rich.frames = muv3.frames = FRAMES;
    write_stream("rich.pcap", rich);
    write_stream("muv3.pcap", muv3);
}

static json_t *match(const char *settings)
{
    write_text("l0tp.ini", text("[l0tp]\nmask0 = rich muv3\nmask1 = rich !muv3\nmask3 =\n%s\n%s",
                                strstr(settings, "mask2") ? "" : "mask2 =", settings));
    return json_done("sim l0tp rich.pcap muv3.pcap --settings l0tp.ini -o triggers.csv");
}

static void the_cut_is_strict_and_a_slot_holds_its_last_primitive(void **state)
{
    write_stamps("rich.pcap", L0TP_RICH, {1000, 1}, {2000, 1}, {3000, 1}, {6400, 1});
    write_stamps("muv3.pcap", L0TP_MUV3, {937, 1}, {2064, 1}, {2990, 1}, {3010, 4}, {6400, 1}, {6410, 8});
    json_t *result = match("");
    assert_count(result, "inputs.muv3.primitives_overwritten", 1);
    assert_string_equal(read_file("triggers.csv", NULL),
                        "burst,timestamp,fine_time,word,masks,chod,rich,lav,muv3,newchod,talk,lkr\n"
                        "0,0,0,0x22,0x0000,0x0000,0x0000,0x0000,0x0000,0x0000,0x0000,0x0000\n"
                        "0,3,232,0x01,0x0001,0x0000,0x4001,0x0000,0x4001,0x0000,0x0000,0x0000\n"
                        "0,7,208,0x01,0x0002,0x0000,0x4001,0x0000,0x0000,0x0000,0x0000,0x0000\n"
                        "0,11,184,0x01,0x0001,0x0000,0x4001,0x0000,0x4005,0x0000,0x0000,0x0000\n"
                        "0,25,0,0x01,0x0001,0x0000,0x4001,0x0000,0x4008,0x0000,0x0000,0x0000\n"
                        "0,512,0,0x23,0x0000,0x0000,0x0000,0x0000,0x0000,0x0000,0x0000,0x0000\n");
    assert_count(match("muv3_cut_fine = 65"), "masks.mask0.matched", 4);
}

static void masks_downscale_and_triggers_keep_apart(void **state)
{
    write_pairs((struct stream){0}, (struct stream){0});
    json_t *result = match("mask2 = rich:1 !rich:0 /7\nmask15 = rich:0");
    assert_count(result, "masks.mask2.matched", FRAMES);
    assert_count(result, "masks.mask2.sent", 15);
    assert_count(result, "masks.mask15.matched", 0);
    assert_near(json_at(result, "rate_hz"), NS_PER_S / FRAME_NS, 1);
    assert_count(match("spacing_periods = 256"), "triggers", FRAMES);
    assert_count(match("spacing_periods = 257"), "dropped_spacing", FRAMES / 2);

    write_stamps("rich.pcap", L0TP_RICH, {1030, 1}, {1200, 1});
    assert_count(match(""), "inputs.muv3.packets_unread", FRAMES - 2);
    assert_count(match(""), "dropped_spacing", 1);
}

static void control_and_calibration_primitives_trigger_too(void **state)
{
    write_stamps("rich.pcap", L0TP_RICH, {1000, 1}, {9000, 0x8000});
    write_stamps("muv3.pcap", L0TP_MUV3, {990, 1}, {5000, 1});
    json_t *result = json_of("sim l0tp rich.pcap muv3.pcap -o triggers.csv --set mask1=rich:0 --set mask2= "
                             "--set mask3= --set control=muv3 --set control_mask=muv3");
    assert_count(result, "triggers", 3);
    assert_count(result, "masks.control_mask.sent", 2);
    assert_string_equal(run_ok("cut -d, -f4,5 triggers.csv | sed -n 3,5p").out,
                        "0x11,0x0002\n0x10,0x0000\n0x01,0x0000\n");
}

static void choke_and_error_stop_triggers_and_are_signalled(void **state)
{
    write_pairs((struct stream){0}, (struct stream){0});
    json_t *result = match("choke_us = 64, 128\nerror_us = 575");
    assert_count(result, "dropped_choke", 10);
    assert_count(result, "dropped_error", 10);
    assert_count(result, "triggers", FRAMES - 20);
    assert_string_equal(run_ok("cut -d, -f4 triggers.csv | uniq | xargs").out,
                        "word 0x22 0x01 0x24 0x25 0x01 0x26 0x23\n");
}

static void a_slow_input_makes_triggers_late(void **state)
{
    write_pairs((struct stream){0}, (struct stream){.slow_from_frame = 70});
    json_t *result = match("");
    assert_count(result, "inputs.muv3.primitives_late", 30);
    assert_count(result, "inputs.rich.primitives_late", 0);
    assert_count(result, "dropped_late", 30);
    assert_count(result, "triggers", 70);
}

/* The reference then runs a frame ahead of its partners for the rest of the burst, and no veto works. */
static void one_dropped_mtp_of_the_reference_ends_all_coincidences(void **state)
{
    write_pairs((struct stream){.dropped_frame = 40}, (struct stream){0});
    json_t *result = match("");
    assert_count(result, "inputs.rich.packets_missing", 1);
    assert_count(result, "masks.mask0.matched", 40);
    assert_count(result, "masks.mask1.matched", FRAMES - 41);
    assert_count(result, "inputs.muv3.primitives_behind", FRAMES - 42);

    /* Another input only runs early, which the slots absorb: it costs its own frame and the burst's last. */
    write_pairs((struct stream){0}, (struct stream){.dropped_frame = 40});
    result = match("");
    assert_count(result, "masks.mask0.matched", FRAMES - 2);
    assert_count(result, "masks.mask1.matched", 1);
    assert_count(result, "inputs.rich.packets_unread", 1);
}

static void skipping_packets_aligns_a_delayed_source_in_every_burst(void **state)
{
    const char *masks = "--reference talk --set mask0='talk muv3' --set mask1= --set mask2= --set mask3=";
    run_ok("warptrig sim boards --primitives prompt.pcap --events 5000 --spills 2");
    run_ok("warptrig sim boards --primitives slow.pcap --events 5000 --spills 2 --set muv3_delay_frames=3");
    double wanted = json_at(json_of("sim l0tp prompt.pcap %s", masks), "masks.mask0.matched");
    assert_in_range(wanted, 3000, 4500); /* 39% of the events have a muon */
    assert_count(json_done("sim l0tp slow.pcap %s", masks), "masks.mask0.matched", 0);
    json_t *result = json_of("sim l0tp slow.pcap %s --set muv3_skip=3", masks);
    assert_count(result, "masks.mask0.matched", wanted);
    assert_count(result, "bursts", 2);
}

static void the_default_masks_keep_unjudged_events(void **state)
{
    double frames = json_at(json_of("gen -o lossy.pcap --events 5000 --set loss_share=0.05"), "frames");
    json_t *trigger = json_done("trigger lossy.pcap --backend cpu -o primitives.csv");
    size_t count = 0;
    char *rows = strchr(read_file("primitives.csv", NULL), '\n') + 1;
    for (; *rows; count++, rows = strchr(rows, '\n') + 1) {
        int64_t frame = strtol(strchr(rows, ',') + 1, &rows, 10), time_fine = strtol(rows + 1, &rows, 10);
        first[count] = (struct stamp){frame * FRAME_FINE + time_fine, strtol(rows + 1, &rows, 16)};
    }
    write_stream("rich.pcap", (struct stream){L0TP_RICH, first, count, .frames = frames});
    write_stream("muv3.pcap", (struct stream){L0TP_MUV3, .frames = frames});
    write_stream("lkr.pcap", (struct stream){L0TP_LKR, .frames = frames});
    json_t *result = json_of("sim l0tp rich.pcap muv3.pcap lkr.pcap -o triggers.csv");

    /* A trigger reads out its whole clock period. */
    const char *triggers = read_file("triggers.csv", NULL);
    unsigned unjudged = 0;
    for (size_t i = 0; i < count; i++)
        if (first[i].id & PRIMITIVE_UNJUDGED) {
            assert_contains(triggers, text("\n0,%jd,", (intmax_t)first[i].time_fine >> 8));
            unjudged++;
        }
    assert_count(trigger, "books.events_unjudged", unjudged - json_at(trigger, "books.frames_incomplete"));
    assert_in_range(unjudged, 300, count / 2);
    assert_true(json_at(result, "triggers") < unjudged + (count - unjudged) / 5.0);
}

/* Puts a file's primitives in the order of their frames, and otherwise leaves them as they came. */
static size_t read_real(const char *name, int64_t shift_fine, struct stamp *stamps)
{
    enum { FIRST_FRAME = 374218 };
    size_t count = 0;
    for (char *next = read_file(data_file(name), NULL); next[strspn(next, "\r\n")];) {
        uint32_t word = strtoul(next, &next, 16);
        int64_t time_fine =
            (strtoll(next, &next, 16) << 8 | (word & 0xff)) + shift_fine - (int64_t)FIRST_FRAME * FRAME_FINE;
        size_t place = count++;
        for (; place && stamps[place - 1].time_fine / FRAME_FINE > time_fine / FRAME_FINE; place--)
            stamps[place] = stamps[place - 1];
        stamps[place] = (struct stamp){time_fine, word >> 16};
    }
    return count;
}

/* Why a coincidence is or is not seen, worked out from the lists alone. */
struct coincidences {
    unsigned all, overwritten, in_next_packet;
};

static struct coincidences count_coincidences(size_t count)
{
    struct coincidences counts = {0};
    size_t from = 0;
    for (const struct stamp *chod = first; chod < first + count; chod++) {
        int64_t frame = chod->time_fine / FRAME_FINE;
        while (from < count && second[from].time_fine / FRAME_FINE < frame - 1)
            from++;
        bool near = false, survives = false, seen = false;
        for (size_t i = from; i < count && second[i].time_fine / FRAME_FINE <= frame + 1; i++) {
            if (llabs(second[i].time_fine - chod->time_fine) >= CUT_FINE)
                continue;
            bool stays =
                i + 1 == count || second[i + 1].time_fine / SLOT_FINE != second[i].time_fine / SLOT_FINE;
            near = true;
            survives |= stays;
            seen |= stays && second[i].time_fine / FRAME_FINE <= frame;
        }
        counts.all += near;
        counts.overwritten += near && !survives;
        counts.in_next_packet += survives && !seen;
    }
    return counts;
}

static void real_coincidences_are_all_seen_but_for_the_slot_logic(void **state)
{
    enum { REAL_FRAMES = 2760 };
    const struct {
        int64_t shift_fine;
        unsigned coincidences;
    } cases[] = {{0, 45444}, {2560, 8187}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        size_t count = read_real("primitives/chod.txt", cases[i].shift_fine, first);
        assert_int_equal(read_real("primitives/muv3.txt", 0, second), count);
        write_stream("chod.pcap", (struct stream){L0TP_CHOD, first, count, .frames = REAL_FRAMES});
        write_stream("muv3.pcap", (struct stream){L0TP_MUV3, second, count, .frames = REAL_FRAMES});
        json_t *result = json_of("sim l0tp chod.pcap muv3.pcap --reference chod --set mask0=muv3 --set "
                                 "mask1= --set mask2= --set mask3=");
        struct coincidences counts = count_coincidences(count);
        print_message("%u coincidences: %u overwritten, %u in the next packet, %.0f seen\n", counts.all,
                      counts.overwritten, counts.in_next_packet, json_at(result, "masks.mask0.matched"));
        assert_count(result, "inputs.chod.primitives", 98294);
        assert_int_equal(counts.all, cases[i].coincidences);
        assert_count(result, "masks.mask0.matched", counts.all - counts.overwritten - counts.in_next_packet);
        assert_near(json_at(json_of("align chod.pcap muv3.pcap"), "inputs.muv3.late_ns"),
                    -cases[i].shift_fine * FINE_NS, 2);
    }
}

static void real_calorimeter_words_decode(void **state)
{
    enum { WORDS_A_PACKET = 200 };
    size_t bytes, primitives = 0, timestamps = 0;
    const char *words = read_file(data_file("primitives/lkr.words"), &bytes);
    uint32_t frame = 0;
    for (size_t at = 0; at < bytes / 4; at += WORDS_A_PACKET) {
        uint32_t packet[2 + WORDS_A_PACKET] = {frame}, length = MIN(bytes / 4 - at, WORDS_A_PACKET),
                            count = 0;
        memcpy(packet + 2, words + 4 * at, 4 * length);
        for (uint32_t i = 0; i < length; i++)
            count += packet[2 + i] > MTP_FRAME_MASK;
        packet[1] = (8 + 4 * length) | count << 16;

        struct mtp_header header;
        struct primitive decoded[MTP_PRIMITIVES_MAX];
        assert_true(mtp_decode((uint8_t *)packet, 8 + 4 * length, &header, decoded));
        if (!at)
            assert_memory_equal(decoded, &((struct primitive){0x2cac6, 0x30d4, 0x4400}), sizeof(*decoded));
        for (unsigned i = 0; i < header.count; frame = decoded[i++].frame)
            assert_true(decoded[i].frame >= frame);
        primitives += header.count;
        timestamps += length - header.count;
    }
    assert_int_equal(primitives, 4252);
    assert_int_equal(timestamps, 3947);
}

static void shifted_primitives_keep_their_distances_in_a_full_packet(void **state)
{
    struct random random = {1};
    for (int trial = 0; trial < 200; trial++) {
        uint32_t words[MTP_PRIMITIVES_MAX];
        for (int i = 0; i < MTP_PRIMITIVES_MAX; i++)
            words[i] = mtp_word(i * 257, i);
        struct mtp_header header = {random_below(&random, 8), .count = MTP_PRIMITIVES_MAX};
        int64_t shift_fine = llround(random_between(&random, -5, 5) * FRAME_FINE);
        uint8_t payload[MTP_BYTES_MAX];
        struct primitive decoded[MTP_PRIMITIVES_MAX];
        assert_true(mtp_decode(payload, mtp_encode(payload, &header, words, shift_fine), &header, decoded));
        for (int i = 0; i < MTP_PRIMITIVES_MAX; i++) {
            assert_int_equal(primitive_time_fine(decoded[i]),
                             (int64_t)header.frame * FRAME_FINE + i * 257 + shift_fine);
            assert_int_equal(decoded[i].id, PRIMITIVE_ALWAYS | i);
        }
    }
}

static void mistakes_are_named_and_leave_no_output(void **state)
{
    write_pairs((struct stream){0}, (struct stream){0});
    const char *const cases[][2] = {
        {"mask3 = rich:16", "bad.ini:2: mask3: 16 is outside 0 to 15"},
        {"mask3 = muon", "'muon' is not one of chod|rich"},
        {"mask3 = rich !rich", "bit 14 of rich is named twice"},
        {"mask3 = rich /0", "0 is outside"},
        {"choke_us = 5, 3", "the times must rise"},
        {"mask3 = lav", "use lav, but no MTP of its source 0x10"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_text("bad.ini", text("[l0tp]\n%s\n", cases[i][0]));
        struct process process = run("warptrig sim l0tp rich.pcap --settings bad.ini -o none.csv");
        assert_int_equal(process.status, 1);
        assert_contains(process.err, cases[i][1]);
    }
    assert_int_not_equal(run("ls none.csv*").status, 0);
}

static struct process run_pair(const char *flags)
{
    return run("warptrig sim l0tp rich.pcap muv3.pcap --set mask0=muv3 --set mask1= --set mask3= %s", flags);
}

static void loss_gives_status_3_and_a_choke_that_never_came_is_said(void **state)
{
    write_pairs((struct stream){0}, (struct stream){0});
    struct process process = run_pair("--set choke_us=9000,9100");
    assert_int_equal(process.status, 0);
    assert_contains(process.err, "'choke_us' was asked for, but never occurred");
    process = run_pair("--set choke_us=64,9100");
    assert_int_equal(process.status, 3);
    assert_string_equal(process.err, "");

    write_pairs((struct stream){.dropped_frame = 40}, (struct stream){0});
    assert_int_equal(run_pair("-o kept.csv").status, 3);
    run_ok("test -s kept.csv");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cut_is_strict_and_a_slot_holds_its_last_primitive),
        cmocka_unit_test(masks_downscale_and_triggers_keep_apart),
        cmocka_unit_test(control_and_calibration_primitives_trigger_too),
        cmocka_unit_test(choke_and_error_stop_triggers_and_are_signalled),
        cmocka_unit_test(a_slow_input_makes_triggers_late),
        cmocka_unit_test(one_dropped_mtp_of_the_reference_ends_all_coincidences),
        cmocka_unit_test(skipping_packets_aligns_a_delayed_source_in_every_burst),
        cmocka_unit_test(the_default_masks_keep_unjudged_events),
        cmocka_unit_test(real_coincidences_are_all_seen_but_for_the_slot_logic),
        cmocka_unit_test(real_calorimeter_words_decode),
        cmocka_unit_test(shifted_primitives_keep_their_distances_in_a_full_packet),
        cmocka_unit_test(mistakes_are_named_and_leave_no_output),
        cmocka_unit_test(loss_gives_status_3_and_a_choke_that_never_came_is_said),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "tests/support/card_rig.h"

#include "formats/wire/card_slot.h"
#include "formats/wire/route.h"
#include "fpga-sim/settings/models.h"

#include <string.h>
#include <unistd.h>

struct rig rig;

static int64_t rig_clock_ns(void)
{
    return rig.now_ns;
}

void rig_open_host(const char *settings)
{
    geometry_release(&rig.geometry);
    memset(&rig, 0, sizeof(rig));
    geometry_default(&rig.geometry);
    rig.geometry.board_mask = 1;
    settings_default(&rig.settings);
    char *rest = text("card=test-%d %s", getpid(), settings);
    for (const char *key; (key = strsep(&rest, "=")) && rest;)
        assert_int_equal(settings_set(&rig.settings, key, strsep(&rest, " ")), 0);
    assert_int_equal(
        card_open(&rig.card, models_of(&rig.settings)->card.card, &rig.settings, &rig.geometry, 1), 0);
    rig.frame_ring = card_frame_ring(rig.card);
}

static void supervise(void)
{
    const char *news = card_supervise(rig.card, rig.now_ns);
    rig.news = news ? news : rig.news;
}

void rig_insert_card(void)
{
    struct nic_config config = {
        &models_of(&rig.settings)->card, {2, 0, 0, 0, 0, 7}, .speed = 1, .clock_ns = rig_clock_ns};
    assert_int_equal(nic_open(&rig.nic, &config), 0);
    rig.registers = nic_registers(rig.nic)->base;
    rig.listener = slot_listen(models_of(&rig.settings)->card.card);
    supervise();
    rig.slot = slot_accept(rig.listener);
    assert_int_equal(slot_take(rig.slot, &rig.memory), 0);
    nic_plug(rig.nic, &rig.memory);
    assert_int_equal(slot_give(rig.slot, nic_registers(rig.nic)), 0);
}

void rig_remove_card(void)
{
    close(rig.slot);
    close(rig.listener);
    nic_close(rig.nic);
    shared_memory_close(&rig.memory);
    rig.nic = NULL;
}

void card_rig_open(const char *settings)
{
    rig_open_host(settings);
    rig_insert_card();
    card_rig_settle();
    assert_int_equal(rig.registers->state, CARD_RUNNING);
}

void rig_close(void)
{
    card_close(rig.card);
    if (rig.nic)
        rig_remove_card();
}

static void run_card(void)
{
    while (rig.nic && nic_step(rig.nic, rig.now_ns))
        if (!rig.holds_frames) {
            rig.frame_ring->frames_released = rig.frame_ring->frames_written;
            rig.frame_ring->cells_released = rig.frame_ring->cells_written;
        }
}

void card_rig_settle(void)
{
    for (int turn = 0; turn < 4; turn++) { /* enough to halt, reset, start and be seen running */
        run_card();
        supervise();
    }
}

void card_rig_wait(int64_t duration_ns)
{
    rig.now_ns += duration_ns;
    run_card();
}

size_t rig_send_frame(unsigned events, unsigned hits_an_event)
{
    static int32_t clusters[FRAME_CLUSTERS_MAX];
    static uint16_t hits[FRAME_HITS_MAX];
    for (unsigned event = 0; event < events; event++)
        clusters[event] = board_cluster(300 + 300 * event, hits_an_event);
    struct board_header header = {BOARD_FORMAT_VERSION,       rig.settings.network.source_id,
                                  .flags = BOARD_LAST_PACKET, .frame = rig.frames_sent++,
                                  .cluster_count = events,    .hit_count = events * hits_an_event};
    struct route route = route_of(&rig.settings.network);
    uint8_t bytes[UDP_FRAME_BYTES_MAX];
    size_t length =
        route_wrap(&route, 0, bytes, board_encode(bytes + UDP_FRAME_HEADER_BYTES, &header, clusters, hits));
    nic_receive(rig.nic, bytes, length, rig.now_ns);
    return length;
}

struct books rig_books(void)
{
    struct books books = {0};
    books_add_card(&books, rig.card);
    return books;
}

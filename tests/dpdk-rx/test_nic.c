/* The rules of drivers whose cards cannot be emulated, against a mock. */
#include "common/base/error.h"
#include "dpdk-rx/port.h"
#include "fpga-sim/settings/models.h"
#include "tests/dpdk-rx/mock_nic.h"
#include "tests/support/network.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static struct settings settings;
static struct port *port;

static int open_nic(const char *driver, const char *arguments)
{
    mock_nic.driver = driver;
    return ports_open(&port, &(struct value_list){1, {text(MOCK_NIC "%s", arguments)}}, &settings.network,
                      PORT_TRIGGER);
}

static void assert_steers(const char *driver)
{
    settings.network.queues_log2 = 2;
    assert_int_equal(open_nic(driver, ""), 0);
    for (int queue = 0; queue < 4; queue++)
        assert_int_equal(mock_nic_queue_of(settings.network.ip, settings.network.udp_port + queue), queue);
    assert_int_equal(mock_nic_queue_of(settings.network.ip, 0), 0);
}

static void bnxt_steers(void)
{
    assert_steers("net_bnxt");
}

static void igb_steers(void)
{
    assert_steers("net_e1000_igb");
}

static void ena_takes_one_queue(void)
{
    assert_int_equal(open_nic("net_ena", ""), 0);
}

static void ena_refuses_two_with_the_remedy(void)
{
    settings.network.queues_log2 = 1;
    assert_int_equal(open_nic("net_ena", ""), -ENOTSUP);
    assert_contains(error_message(), "(Function not implemented): use --queues 1");
}

static void any_number_of_packets_may_be_asked_for(void)
{
    assert_int_equal(open_nic("net_bnxt", ""), 0);
    mock_nic.waiting = 250;
    unsigned taken = 0;
    for (unsigned poll = 0; poll < 250; poll++) {
        struct port_packet packets[PORT_PACKETS_MAX];
        unsigned most = 1 + poll % PORT_PACKETS_MAX, count = port_receive(port, 0, packets, most);
        assert_in_range(count, taken < 250, most);
        for (unsigned i = 0; i < count; i++)
            assert_int_equal(packets[i].bytes[0], taken++);
        port_free(packets, count);
    }
    assert_int_equal(taken, 250);
}

static void short_frames_are_padded_with_zeros(void)
{
    assert_int_equal(open_nic("net_bnxt", ""), 0);
    struct port_packet packet;
    assert_true(port_allocate(port, &packet));
    memset(packet.bytes, 0xee, 100);
    packet.length = 50;
    assert_int_equal(port_send(port, 0, &packet, 1), 1);
    assert_int_equal(mock_nic.sent_length, 60);
    assert_memory_equal(mock_nic.sent + 49, ((uint8_t[11]){0xee}), 11);
}

static void damaged_packets_are_not_taken_for_want_of_room(void)
{
    mock_nic = (struct mock_nic){.missed = 3, .damaged = 5};
    assert_int_equal(open_nic("net_bnxt", ""), 0);
    assert_int_equal(ports_losses(&port, 1).drops, 3);
    assert_int_equal(ports_losses(&port, 1).errors, 5);
}

static void ice_is_probed_for_low_latency(void)
{
    assert_int_equal(open_nic("net_ice", ",safe-mode-support=1"), 0);
    assert_string_equal(mock_nic.arguments, MOCK_NIC ",rx_low_latency=1,safe-mode-support=1");
    assert_int_equal(mock_nic.probes, 2);
}

static void ice_keeps_the_users_choice(void)
{
    assert_int_equal(open_nic("net_ice", ",rx_low_latency=0"), 0);
    assert_int_equal(mock_nic.probes, 1);
}

static void mlx5_gets_the_mtu(void)
{
    mock_nic = (struct mock_nic){.kernel_mtu = 1500, .may_change_mtu = true};
    settings.network.mtu = 9000;
    assert_int_equal(open_nic("net_mlx5", ""), 0);
    assert_int_equal(mock_nic.kernel_mtu, 9000);
}

static void mlx5_names_what_the_mtu_takes(void)
{
    mock_nic.kernel_mtu = 9000;
    assert_int_equal(open_nic("net_mlx5", ""), -EPERM);
    assert_contains(error_message(), "CAP_NET_ADMIN");
}

static void mlx5_leaves_the_kernel_the_rest(void)
{
    run_ok("ip address add 192.0.2.1/24 dev far");
    mock_nic = (struct mock_nic){.kernel_interface = "far", .kernel_mtu = 1500};
    assert_steers("net_mlx5");
    assert_int_equal(mock_nic_queue_of(inet_addr("192.0.2.7"), settings.network.udp_port + 1), TO_KERNEL);
}

static void mlx5_takes_all_where_the_kernel_would_not_answer_arp(void)
{
    run_ok("ip address add 192.0.2.7/24 dev far");
    mock_nic = (struct mock_nic){.kernel_interface = "far", .kernel_mtu = 1500};
    assert_non_null(freopen("said", "w", stderr));
    assert_steers("net_mlx5");
    assert_int_equal(mock_nic_queue_of(inet_addr("192.0.2.7"), 53), 0);
    fflush(stderr);
    assert_contains(read_file("said", NULL), "the interface far receives nothing during this run");
}

/* A process can start DPDK only once. */
static void in_a_child(void **scenario)
{
    fflush(NULL);
    pid_t child = fork();
    if (!child) {
        setenv("CMOCKA_TEST_ABORT", "1", true);
        settings_default(&settings);
        ((void (*)(void)) * scenario)();
        _exit(0);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static void with_an_interface(void **scenario)
{
    network_of_our_own();
    in_a_child(scenario);
}

// clang-format off
#define SCENARIO(runner, name) {#name, runner, .initial_state = (void *)(name)}
// clang-format on

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENARIO(in_a_child, bnxt_steers),
        SCENARIO(in_a_child, igb_steers),
        SCENARIO(in_a_child, ena_takes_one_queue),
        SCENARIO(in_a_child, ena_refuses_two_with_the_remedy),
        SCENARIO(in_a_child, any_number_of_packets_may_be_asked_for),
        SCENARIO(in_a_child, short_frames_are_padded_with_zeros),
        SCENARIO(in_a_child, damaged_packets_are_not_taken_for_want_of_room),
        SCENARIO(in_a_child, ice_is_probed_for_low_latency),
        SCENARIO(in_a_child, ice_keeps_the_users_choice),
        SCENARIO(in_a_child, mlx5_gets_the_mtu),
        SCENARIO(in_a_child, mlx5_names_what_the_mtu_takes),
        SCENARIO(with_an_interface, mlx5_leaves_the_kernel_the_rest),
        SCENARIO(with_an_interface, mlx5_takes_all_where_the_kernel_would_not_answer_arp),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

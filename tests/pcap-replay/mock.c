#include "tests/pcap-replay/mock.h"

#include "dpdk-rx/port.h"
#include "formats/wire/mtp.h"
#include "fpga-sim/settings/models.h"
#include "tests/support/captures.h"

#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LAST_BOARD = 3, WAITING_MAX = 1 << 16, NAP_NS = 100000 };

static struct waiting {
    uint32_t frame;
    int64_t until_ns;
} waiting[WAITING_MAX];
static unsigned heard, answered;
static struct settings settings;
static volatile sig_atomic_t stopped;

static void stop(int signal_number)
{
    stopped = true;
}

static void hear(const struct mock *mock, const struct port_packet *packet)
{
    struct udp_datagram datagram;
    struct board_packet board;
    if (udp_parse_ethernet(packet->bytes, packet->length, true, &datagram) != UDP_OK ||
        board_decode(datagram.payload, datagram.length, &board) != BOARD_OK ||
        board.header.board != LAST_BOARD || !(board.header.flags & BOARD_LAST_PACKET))
        return;
    uint32_t frame = board.header.frame;
    if (frame && frame == mock->last_frame)
        _exit(0);
    if ((frame && frame == mock->dropped_frame) || (mock->frames_max && frame >= mock->frames_max))
        return;
    struct waiting answer = {
        frame, clock_ns() + (frame && frame == mock->stalled_frame ? mock->stall_ns : mock->delay_ns)};
    for (int copies = frame && frame == mock->repeated_frame ? 2 : 1; copies--;)
        waiting[heard++ % WAITING_MAX] = answer;
}

static void answer_due(struct port *port)
{
    const struct udp_endpoint both = {.port = PORT_MTP};
    struct port_packet packet;
    for (; answered < heard && waiting[answered % WAITING_MAX].until_ns <= clock_ns() &&
           port_allocate(port, &packet);
         answered++) {
        struct mtp_header header = {.frame = waiting[answered % WAITING_MAX].frame};
        packet.length =
            udp_wrap(packet.bytes, &both, &both,
                     mtp_encode(packet.bytes + UDP_FRAME_HEADER_BYTES, &header, &(uint32_t){0}, 0));
        if (!port_send(port, 0, &packet, 1)) {
            port_free(&packet, 1);
            return;
        }
    }
}

static _Noreturn void serve(const struct mock *mock, const char *name)
{
    struct port *port;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    settings_default(&settings);
    settings.network.queues_log2 = mock->queues_log2;
    if (ports_open(&port, &(struct value_list){1, {name}}, &settings.network, PORT_TRIGGER))
        _exit(1);
    struct fixture seen = fixture_open("seen.pcap");
    while (!stopped) {
        unsigned total = 0;
        for (unsigned queue = 0; queue < 1U << mock->queues_log2; queue++) {
            struct port_packet packets[PORT_PACKETS_MAX];
            unsigned count = port_receive(port, queue, packets, PORT_PACKETS_MAX);
            for (unsigned i = 0; i < count; i++) {
                capture_write(seen.writer, clock_ns(), packets[i].bytes, packets[i].length);
                hear(mock, &packets[i]);
            }
            port_free(packets, count);
            total += count;
        }
        answer_due(port);
        if (!total)
            clock_sleep_ns(NAP_NS);
    }
    fixture_close(seen);
    _exit(0);
}

struct process mock_replay(const struct mock *mock, const char *input, const char *arguments)
{
    const char *name = text("memif:warptrig-mock-%d", getpid());
    fflush(NULL);
    signal(SIGUSR1, stop);
    pid_t pid = fork();
    assert_true(pid >= 0);
    if (!pid)
        serve(mock, name);
    struct process replay = run("%s timeout 120 warptrig replay %s --port %s --priority 0 --queues %d", input,
                                arguments, name, 1 << mock->queues_log2);
    int status;
    kill(pid, SIGUSR1);
    assert_int_equal(waitpid(pid, &status, 0), pid);
    assert_int_equal(status, 0);
    return replay;
}

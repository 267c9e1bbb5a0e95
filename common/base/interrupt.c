#include "common/base/interrupt.h"

#include "common/base/clock.h"
#include "common/base/output.h"

#include <signal.h>
#include <stdatomic.h>

static atomic_bool deferring;
static _Atomic int64_t interrupted_at_ns;

/* timeout(1) signals a process and then its group, so signals that come together are one request. */
static bool is_first_request(void)
{
    int64_t now_ns = clock_ns(), first_ns = 0;
    return atomic_compare_exchange_strong(&interrupted_at_ns, &first_ns, now_ns) ||
           now_ns - first_ns < NS_PER_S / 2;
}

static void on_interrupt(int signal_number)
{
    if (signal_number != SIGPIPE && deferring && is_first_request())
        return;
    output_discard_all();
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

void interrupt_defer(void)
{
    deferring = true;
}

bool interrupt_came(void)
{
    return interrupted_at_ns;
}

void interrupt_catch(void)
{
    struct sigaction action = {.sa_handler = on_interrupt, .sa_flags = SA_RESTART};
    output_reserve_standard_fds();
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGPIPE, &action, NULL);
    if (signal(SIGHUP, SIG_IGN) != SIG_IGN) /* a SIGHUP that nohup ignores stays ignored */
        sigaction(SIGHUP, &action, NULL);
}

#include "bench/chain/card_child.h"

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/shared_memory.h"
#include "fpga-sim/card/serve.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NAP_NS = 1000000 };

static struct shared_memory memory;
static pid_t child;

static struct mailbox {
    atomic_bool released, ready, stop;
    char failure[1024];
    char report[16384];
} * mailbox;

static void tell_ready(const struct nic_service *service)
{
    (void)service;
    mailbox->ready = true;
}

static bool told_to_stop(void)
{
    return mailbox->stop;
}

static _Noreturn void be_card(const struct nic_service *service, pid_t parent)
{
    /* The parent alone takes Ctrl-C and speaks to the user. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    for (; !mailbox->released; clock_sleep_ns(NAP_NS))
        if (mailbox->stop || getppid() != parent)
            _exit(EXIT_SUCCESS);

    json_t *report;
    if (nic_serve(service, &report))
        snprintf(mailbox->failure, sizeof(mailbox->failure), "%s", error_message());
    else
        json_dumpb(report, mailbox->report, sizeof(mailbox->report) - 1, 0);
    _exit(EXIT_SUCCESS);
}

int card_child_fork(const struct settings *settings, const char *port, const char *cores, double speed)
{
    int status = shared_memory_open(&memory, "warptrig-card-child", sizeof(*mailbox));
    if (status)
        return status;
    mailbox = memory.base;
    pid_t parent = getpid();
    if ((child = fork()))
        return child < 0 ? error_from_errno("starting the card") : 0;

    static struct settings own;
    own = *settings;
    snprintf(own.host.cores, sizeof(own.host.cores), "%s", cores);
    be_card(&(struct nic_service){&own, port, speed, tell_ready, told_to_stop}, parent);
}

static int failure(void)
{
    return FAIL(ECHILD, "the card: %s", mailbox->failure[0] ? mailbox->failure : "its process died");
}

int card_child_release(void)
{
    for (mailbox->released = true; !mailbox->ready; clock_sleep_ns(NAP_NS))
        if (waitpid(child, NULL, WNOHANG)) {
            child = 0;
            return failure();
        }
    return 0;
}

int card_child_end(int status, json_t **report)
{
    *report = NULL;
    if (child > 0) {
        mailbox->stop = true;
        kill(child, SIGCONT);
        waitpid(child, NULL, 0);
        *report = json_loads(mailbox->report, 0, NULL);
        status = status || *report ? status : failure();
    }
    child = 0;
    shared_memory_close(&memory);
    return status;
}

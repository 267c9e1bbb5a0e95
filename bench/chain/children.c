#include "bench/chain/children.h"

#include "common/base/interrupt.h"
#include "fpga-sim/card/serve.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NAP_NS = 1000000, IN_CHILD = 1 };

/* In memory that parent and child both see. */
static struct child {
    struct nic_report report;    /* the card's */
    struct replay_result result; /* the sender's */
    pid_t pid;                   /* 0 once it has been waited for */
    atomic_bool released, ready, stop, gave_notice;
    char failure[1024];
} * sender, *card, *self;

static struct settings own_settings; /* in a child */

/* 0 or -errno in the parent. IN_CHILD in the child, once it has been released. */
static int fork_child(struct child **forked, const struct settings *settings, const char *cores)
{
    self = mmap(NULL, sizeof(*self), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (self == MAP_FAILED)
        return error_from_errno("memory to share with a child process");
    fflush(NULL);
    pid_t parent = getpid(), pid = fork();
    if (pid < 0) {
        munmap(self, sizeof(*self));
        return error_from_errno("starting a child process");
    }
    *forked = self;
    if (pid) {
        self->pid = pid;
        return 0;
    }

    /* The parent alone takes Ctrl-C and speaks to the user. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGINT, SIG_IGN);
    own_settings = *settings;
    snprintf(own_settings.host.cores, sizeof(own_settings.host.cores), "%s", cores);
    for (; !self->released; clock_sleep_ns(NAP_NS))
        if (self->stop || getppid() != parent)
            _exit(EXIT_SUCCESS);
    return IN_CHILD;
}

static _Noreturn void exit_child(int status)
{
    if (status)
        snprintf(self->failure, sizeof(self->failure), "%s", error_message());
    _exit(EXIT_SUCCESS);
}

static bool told_to_stop(void)
{
    return self->stop;
}

int sender_fork(const struct settings *settings, const char *port, const char *cores,
                struct replay_config config)
{
    interrupt_defer();
    int status = fork_child(&sender, settings, cores);
    if (status >= 0)
        rt_share_notice(&sender->gave_notice); /* a card that is forked later inherits this */
    if (status != IN_CHILD)
        return status;
    config.interrupted = told_to_stop;
    struct replay *replay;
    if (!(status = replay_open(&replay, port, &own_settings, &config))) {
        status = replay_run(replay, &self->result);
        replay_close(replay, NULL);
    }
    exit_child(status);
}

int sender_await(struct trigger *trigger)
{
    int how;
    sender->released = true;
    while (!waitpid(sender->pid, &how, WNOHANG)) {
        if (!trigger)
            clock_sleep_ns(NS_PER_S / 100);
        if ((trigger && !trigger_supervise(trigger)) || interrupt_came())
            sender->stop = true;
    }
    sender->pid = 0;
    if (!WIFEXITED(how) || WEXITSTATUS(how))
        return FAIL(ECHILD, "the sender died: %s", WIFEXITED(how) ? "it failed" : strsignal(WTERMSIG(how)));
    return sender->failure[0] ? FAIL(EIO, "the sender: %s", sender->failure) : 0;
}

void sender_end(struct replay_result *result)
{
    if (sender->pid) {
        kill(sender->pid, SIGKILL);
        waitpid(sender->pid, NULL, 0);
    }
    *result = sender->result;
    rt_share_notice(NULL);
    munmap(sender, sizeof(*sender));
}

static void tell_ready(const struct nic_service *service)
{
    (void)service;
    self->ready = true;
}

int card_child_fork(const struct settings *settings, const char *port, const char *cores, double speed)
{
    int status = fork_child(&card, settings, cores);
    if (status != IN_CHILD)
        return status;
    signal(SIGTERM, SIG_IGN);
    exit_child(nic_serve(&(struct nic_service){&own_settings, port, speed, tell_ready, told_to_stop},
                         &self->report));
}

static int card_failure(void)
{
    return FAIL(ECHILD, "the card: %s", card->failure[0] ? card->failure : "its process died");
}

int card_child_release(void)
{
    for (card->released = true; !card->ready; clock_sleep_ns(NAP_NS))
        if (waitpid(card->pid, NULL, WNOHANG)) {
            card->pid = 0;
            return card_failure();
        }
    return 0;
}

int card_child_end(int status, struct nic_report *report)
{
    if (!card)
        return status;
    if (card->pid) {
        card->stop = true;
        kill(card->pid, SIGCONT); /* a stopped child would never see the flag */
        waitpid(card->pid, NULL, 0);
        *report = card->report;
        status = status || report->ran ? status : card_failure();
    }
    munmap(card, sizeof(*card));
    card = NULL;
    return status;
}

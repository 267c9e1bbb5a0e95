#include "dpdk-rx/eal.h"

#include "common/base/error.h"

#include <pthread.h>
#include <rte_alarm.h>
#include <rte_eal.h>
#include <rte_errno.h>
#include <rte_log.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ARGUMENTS_MAX = 128, COMPLAINT_BYTES = 400 };

static pthread_mutex_t log_lock = PTHREAD_MUTEX_INITIALIZER;
static char logged[COMPLAINT_BYTES];
static atomic_bool holding;
static sem_t held, released;

/* DPDK's errors become part of our one message, rather than lines of their own. */
static ssize_t keep_log(void *unused, const char *text, size_t length)
{
    (void)unused;
    pthread_mutex_lock(&log_lock);
    size_t used = strlen(logged);
    snprintf(logged + used, sizeof(logged) - used, "%s%.*s", used ? "; " : "",
             (int)(length && text[length - 1] == '\n' ? length - 1 : length), text);
    pthread_mutex_unlock(&log_lock);
    return length;
}

const char *eal_complaint(const char *otherwise)
{
    static char complaint[COMPLAINT_BYTES];
    pthread_mutex_lock(&log_lock);
    snprintf(complaint, sizeof(complaint), "%s", logged[0] ? logged : otherwise);
    logged[0] = '\0';
    pthread_mutex_unlock(&log_lock);
    for (char *newline = complaint; (newline = strchr(newline, '\n'));)
        *newline = ' ';
    return complaint;
}

/* Tries to map them, since no other test also covers a cgroup's limit. */
static bool has_huge_pages(size_t bytes)
{
    bytes = roundup(bytes, 1 << 21);
    void *memory =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB, -1, 0);
    return memory != MAP_FAILED && !munmap(memory, bytes);
}

static void write_flags(FILE *flags, const char *const *pci_ports, size_t memory_bytes,
                        const char *user_flags)
{
    fprintf(flags, "warptrig --log-level=error --no-telemetry --file-prefix=warptrig%d", getpid());
    if (!strstr(user_flags, "-l ") && !strstr(user_flags, "--lcores") && !strstr(user_flags, "-c "))
        fprintf(flags, " --lcores=0@%d", sched_getcpu());
    if (has_huge_pages(memory_bytes) && !strstr(user_flags, "--no-huge"))
        fputs(" --in-memory", flags);
    else
        fprintf(flags, " --no-huge --no-shconf --iova-mode=va -m %zu", howmany(memory_bytes, 1 << 20));
    fputs(" --single-file-segments", flags); /* which memif can share */
    if (!*pci_ports)
        fputs(" --no-pci", flags);
    for (; *pci_ports; pci_ports++)
        fprintf(flags, " -a %s", *pci_ports);
    fprintf(flags, " %s", user_flags);
}

/* DPDK makes a folder for its run-time files, though with our flags it has none; and it pins the caller. */
static int init_in_scratch_folder(int count, char **arguments)
{
    char scratch[] = "/tmp/warptrig-XXXXXX";
    if (!mkdtemp(scratch))
        return error_from_errno(scratch);
    setenv("RUNTIME_DIRECTORY", scratch, true);
    sem_init(&held, false, 0);
    sem_init(&released, false, 0);
    cpu_set_t cores;
    sched_getaffinity(0, sizeof(cores), &cores);
    int status = rte_eal_init(count, arguments) < 0 ? -MAX(rte_errno, 1) : 0;
    sched_setaffinity(0, sizeof(cores), &cores);

    char parent[sizeof(scratch) + 8];
    snprintf(parent, sizeof(parent), "%s/dpdk", scratch);
    rmdir(rte_eal_get_runtime_dir());
    rmdir(parent);
    rmdir(scratch);
    return status ? FAIL(-status, "DPDK did not start: %s", eal_complaint(rte_strerror(-status))) : 0;
}

int eal_start(const char *const *pci_ports, size_t memory_bytes, const char *user_flags)
{
    static char text[2 * PATH_MAX]; /* DPDK keeps pointers into its arguments */
    FILE *flags = fmemopen(text, sizeof(text) - 1, "w");
    if (!flags)
        return error_from_errno("DPDK's flags");
    write_flags(flags, pci_ports, memory_bytes, user_flags);
    fclose(flags);
    char *arguments[ARGUMENTS_MAX + 1] = {0}, *rest = NULL;
    int count = 0;
    for (char *word = strtok_r(text, " ", &rest); word && count < ARGUMENTS_MAX;
         word = strtok_r(NULL, " ", &rest))
        arguments[count++] = word;

    if (!strstr(user_flags, "--log-level"))
        rte_openlog_stream(fopencookie(NULL, "w", (cookie_io_functions_t){.write = keep_log}));

    sigset_t stops, before; /* blocked, or they would leave the scratch folder behind */
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &stops, &before);
    int status = init_in_scratch_folder(count, arguments);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return status;
}

/* An alarm, so it runs in the interrupt thread. */
static void wait_for_release(void *unused)
{
    (void)unused;
    sem_post(&held);
    while (sem_wait(&released))
        continue;
}

void eal_hold_interrupts(void)
{
    if (holding || rte_eal_alarm_set(1, wait_for_release, NULL))
        return;
    while (sem_wait(&held))
        continue;
    holding = true;
}

void eal_release_interrupts(void)
{
    if (atomic_exchange(&holding, false))
        sem_post(&released);
}

void eal_stop(void)
{
    /* While the interrupt thread is held, the cleanup would wait for it for ever. With our flags, exit frees
     * everything anyway. */
    if (!holding)
        rte_eal_cleanup();
}

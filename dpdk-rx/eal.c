#include "dpdk-rx/eal.h"

#include "common/base/error.h"
#include "dpdk-rx/eal_flags.h"
#include "rt-config/sysroot.h"
#include "rt-config/thread.h"

#include <pthread.h>
#include <rte_alarm.h>
#include <rte_eal.h>
#include <rte_errno.h>
#include <rte_log.h>
#include <rte_version.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { COMPLAINT_BYTES = 400 };

static struct eal_flags flags; /* DPDK keeps pointers into them */
static pthread_mutex_t log_lock = PTHREAD_MUTEX_INITIALIZER;
static char logged[COMPLAINT_BYTES];
static bool shows_log;
static atomic_bool holding, dma_has_failed;
static sem_t held, released;

/* DPDK's errors become part of our one message, rather than lines of their own. */
static ssize_t keep_log(void *unused, const char *text, size_t length)
{
    (void)unused;
    const char dma_failure[] = "set up DMA remapping";
    if (memmem(text, length, dma_failure, strlen(dma_failure)))
        dma_has_failed = true;
    if (shows_log)
        return fwrite(text, 1, length, stderr);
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

int eal_check_dma(void)
{
    return dma_has_failed
               ? FAIL(ENOMEM, "its memory could not be mapped for DMA, which takes unlimited locked memory: "
                              "see 'memlock' in 'warptrig rt check'")
               : 0;
}

bool eal_shares_memory(void)
{
    return eal_flags_find(&flags, "--single-file-segments");
}

/* DPDK aborts if its own core's node has none. They are mapped too, as nothing else shows a cgroup's limit.
 */
static bool has_huge_pages(size_t bytes, unsigned page_log2, unsigned node)
{
    bytes = roundup(bytes, 1UL << page_log2);
    struct path pool = path_of("/sys/devices/system/node/node%u/hugepages/hugepages-%lukB/free_hugepages",
                               node, 1UL << (page_log2 - 10));
    if (sysroot_number("", pool.text, LLONG_MAX) < (long long)(bytes >> page_log2))
        return false;
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB | page_log2 << MAP_HUGE_SHIFT, -1, 0);
    return memory != MAP_FAILED && !munmap(memory, bytes);
}

/* After a wrong flag DPDK prints its usage, which must not get among our results. */
static int init_quietly(void)
{
    FILE *results = stdout, *nowhere = fopencookie(NULL, "w", (cookie_io_functions_t){0});
    stdout = nowhere ? nowhere : results;
    char *words[EAL_WORDS_MAX + 1]; /* which it reorders */
    int status =
        rte_eal_init(flags.count, memcpy(words, flags.word, sizeof(words))) < 0 ? -MAX(rte_errno, 1) : 0;
    stdout = results;
    if (nowhere)
        fclose(nowhere);
    return status;
}

/* DPDK makes a folder for its run-time files, though with our flags it has none; and it pins the caller. */
static int init_in_scratch_folder(void)
{
    char scratch[] = "/tmp/warptrig-XXXXXX";
    if (!mkdtemp(scratch))
        return error_from_errno(scratch);
    setenv("RUNTIME_DIRECTORY", scratch, true);
    sem_init(&held, false, 0);
    sem_init(&released, false, 0);
    cpu_set_t cores;
    sched_getaffinity(0, sizeof(cores), &cores);
    int status = init_quietly();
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
    struct home home = plan_home();
    struct eal_wishes wishes = {
        .pci_ports = pci_ports,
        .memory_bytes = memory_bytes,
        .has_huge_pages =
            has_huge_pages(memory_bytes, 21, home.node) || has_huge_pages(memory_bytes, 30, home.node),
        .core = home.core, /* DPDK allocates on its NUMA node */
        .dpdk_version = 100 * RTE_VER_YEAR + RTE_VER_MONTH,
        .user_flags = user_flags,
    };
    int status = eal_flags_make(&flags, &wishes);
    if (status)
        return status;
    shows_log = strstr(user_flags, "--log-level");
    rte_openlog_stream(fopencookie(NULL, "w", (cookie_io_functions_t){.write = keep_log}));

    sigset_t stops, before; /* blocked, or they would leave the scratch folder behind */
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &stops, &before);
    status = init_in_scratch_folder();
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

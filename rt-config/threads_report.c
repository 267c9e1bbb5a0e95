#include "rt-config/threads_report.h"

#include "common/base/text.h"

json_t *rt_thread_json(const struct rt_thread *thread)
{
    return json_pack("{ss si ss si sI sI}", "tasks", thread->tasks, "core", thread->core, "policy",
                     thread->is_fifo ? "fifo" : "other", "nice", thread->nice, "page_faults",
                     (json_int_t)thread->page_faults, "involuntary_switches",
                     (json_int_t)thread->involuntary_switches);
}

json_t *rt_threads_json(const struct rt_threads *threads)
{
    json_t *array = json_array();
    for (size_t i = 0; i < threads->count; i++)
        json_array_append_new(array, rt_thread_json(&threads->thread[i]));
    return array;
}

void rt_threads_print(FILE *file, const struct rt_threads *threads)
{
    uint64_t faults = 0, switches = 0;
    for (size_t i = 0; i < threads->count; i++) {
        const struct rt_thread *thread = &threads->thread[i];
        fprintf(file, "%s%s on core %u ", i ? ", " : "Threads   ", thread->tasks, thread->core);
        if (thread->is_fifo)
            fputs("(SCHED_FIFO)", file);
        else
            fprintf(file, "(normal, nice %d)", thread->nice);
        faults += thread->page_faults;
        switches += thread->involuntary_switches;
    }
    if (threads->count)
        fprintf(file, "; %s page faults, %s involuntary switches\n", count_text(faults),
                count_text(switches));
}

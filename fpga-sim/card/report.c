#include "fpga-sim/card/report.h"

#include "common/base/json.h"
#include "common/base/text.h"

static const char *grouped_at(const json_t *object, const char *key)
{
    return count_text(count_at(object, key));
}

static void print_link(FILE *file, size_t index, const json_t *link)
{
    static const char *const drops[][2] = {
        {"dropped_down", "while it was down"},
        {"dropped_busy", "at the boards, for want of line rate"},
        {"dropped_full", "at its full FIFO"},
        {"dropped_stopped", "while the card was not running"},
        {"dropped_by_model", "as the model fell behind"},
    };
    fprintf(file, "Link %zu    %s packets, %s bytes; its FIFO held %s bytes at most\n", index,
            grouped_at(link, "packets"), grouped_at(link, "bytes"), grouped_at(link, "fifo_high_bytes"));
    for (size_t i = 0; i < COUNT_OF(drops); i++)
        if (number_at(link, drops[i][0]))
            fprintf(file, "          %s dropped %s\n", grouped_at(link, drops[i][0]), drops[i][1]);
}

void nic_report_print(FILE *file, const json_t *report)
{
    size_t index;
    const char *name;
    json_t *value;
    json_int_t downs = 0;
    json_array_foreach(json_object_get(report, "links"), index, value)
    {
        print_link(file, index, value);
        downs += count_at(value, "downs");
    }
    fprintf(file, "DMA       %s events in %s frames: %s bytes in %s PCIe packets\n",
            grouped_at(report, "events"), grouped_at(report, "frames"), grouped_at(report, "dma_bytes"),
            grouped_at(report, "dma_packets"));
    if (number_at(report, "mtps_sent") || number_at(report, "mtps_unsent"))
        fprintf(file, "MTPs      %s sent, %s not\n", grouped_at(report, "mtps_sent"),
                grouped_at(report, "mtps_unsent"));
    if (downs || number_at(report, "dma_stalls") || number_at(report, "resets"))
        fprintf(file, "Faults    %s links down, %s DMA stalls, %s resets\n", count_text(downs),
                grouped_at(report, "dma_stalls"), grouped_at(report, "resets"));

    fputs("Load    ", file);
    json_object_foreach (json_object_get(report, "load"), name, value)
        fprintf(file, "  %s %.1f%%", name, 100 * json_number_value(value));
    fprintf(file, "\nLatency   %-8s%10s%10s%10s\n", "us", "p50", "p99", "max");
    json_object_foreach (json_object_get(report, "latency_us"), name, value)
        fprintf(file, "          %-8s%10.2f%10.2f%10.2f\n", name, number_at(value, "p50"),
                number_at(value, "p99"), number_at(value, "max"));
}

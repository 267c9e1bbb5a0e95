#include "fpga-sim/card/report.h"

#include "common/base/text.h"

enum nic_part nic_busiest_part(const struct nic_report *report)
{
    enum nic_part busiest = PART_LINK;
    for (enum nic_part part = PART_LINK; part < PART_CPU; part++)
        busiest = report->load[part] > report->load[busiest] ? part : busiest;
    return busiest;
}

bool nic_is_saturated(const struct nic_report *report)
{
    return report->load[nic_busiest_part(report)] >= 1 || card_drops(&report->registers.counters);
}

json_t *nic_report_json(const struct nic_report *report)
{
    json_t *load = json_object(), *latency = json_object();
    for (int part = 0; part < PART_CPU + report->in_real_time; part++)
        json_object_set_new(load, value_choice_name(NIC_PART_NAMES, part), json_real(report->load[part]));
    for (int stage = 0; stage < LATENCY_BEHIND + report->in_real_time; stage++)
        json_object_set_new(latency, value_choice_name(NIC_LATENCY_NAMES, stage),
                            histogram_json_us(&report->latency[stage]));
    json_t *object = report->rate_hz ? json_pack("{sf ss sb}", "rate_hz", report->rate_hz, "busiest",
                                                 value_choice_name(NIC_PART_NAMES, nic_busiest_part(report)),
                                                 "saturated", nic_is_saturated(report))
                                     : json_object();
    const struct card_counters *counters = &report->registers.counters;
    json_object_update_new(object, card_counters_json(&report->registers));
    json_object_update_new(
        object, json_pack("{sI sI sI so so}", "packets_parsed", (json_int_t)counters->intake.packets_in,
                          "packets_dropped", (json_int_t)card_drops(counters), "events",
                          (json_int_t)counters->intake.events_in, "load", load, "latency_us", latency));
    return object;
}

static void print_link(FILE *file, unsigned index, const struct card_link_counters *link)
{
    fprintf(file, "Link %u    %s packets, %s bytes; its FIFO held %s bytes at most\n", index,
            count_text(link->packets), count_text(link->bytes), count_text(link->fifo_high_bytes));
    print_cause(file, link->dropped_down, "dropped while it was down");
    print_cause(file, link->dropped_busy, "dropped at the boards, for want of line rate");
    print_cause(file, link->dropped_full, "dropped at its full FIFO");
    print_cause(file, link->dropped_stopped, "dropped while the card was not running");
    print_cause(file, link->dropped_by_model, "dropped as the model fell behind");
}

void nic_report_print(FILE *file, const struct nic_report *report)
{
    const struct card_counters *counters = &report->registers.counters;
    uint64_t downs = 0;
    for (unsigned link = 0; link < MIN(report->registers.links, CARD_LINKS_MAX); link++) {
        print_link(file, link, &counters->link[link]);
        downs += counters->link[link].downs;
    }
    fprintf(file, "DMA       %s events in %s frames: %s bytes in %s PCIe packets\n",
            count_text(counters->intake.events_in), count_text(counters->frames),
            count_text(counters->dma_bytes), count_text(counters->dma_packets));
    if (counters->mtps_sent || counters->mtps_unsent)
        fprintf(file, "MTPs      %s sent, %s not\n", count_text(counters->mtps_sent),
                count_text(counters->mtps_unsent));
    if (downs || counters->dma_stalls || counters->resets)
        fprintf(file, "Faults    %s links down, %s DMA stalls, %s resets\n", count_text(downs),
                count_text(counters->dma_stalls), count_text(counters->resets));

    fputs("Load    ", file);
    for (int part = 0; part < PART_CPU + report->in_real_time; part++)
        fprintf(file, "  %s %.1f%%", value_choice_name(NIC_PART_NAMES, part), 100 * report->load[part]);
    fprintf(file, "\nLatency   %-8s%10s%10s%10s\n", "us", "p50", "p99", "max");
    for (int stage = 0; stage < LATENCY_BEHIND + report->in_real_time; stage++) {
        const struct histogram *latency = &report->latency[stage];
        fprintf(file, "          %-8s%10.2f%10.2f%10.2f\n", value_choice_name(NIC_LATENCY_NAMES, stage),
                histogram_percentile_ns(latency, 50) / 1e3, histogram_percentile_ns(latency, 99) / 1e3,
                latency->max_ns / 1e3);
    }
}

/* The card's model as a process, in real time: boards reach it on a port, and hosts through its slot. */
#pragma once

#include "fpga-sim/card/report.h"

enum { NIC_TASKS = 3 };

struct nic_service {
    const struct settings *settings;
    const char *port;
    double speed;
    void (*ready)(const struct nic_service *service); /* once port and slot are open */
    bool (*interrupted)(void);
};

/* Serves one host after another until it is interrupted; then fills in the report.
 * Starts DPDK, so a process can call it once. */
int nic_serve(const struct nic_service *service, struct nic_report *report);

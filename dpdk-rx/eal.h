/* Starts DPDK so that it needs no root, no huge pages and no flags, and leaves no file behind. */
#pragma once

#include "common/base/base.h"

/* `pci_ports` are the only devices that it may claim; the list ends with NULL. */
int eal_start(const char *const *pci_ports, size_t memory_bytes, const char *user_flags);
void eal_stop(void);

/* Fails if vfio has refused to map memory that was allocated so far. DPDK only logs that. */
int eal_check_dma(void);

/* Whether a memif peer can map our packet buffers. */
bool eal_shares_memory(void);

/* Between these two, DPDK's interrupt thread does nothing. Either may be repeated; any thread may release. */
void eal_hold_interrupts(void);
void eal_release_interrupts(void);

/* What DPDK has complained of since the last call, on one line; `otherwise` if nothing. */
const char *eal_complaint(const char *otherwise);

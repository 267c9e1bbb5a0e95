/* PCI devices, by the names that users give them: ABI/testing/sysfs-bus-pci. */
#pragma once

#include "rt-config/sysroot.h"

/* The address as sysfs spells it. `name` is one as sysfs, lspci ("3b:00.0") or nvidia-smi
 * ("00000000:3B:00.0") spells it, a card's interface, or a --port with either. Not found if there is no such
 * device. */
struct line pci_address_of(const char *root, const char *name);

struct line pci_attribute(const char *root, const char *address, const char *name);

/* Made-up hosts: each call replaces the folder HOST with a proc/, sys/ and run/. */
#pragma once

#include "rt-config/audit/audit.h"
#include "tests/support/support.h"

#define HOST "host"
#define NIC PCI_FOLDER "/0000:b1:00.0"
#define GPU PCI_FOLDER "/0000:ca:00.0"

/* Cores and nothing else. With two threads a core, core N's sibling is N + sockets * cores_each. */
void make_bare_host(int sockets, int cores_each, int threads);

/* Two sockets of 4 cores and 8 threads; 6-7 and their siblings are isolated, next to the NIC and the GPU. */
void make_tuned_server(void);

/* 4 cores and 8 threads, as a distribution leaves them. */
void make_laptop(void);

/* The laptop from inside: a quota, no capabilities, and the kernel's files read-only. */
void make_container(void);

/* Each takes a path as the host sees it, and makes the folders above. put() adds the newline. */
void put(const char *path, const char *line);
void put_link(const char *path, const char *target);

/* Linux interfaces, in a network namespace of the test's own. */
#pragma once

#include "tests/support/support.h"

/* Each skips the test, with the reason, where it cannot be had. */
void need_program(const char *name);

/* Moves the test to a new namespace with a veth pair, "near" and "far", on which the kernel sends nothing. */
void network_of_our_own(void);

/* The build as `meson install` leaves it, in the test's own folder. */
#pragma once

#include "tests/support/events.h"

/* Installs at the first call. From then on `warptrig`, pkg-config and the loader find that copy, $PREFIX is
 * its prefix, and $EXAMPLES its examples. */
void install(void);

/* Compiles $EXAMPLES/NAME.c against it, to the program NAME or the plugin NAME.so. */
void build_program(const char *name);
void build_plugin(const char *name);

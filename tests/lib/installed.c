#include "tests/lib/installed.h"

#include <stdlib.h>

#define COMPILE "$WARPTRIG_CC -O2 -Wall -Wextra -Werror $(pkg-config --cflags warptrig) \"$EXAMPLES/%s.c\" "

void install(void)
{
    static bool installed;
    if (installed)
        return;
    run_ok("meson install -C \"$WARPTRIG_BUILD\" --no-rebuild --quiet --destdir \"$PWD/root\"");
    const char *root = run_ok("printf %%s \"$PWD/root\"").out;
    const char *prefix = text("%s%s", root, getenv("WARPTRIG_PREFIX"));
    const char *libdir = run_ok("find '%s' -name libwarptrig.so -printf %%h", root).out;
    setenv("PREFIX", prefix, true);
    setenv("EXAMPLES", text("%s/share/doc/warptrig/examples", prefix), true);
    setenv("PATH", text("%s/bin:%s", prefix, getenv("PATH")), true);
    setenv("LD_LIBRARY_PATH", libdir, true);
    setenv("PKG_CONFIG_LIBDIR", text("%s/pkgconfig", libdir), true);
    setenv("PKG_CONFIG_SYSROOT_DIR", root, true);
    unsetenv("PKG_CONFIG_PATH");
    installed = true;
}

void build_program(const char *name)
{
    install();
    run_ok(COMPILE "$(pkg-config --libs warptrig) -o %s", name, name);
}

void build_plugin(const char *name)
{
    install();
    run_ok(COMPILE "-shared -fPIC -fvisibility=hidden -lm -o %s.so", name, name);
}

#include "tests/support/network.h"

#include <sched.h>

void need_program(const char *name)
{
    if (run("command -v %s", name).status)
        skip_because(text("%s is not installed", name));
}

void network_of_our_own(void)
{
    need_program("ip");
    if (unshare(CLONE_NEWNET))
        skip_because("a network namespace takes root");
    run("echo 1 >/proc/sys/net/ipv6/conf/default/disable_ipv6");
    if (run("ip link add near up type veth peer name far && ip link set far up").status)
        skip_because("this kernel has no veth");
}

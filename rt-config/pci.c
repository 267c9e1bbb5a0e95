#include "rt-config/pci.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

struct line pci_attribute(const char *root, const char *address, const char *name)
{
    return sysroot_line(root, PATH(PCI_FOLDER "/%s/%s", address, name));
}

struct line pci_address_of(const char *root, const char *name)
{
    if (!strncmp(name, "af_", strlen("af_")) && strchr(name, ':'))
        name = strchr(name, ':') + 1;
    int length = strcspn(name, ","), skipped = length == 16 ? 4 : 0;
    struct line address = sysroot_link(root, PATH("/sys/class/net/%.*s/device", length, name));
    if (!address.found)
        snprintf(address.text, sizeof(address.text), "%s%.*s", length == 7 ? "0000:" : "", length - skipped,
                 name + skipped);
    for (char *letter = address.text; *letter; letter++)
        *letter = tolower((unsigned char)*letter);
    address.found = pci_attribute(root, address.text, "class").found;
    return address;
}

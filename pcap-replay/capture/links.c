#include "pcap-replay/capture/links.h"

#include "common/base/error.h"

#include <byteswap.h>
#include <stdlib.h>
#include <string.h>

/* libpcap is shown an empty file of this link. Only for a file does it translate the link type, and compile
 * filters that allow for another system's loopback header. */
static int compile(struct link *link, const char *expression)
{
    enum { SNAP_BYTES = 262144 };
    uint32_t version = link->stored.big_endian ? PCAP_VERSION_MAJOR << 16 | PCAP_VERSION_MINOR
                                               : PCAP_VERSION_MINOR << 16 | PCAP_VERSION_MAJOR;
    uint32_t header[] = {0xa1b2c3d4, version, 0, 0, SNAP_BYTES, link->stored.type};
    for (size_t i = 0; link->stored.big_endian && i < COUNT_OF(header); i++)
        header[i] = bswap_32(header[i]);
    char cause[PCAP_ERRBUF_SIZE];
    FILE *file = fmemopen(header, sizeof(header), "r");
    pcap_t *pcap = file ? pcap_fopen_offline(file, cause) : NULL;
    if (!pcap) {
        if (file)
            fclose(file);
        return FAIL(ENOMEM, "out of memory");
    }
    link->type = pcap_datalink(pcap);
    pcap_freecode(&link->filter);
    int status = 0;
    /* The optimiser would refuse a filter that can match nothing on this link, such as "arp" on raw IP. */
    if (expression && pcap_compile(pcap, &link->filter, expression, false, PCAP_NETMASK_UNKNOWN))
        status = FAIL(EINVAL, "filter '%s': %s (link type: %s)", expression, pcap_geterr(pcap),
                      pcap_datalink_val_to_description_or_dlt(link->type));
    pcap_close(pcap);
    return status;
}

static void add_name(struct links *links, int type)
{
    for (size_t i = 0; i < links->count; i++)
        if (links->link[i].type == type)
            return;
    size_t used = strlen(links->names);
    snprintf(links->names + used, sizeof(links->names) - used, "%s%s", used ? ", " : "",
             pcap_datalink_val_to_description_or_dlt(type));
}

int links_find(struct links *links, struct capture_link stored, const struct link **found)
{
    for (size_t i = 0; i < links->count; i++) {
        *found = &links->link[i];
        if ((*found)->stored.type == stored.type && (*found)->stored.big_endian == stored.big_endian)
            return 0;
    }
    struct link link = {.stored = stored};
    int status = compile(&link, links->expression);
    if (status)
        return status;
    add_name(links, link.type);
    links->link = reallocate(links->link, links->count + 1, sizeof(link));
    links->link[links->count] = link;
    *found = &links->link[links->count++];
    return 0;
}

int links_set_filter(struct links *links, const char *expression)
{
    struct link ethernet = {.stored.type = DLT_EN10MB};
    int status = links->count ? 0 : compile(&ethernet, expression);
    pcap_freecode(&ethernet.filter);
    for (size_t i = 0; !status && i < links->count; i++)
        status = compile(&links->link[i], expression);
    links->expression = reallocate(links->expression, strlen(expression) + 1, 1);
    memcpy(links->expression, expression, strlen(expression) + 1);
    return status;
}

void links_release(struct links *links)
{
    for (size_t i = 0; i < links->count; i++)
        pcap_freecode(&links->link[i].filter);
    free(links->link);
    free(links->expression);
}

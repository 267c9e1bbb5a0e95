#include "fpga-sim/readout/packer.h"

#include "common/base/error.h"

static int send_mep(struct packer *packer, size_t sender)
{
    size_t length = packer->length[sender];
    packer->length[sender] = 0;
    return packer->sink(packer->context, packer->packet[sender], length);
}

static int add_fragment(struct packer *packer, size_t sender, const struct mep_fragment *fragment)
{
    size_t bytes = MEP_FRAGMENT_HEADER_BYTES + fragment->length;
    if (MEP_HEADER_BYTES + bytes > packer->bytes_max)
        return FAIL(EMSGSIZE, "board %d of source 0x%02x has %zu bytes for event %u: raise the mtu",
                    fragment->sub_id, fragment->source, bytes, fragment->event);
    int status = packer->length[sender] + bytes > packer->bytes_max ? send_mep(packer, sender) : 0;
    if (status)
        return status;
    packer->length[sender] = mep_append(packer->packet[sender], packer->length[sender], fragment);
    return fragment->ends_burst || (fragment->event + 1) % packer->mep_events == 0 ? send_mep(packer, sender)
                                                                                   : 0;
}

int packer_add(struct packer *packer, const struct mep_fragment *fragments, size_t count)
{
    int status = 0;
    for (size_t sender = 0; sender < count && !status; sender++)
        status = add_fragment(packer, sender, &fragments[sender]);
    return status;
}

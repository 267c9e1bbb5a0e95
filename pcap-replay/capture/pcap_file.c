/* pcap: a header, then for each packet its seconds, their fraction, two lengths and its bytes. */
#include "common/base/clock.h"
#include "common/base/error.h"
#include "pcap-replay/capture/file_state.h"

#include <pcap/pcap.h>

static const struct variant {
    uint32_t magic, ticks_per_s, record_header_bytes;
} variants[] = {
    {0xa1b2c3d4, 1000000, 16},
    {0xa1b23c4d, NS_PER_S, 16},
    {0xa1b2cd34, 1000000, 24}, /* of a patched tcpdump, which also stored the interface */
};

/* NULL unless the next bytes are a magic number, in either byte order. */
static const struct variant *find_variant(const struct capture_file *file)
{
    for (size_t i = 0; i < COUNT_OF(variants); i++)
        if (file_32(file, 0) == variants[i].magic || bswap_32(file_32(file, 0)) == variants[i].magic)
            return &variants[i];
    return NULL;
}

int pcap_file_begin(struct capture_file *file)
{
    const struct variant *variant = find_variant(file);
    int status = variant ? file_need(file, sizeof(struct pcap_file_header)) : 0;
    if (status <= 0)
        return status;
    file->big_endian = file_32(file, 0) != variant->magic;
    if (file_16(file, offsetof(struct pcap_file_header, version_major)) != PCAP_VERSION_MAJOR)
        return file_refuse(file, "an unknown version of pcap");
    uint32_t link = file_32(file, offsetof(struct pcap_file_header, linktype));
    file->interface = allocate(file->interface_count = 1, sizeof(*file->interface));
    *file->interface = (struct capture_interface){
        .link = {link, file->big_endian},
        .fcs_bytes = LT_FCS_LENGTH_PRESENT(link) ? LT_FCS_LENGTH(link) * sizeof(uint16_t) : 0,
        .ticks_per_s = variant->ticks_per_s,
    };
    file->record_header_bytes = variant->record_header_bytes;
    file->at += sizeof(struct pcap_file_header);
    return 1;
}

int pcap_file_next(struct capture_file *file, struct capture_record *record)
{
    enum { SECONDS = 0, FRACTION = 4, CAPTURED = 8, WIRE = 12 };
    int status = file_need(file, file->record_header_bytes);
    if (status <= 0)
        return status;
    uint32_t captured = file_32(file, CAPTURED);
    if (!captured && find_variant(file))
        return file_refuse(file,
                           "another capture begins here. Name the files one by one, and do not join them");
    if (captured > FILE_RECORD_BYTES_MAX)
        return file_refuse(file, "it is damaged: its length cannot be");
    if ((status = file_need(file, file->record_header_bytes + captured)) < 0)
        return status;
    int64_t tick_ns = file->interface->ticks_per_s == NS_PER_S ? 1 : 1000;
    *record = (struct capture_record){
        .bytes = file_bytes(file) + file->record_header_bytes,
        .captured_bytes = captured,
        .wire_bytes = file_32(file, WIRE),
        .time_ns = file_32(file, SECONDS) * NS_PER_S + file_32(file, FRACTION) * tick_ns,
        .is_timed = true,
        .fcs_bytes = file->interface->fcs_bytes,
        .link = file->interface->link,
    };
    file->at += file->record_header_bytes + captured;
    return 1;
}

/* pcapng: blocks that each hold a type, a length, a body and the length again. Each section has its own byte
 * order and interfaces, and each interface its own link type and clock. Offsets count from a block's start.
 */
#include "common/base/clock.h"
#include "common/base/error.h"
#include "pcap-replay/capture/file_state.h"

enum {
    BLOCK_INTERFACE = 1,
    BLOCK_OLD_PACKET,
    BLOCK_SIMPLE_PACKET,
    BLOCK_PACKET = 6,
    BLOCK_SECTION = 0x0a0d0d0a
};
enum {
    OPTION_END,
    OPTION_PACKET_FLAGS = 2,
    OPTION_RESOLUTION = 9,
    OPTION_FCS_LENGTH = 13,
    OPTION_TIME_OFFSET
};
enum { BODY = 8, BLOCK_BYTES_MIN = 12, BYTE_ORDER_MAGIC = 0x1a2b3c4d, INTERFACES_MAX = 1 << 20 };

static int too_short(const struct capture_file *file)
{
    return file_refuse(file, "it is damaged: a block is too short for what it holds");
}

/* The offset of the value of the option with that code and length, among those from `at` to `end`; or 0. */
static size_t find_option(const struct capture_file *file, size_t at, size_t end, unsigned code,
                          size_t length)
{
    for (; at + 4 + length <= end && file_16(file, at) != OPTION_END;
         at += 4 + roundup(file_16(file, at + 2), 4))
        if (file_16(file, at) == code && file_16(file, at + 2) == length)
            return at + 4;
    return 0;
}

static int take_section(struct capture_file *file, size_t end)
{
    enum { VERSION = 12, OPTIONS = 24 };
    if (end < OPTIONS)
        return too_short(file);
    if (file_16(file, VERSION) != 1)
        return file_refuse(file, "an unknown version of pcapng");
    file->interface_count = 0;
    return 0;
}

/* 0 if that is too many. */
static uint64_t ticks_per_s(uint8_t resolution)
{
    uint64_t ticks = 1;
    for (int power = 0; power < (resolution & 0x7f); power++)
        if (__builtin_mul_overflow(ticks, resolution & 0x80 ? 2 : 10, &ticks))
            return 0;
    return ticks;
}

static int take_interface(struct capture_file *file, size_t end)
{
    enum { SNAP_LENGTH = 12, OPTIONS = 16 };
    if (end < OPTIONS)
        return too_short(file);
    struct capture_interface interface = {.link = {file_16(file, BODY), file->big_endian},
                                          .snap_bytes = file_32(file, SNAP_LENGTH),
                                          .ticks_per_s = 1000000};
    const uint8_t *bytes = file_bytes(file);
    size_t at;
    if ((at = find_option(file, OPTIONS, end, OPTION_RESOLUTION, 1)))
        interface.ticks_per_s = ticks_per_s(bytes[at]);
    if ((at = find_option(file, OPTIONS, end, OPTION_FCS_LENGTH, 1)))
        interface.fcs_bytes = bytes[at] < 8 ? bytes[at] : bytes[at] / 8; /* writers give bytes or bits */
    if ((at = find_option(file, OPTIONS, end, OPTION_TIME_OFFSET, 8)))
        interface.offset_s = (uint64_t)file_32(file, file->big_endian ? at : at + 4) << 32 |
                             file_32(file, file->big_endian ? at + 4 : at);
    if (!interface.ticks_per_s)
        return file_refuse(file, "it is damaged: an interface's time resolution cannot be");
    if (file->interface_count == INTERFACES_MAX)
        return file_refuse(file, "a section has over a million interfaces");
    if (powerof2(file->interface_count))
        file->interface = reallocate(file->interface, 2 * file->interface_count, sizeof(interface));
    file->interface[file->interface_count++] = interface;
    return 0;
}

static int64_t time_ns_of(const struct capture_interface *interface, uint64_t ticks)
{
    __int128 time_ns = interface->ticks_per_s == NS_PER_S ? ticks
                       : interface->ticks_per_s == 1000000
                           ? (__int128)ticks * 1000
                           : (__int128)ticks * NS_PER_S / interface->ticks_per_s;
    time_ns += (__int128)interface->offset_s * NS_PER_S;
    return time_ns > 0 && time_ns <= INT64_MAX ? (int64_t)time_ns : 0;
}

static int take_packet(struct capture_file *file, uint32_t type, size_t end, struct capture_record *record)
{
    enum { TIME_HIGH = 12, TIME_LOW = 16, CAPTURED = 20, DATA = 28, SIMPLE_DATA = 12 };
    bool is_simple = type == BLOCK_SIMPLE_PACKET;
    size_t data = is_simple ? SIMPLE_DATA : DATA;
    if (end < data)
        return too_short(file);
    uint32_t index = is_simple ? 0 : type == BLOCK_PACKET ? file_32(file, BODY) : file_16(file, BODY);
    if (index >= file->interface_count)
        return file_refuse(file, "it is damaged: its interface is not described");

    const struct capture_interface *interface = &file->interface[index];
    *record = (struct capture_record){.bytes = file_bytes(file) + data,
                                      .wire_bytes = file_32(file, data - 4),
                                      .is_timed = !is_simple,
                                      .fcs_bytes = interface->fcs_bytes,
                                      .link = interface->link};
    record->captured_bytes = !is_simple              ? file_32(file, CAPTURED)
                             : interface->snap_bytes ? MIN(record->wire_bytes, interface->snap_bytes)
                                                     : record->wire_bytes;
    if (record->captured_bytes > end - data)
        return too_short(file);
    if (is_simple)
        return 1;
    record->time_ns =
        time_ns_of(interface, (uint64_t)file_32(file, TIME_HIGH) << 32 | file_32(file, TIME_LOW));
    size_t flags = find_option(file, data + roundup(record->captured_bytes, 4), end, OPTION_PACKET_FLAGS, 4);
    unsigned own_fcs_bytes = flags ? file_32(file, flags) >> 5 & 0xf : 0;
    if (own_fcs_bytes)
        record->fcs_bytes = own_fcs_bytes;
    return 1;
}

/* Brings the next block into file_bytes(), and returns its length; otherwise as file_need(). */
static int load_block(struct capture_file *file)
{
    int status = file_need(file, BLOCK_BYTES_MIN);
    if (status <= 0)
        return status;
    if (file_32(file, 0) == BLOCK_SECTION) { /* which reads the same in both byte orders */
        file->big_endian ^= file_32(file, BODY) != BYTE_ORDER_MAGIC;
        if (file_32(file, BODY) != BYTE_ORDER_MAGIC)
            return file_refuse(file, "it is damaged: a section has no byte order");
    }
    uint32_t length = file_32(file, 4);
    if (length < BLOCK_BYTES_MIN || length > FILE_RECORD_BYTES_MAX || length % 4)
        return file_refuse(file, "it is damaged: a block's length cannot be");
    if ((status = file_need(file, length)) < 0)
        return status;
    return file_32(file, length - 4) == length
               ? (int)length
               : file_refuse(file, "it is damaged: a block's two lengths differ");
}

/* 1: it is a packet. 0: it is not; names, statistics and the like are passed over. -errno. */
static int take_block(struct capture_file *file, size_t length, struct capture_record *record)
{
    uint32_t type = file_32(file, 0);
    int status = 0;
    if (type == BLOCK_PACKET || type == BLOCK_SIMPLE_PACKET || type == BLOCK_OLD_PACKET)
        status = take_packet(file, type, length - 4, record);
    else if (type == BLOCK_INTERFACE)
        status = take_interface(file, length - 4);
    else if (type == BLOCK_SECTION)
        status = take_section(file, length - 4);
    file->at += length;
    return status;
}

int pcapng_file_begin(struct capture_file *file)
{
    if (file_32(file, 0) != BLOCK_SECTION)
        return 0;
    file->is_pcapng = true;
    struct capture_record none; /* a packet before the first interface is an error */
    int status = 0;
    while (!status && !file->interface_count && (status = load_block(file)) > 0)
        status = take_block(file, status, &none);
    return status < 0 ? status : 1;
}

int pcapng_file_next(struct capture_file *file, struct capture_record *record)
{
    int status;
    while ((status = load_block(file)) > 0 && !(status = take_block(file, status, record)))
        continue;
    return status;
}

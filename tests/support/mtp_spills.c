#include "tests/support/mtp_spills.h"

#include "formats/wire/mtp.h"
#include "tests/support/captures.h"

void write_stream(const char *path, struct stream stream)
{
    struct fixture fixture = fixture_open(path);
    size_t next = 0;
    for (uint32_t frame = 0; frame < stream.frames; frame++) {
        struct mtp_header header = {frame, .source = l0tp_source_id(stream.input)};
        uint32_t words[MTP_PRIMITIVES_MAX];
        uint8_t payload[MTP_BYTES_MAX];
        for (; next < stream.count && stream.stamps[next].time_fine / FRAME_FINE == frame; next++)
            words[header.count++] =
                mtp_word(stream.stamps[next].time_fine % FRAME_FINE, stream.stamps[next].id);
        double late_ns = stream.slow_from_frame && frame >= stream.slow_from_frame ? 1e6 : 0;
        if (!frame || frame != stream.dropped_frame)
            fixture_add(fixture, llround((frame + 1) * FRAME_NS + late_ns), PORT_MTP, payload,
                        mtp_encode(payload, &header, words, 0));
    }
    assert_int_equal(next, stream.count);
    fixture_close(fixture);
}

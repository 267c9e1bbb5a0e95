-- Wireshark dissectors for warptrig's board stream and for NA62's MEP and MTP.
-- docs/formats.md has the layouts, and docs/captures.md the fields. All words are little-endian.

local SOURCES = {
    [0x04] = "CEDAR", [0x08] = "GTK", [0x0c] = "CHANTI", [0x10] = "LAV", [0x14] = "STRAW", [0x18] = "CHOD",
    [0x1c] = "RICH", [0x20] = "IRC", [0x24] = "LKr", [0x28] = "MUV1", [0x2c] = "MUV2", [0x30] = "MUV3",
    [0x34] = "SAC", [0x38] = "NewCHOD", [0x3c] = "HASC", [0x40] = "L0TP", [0x44] = "L1", [0x48] = "L2",
    [0x60] = "TALK",
}

-- By arithmetic, since no bit library is in both Lua 5.2 and 5.4.
local function bits(word, first, count)
    return math.floor(word / 2 ^ first) % math.floor(2 ^ count)
end

-- Stops the packet's dissection, and marks it as malformed.
local function expect(condition, fault)
    if not condition then
        error({fault = fault})
    end
end

local function source_name(id)
    return SOURCES[id] or string.format("source 0x%02x", id)
end

-- Registers a protocol. Each row of `fields` is a field's name, type and
-- label, then whatever else ProtoField takes. `dissect(tvb, tree, f)` returns the text of the Info column.
local function protocol(name, title, ports, fields, dissect)
    local proto, f = Proto(name, title), {}
    for _, row in ipairs(fields) do
        f[row[1]] = ProtoField[row[2]](name .. "." .. row[1], row[3], row[4], row[5], row[6])
    end
    proto.fields = f
    local malformed = ProtoExpert.new(name .. ".malformed", "Malformed", expert.group.MALFORMED,
                                      expert.severity.ERROR)
    proto.experts = {malformed}

    function proto.dissector(tvb, pinfo, root)
        local tree = root:add(proto, tvb())
        pinfo.cols.protocol = name:upper()
        if tvb:len() < tvb:reported_len() then
            pinfo.cols.info = "Cut by the snap length"
            return tvb:len()
        end
        local sound, result = pcall(dissect, tvb, tree, f)
        if not sound then
            assert(type(result) == "table", result) -- anything else is a mistake in this file
            result = "Malformed: " .. result.fault
            tree:add_proto_expert_info(malformed, result)
        end
        pinfo.cols.info = result
        return tvb:len()
    end

    local udp_ports, registered = DissectorTable.get("udp.port"), ports
    udp_ports:add(registered, proto)
    proto.prefs.ports = Pref.range("UDP ports", ports, "Where this protocol is sent", 65535)
    function proto.prefs_changed()
        udp_ports:remove(registered, proto)
        registered = proto.prefs.ports
        udp_ports:add(registered, proto)
    end
    return proto
end

local function add_all(tree, range, ...)
    for _, field in ipairs({...}) do
        tree:add_le(field, range)
    end
end

---------------------------------------------------------------------------------------------- board stream

local BOARD_HEADER_BYTES, BOARD_CHANNELS, BOARD_EDGE_FINE, FRAME_FINE = 16, 512, 256, 65536

local function dissect_clusters(tvb, tree, f, board, channel_bits, cluster_count)
    local hit_at, earliest = BOARD_HEADER_BYTES + 4 * cluster_count, -BOARD_EDGE_FINE
    for i = 0, cluster_count - 1 do
        local word = tvb(BOARD_HEADER_BYTES + 4 * i, 4)
        local time, hit_count = math.floor(word:le_int() / 1024), bits(word:le_uint(), 0, 10)
        local cluster = tree:add(f["cluster.time"], word, time)
        cluster:add(f["cluster.hits"], word, hit_count)
        expect(time >= earliest and time < FRAME_FINE + BOARD_EDGE_FINE, "a cluster is out of place")
        expect(hit_count > 0 and hit_at + 2 * hit_count <= tvb:len(), "a cluster's count of hits is wrong")
        for _ = 1, hit_count do
            local hit = tvb(hit_at, 2)
            cluster:add(f["hit.channel"], hit, math.floor(2 ^ channel_bits) * board + bits(hit:le_uint(), 0, channel_bits))
                :add(f["hit.time"], hit, bits(hit:le_uint(), channel_bits, 16 - channel_bits))
            hit_at = hit_at + 2
        end
        earliest = time
    end
    expect(hit_at == tvb:len(), "some hits are in no cluster")
end

protocol("warptrig", "warptrig board stream", "58916-58923", {
    {"version", "uint8", "Format version"},
    {"source", "uint8", "Source ID", base.HEX, SOURCES},
    {"board", "uint8", "Board"},
    {"last_packet", "bool", "Last packet of this board's frame", 8, nil, 0x01},
    {"end_of_burst", "bool", "End of burst", 8, nil, 0x02},
    {"wide", "bool", "Wide board, of 4096 channels", 8, nil, 0x04},
    {"frame", "uint32", "Frame"},
    {"spill", "uint16", "Spill"},
    {"sequence", "uint16", "Sequence"},
    {"clusters", "uint16", "Clusters"},
    {"hits", "uint16", "Hits"},
    {"cluster.time", "int32", "Cluster time (fine units into the frame)"},
    {"cluster.hits", "uint16", "Hits"},
    {"hit.channel", "uint32", "Readout channel"},
    {"hit.time", "uint8", "Time (fine units after the cluster)"},
}, function(tvb, tree, f)
    expect(tvb:len() >= BOARD_HEADER_BYTES, "shorter than its header")
    tree:add(f.version, tvb(0, 1))
    expect(tvb(0, 1):uint() == 1, "unknown format version")
    tree:add(f.source, tvb(1, 1))
    tree:add(f.board, tvb(2, 1))
    add_all(tree, tvb(3, 1), f.last_packet, f.end_of_burst, f.wide)
    tree:add_le(f.frame, tvb(4, 4))
    tree:add_le(f.spill, tvb(8, 2))
    tree:add_le(f.sequence, tvb(10, 2))
    tree:add_le(f.clusters, tvb(12, 2))
    tree:add_le(f.hits, tvb(14, 2))
    local board, clusters, hits = tvb(2, 1):uint(), tvb(12, 2):le_uint(), tvb(14, 2):le_uint()
    expect(tvb:len() == BOARD_HEADER_BYTES + 4 * clusters + 2 * hits, "the counts do not fit its length")
    expect(tvb(3, 1):uint() < 8 and tvb(10, 2):le_uint() < 32, "an unknown flag, or a sequence past 31")
    dissect_clusters(tvb, tree, f, board, tvb(3, 1):uint() < 4 and 9 or 12, clusters)
    return string.format("%s board %d, frame %d: %d clusters, %d hits", source_name(tvb(1, 1):uint()), board,
                         tvb(4, 4):le_uint(), clusters, hits)
end)

----------------------------------------------------------------------------------------------- MEP and MTP

local NA62_HEADER_BYTES = 8

-- The two share their header's layout. Gives the number, the source ID, the count and the sub-ID.
local function dissect_na62_header(tvb, tree, f, number_field, count_field)
    expect(tvb:len() >= NA62_HEADER_BYTES, "shorter than its header")
    tree:add_le(number_field, tvb(0, 3))
    tree:add(f.source, tvb(3, 1))
    tree:add_le(f.length, tvb(4, 2))
    tree:add(count_field, tvb(6, 1))
    tree:add(f.sub_id, tvb(7, 1))
    expect(tvb(4, 2):le_uint() == tvb:len(), "its header states a wrong length")
    return tvb(0, 3):le_uint(), tvb(3, 1):uint(), tvb(6, 1):uint(), tvb(7, 1):uint()
end

local TDC_LEADING, TDC_TRAILING, TDC_ERROR = 4, 5, 6

local function dissect_tel62(payload, tree, f, board)
    local at = 0
    local function take_word()
        expect(at + 4 <= payload:len(), "a TEL62 payload ends early")
        at = at + 4
        return payload(at - 4, 4), payload(at - 4, 4):le_uint()
    end

    -- A slot and an error block both start with a word whose top half counts their words, itself included.
    local function take_block()
        local range, header = take_word()
        expect(bits(header, 16, 16) > 0, "a TEL62 block has no length")
        return bits(header, 16, 16) - 1, range, header
    end

    local function dissect_slot(parent, fpga)
        local words, range, header = take_block()
        local slot = parent:add(f["tel62.slot"], range, bits(header, 0, 16))
        for _ = 1, words do
            local word_range, word = take_word()
            local kind = bits(word, 28, 4)
            expect(kind >= TDC_LEADING and kind <= TDC_ERROR and (kind ~= TDC_LEADING or fpga < 4),
                   "no TDC word")
            if kind ~= TDC_ERROR then
                slot:add(f[kind == TDC_LEADING and "tel62.leading" or "tel62.trailing"], word_range,
                         BOARD_CHANNELS * board + 128 * fpga + bits(word, 19, 7))
                    :add(f["tel62.time"], word_range, bits(word, 0, 19))
            else
                slot:add_le(f["tel62.error"], word_range)
            end
        end
    end

    local function dissect_fpga()
        local range, header = take_word()
        local fpga = tree:add(f["tel62.fpga"], range, bits(header, 16, 8))
        for _ = 1, bits(header, 0, 8) do
            dissect_slot(fpga, bits(header, 16, 8))
        end
        if bits(header, 24, 1) == 1 then
            for _ = 1, (take_block()) do
                fpga:add_le(f["tel62.error"], (take_word()))
            end
        end
    end

    local range, header = take_word()
    tree:add(f["tel62.trigger"], range, bits(header, 8, 8))
    if bits(header, 15, 1) == 1 then
        return -- a special trigger, whose payload is another
    end
    expect(bits(header, 24, 8) == 1, "a TEL62 format other than 1")
    for fpga = 0, 4 do
        if bits(header, fpga, 1) == 1 then
            dissect_fpga()
        end
    end
    expect(at == payload:len(), "words follow a TEL62's last FPGA")
end

local SRB_HEADER_BYTES, SRB_SLOTS, SRB_CHANNELS = 8, 16, 256
local SRB_FAR_FINE, FINE_NS = 100 * 256, 24.951059536 / 256
local na62mep

local function dissect_srb(payload, tree, f, board, timestamp)
    expect(payload:len() >= SRB_HEADER_BYTES, "a straw payload is shorter than its header")
    tree:add(f["srb.trigger"], payload(1, 1))
    if payload(1, 1):uint() >= 0x80 then
        return -- a special trigger
    end
    local counts_at, edges = payload:len() - SRB_SLOTS, 0
    expect(payload(2, 2):le_uint() == payload:len() and counts_at >= SRB_HEADER_BYTES,
           "a straw payload states a wrong length")
    for slot = 0, SRB_SLOTS - 1 do
        edges = edges + payload(counts_at + slot, 1):uint()
    end
    expect(SRB_HEADER_BYTES + 4 * math.ceil(edges / 2) == counts_at, "the slots' counts do not fill the payload")
    local function first_slot_fine(offset, t0_ns)
        return 256 * ((payload(4, 4):le_uint() - timestamp + offset + 2 ^ 31) % 2 ^ 32 - 2 ^ 31)
               - math.floor(t0_ns / FINE_NS + 0.5)
    end
    local t0_ns = tonumber(na62mep.prefs.straw_t0_ns)
    expect(t0_ns, "the preference straw_t0_ns is no number")
    local start_fine = first_slot_fine(na62mep.prefs.straw_timestamp_offset, t0_ns)
    if math.abs(start_fine) > SRB_FAR_FINE then
        start_fine = first_slot_fine(0, 0) -- as release 0.1.0 wrote them
    end
    expect(math.abs(start_fine) <= SRB_FAR_FINE, "the first slot lies far from its trigger")

    local at = SRB_HEADER_BYTES
    for slot = 0, SRB_SLOTS - 1 do
        for _ = 1, payload(counts_at + slot, 1):uint() do
            local range, word = payload(at, 2), payload(at, 2):le_uint()
            tree:add(f[bits(word, 5, 1) == 0 and "srb.leading" or "srb.trailing"], range,
                     SRB_CHANNELS * board + bits(word, 6, 8))
                :add(f["srb.time"], range, math.floor(start_fine + 256 * slot + 8 * bits(word, 0, 5)))
            at = at + 2
        end
    end
end

local function dissect_l0tp(payload, tree, f)
    expect(payload:len() >= 24, "an L0TP payload is too short")
    tree:add(f["l0tp.fine_time"], payload(0, 1))
    for input = 0, 6 do
        tree:add_le(f["l0tp.id"], payload(2 + 2 * input, 2))
    end
    tree:add(f["l0tp.word"], payload(20, 1))
    tree:add_le(f["l0tp.masks"], payload(22, 2))
end

local PAYLOADS = {RICH = dissect_tel62, STRAW = dissect_srb, L0TP = dissect_l0tp}

na62mep = protocol("na62mep", "NA62 multi-event packet", "58913", {
    {"first_event", "uint24", "First event"},
    {"source", "uint8", "Source ID", base.HEX, SOURCES},
    {"length", "uint16", "Length"},
    {"events", "uint8", "Events"},
    {"sub_id", "uint8", "Board"},
    {"event", "uint24", "Event"},
    {"end_of_burst", "bool", "Last event of the burst", 8, nil, 0x80},
    {"timestamp", "uint32", "Timestamp (clock periods)"},
    {"payload", "bytes", "Payload"},
    {"tel62.trigger", "uint8", "Trigger type", base.HEX},
    {"tel62.fpga", "uint8", "FPGA"},
    {"tel62.slot", "uint16", "Slot (low bits of its timestamp)"},
    {"tel62.leading", "uint32", "Leading edge on readout channel"},
    {"tel62.trailing", "uint32", "Trailing edge on readout channel"},
    {"tel62.time", "uint32", "TDC time (fine units)"},
    {"tel62.error", "uint32", "Error word", base.HEX},
    {"srb.trigger", "uint8", "Trigger type", base.HEX},
    {"srb.leading", "uint32", "Leading edge on straw channel"},
    {"srb.trailing", "uint32", "Trailing edge on straw channel"},
    {"srb.time", "int32", "Time after the trigger's timestamp (fine units)"},
    {"l0tp.fine_time", "uint8", "Fine time"},
    {"l0tp.id", "uint16", "Primitive ID", base.HEX},
    {"l0tp.word", "uint8", "Trigger word", base.HEX},
    {"l0tp.masks", "uint16", "Masks that fired", base.HEX},
}, function(tvb, tree, f)
    local first, source, count, sub_id = dissect_na62_header(tvb, tree, f, f.first_event, f.events)
    local at = NA62_HEADER_BYTES
    for event = first, first + count - 1 do
        local length = at + 8 <= tvb:len() and tvb(at, 2):le_uint() or 0
        expect(length >= 8 and at + length <= tvb:len(), "a fragment does not fit")
        local fragment = tree:add(f.event, tvb(at, length), bits(event, 0, 24))
        expect(tvb(at + 2, 1):uint() == event % 256, "the events are not consecutive")
        fragment:add(f.end_of_burst, tvb(at + 3, 1))
        fragment:add_le(f.timestamp, tvb(at + 4, 4))
        if length > 8 then
            local payload = tvb(at + 8, length - 8)
            fragment:add(f.payload, payload)
            if PAYLOADS[SOURCES[source]] then
                PAYLOADS[SOURCES[source]](payload, fragment, f, sub_id, tvb(at + 4, 4):le_uint())
            end
        end
        at = at + length
    end
    expect(at == tvb:len(), "the fragments do not fill it")
    return string.format("%s board %d: %d events from %d", source_name(source), sub_id, count, first)
end)
na62mep.prefs.straw_timestamp_offset =
    Pref.uint("Straws' timestamp offset", 0x1f01, "Clock periods from a trigger's timestamp to a straw fragment's")
na62mep.prefs.straw_t0_ns = Pref.string("Straws' T0 (ns)", "-6405", "How late the straws' hits are stamped")

protocol("na62mtp", "NA62 multi-trigger packet", "58914", {
    {"frame", "uint24", "Frame"},
    {"source", "uint8", "Source ID", base.HEX, SOURCES},
    {"length", "uint16", "Length"},
    {"primitives", "uint8", "Primitives"},
    {"sub_id", "uint8", "Sub-ID"},
    {"id", "uint16", "Primitive ID", base.HEX},
    {"calibration", "bool", "Calibration", 16, nil, 0x8000},
    {"unjudged", "bool", "Event unjudged (if from warptrig)", 16, nil, 0x2000},
    {"frame_unjudged", "bool", "Frame unjudged (if from warptrig)", 16, nil, 0x1000},
    {"timestamp", "uint32", "Timestamp (clock periods)"},
    {"fine_time", "uint8", "Fine time"},
}, function(tvb, tree, f)
    local frame, source, count = dissect_na62_header(tvb, tree, f, f.frame, f.primitives)
    expect(tvb:len() % 4 == 0, "it ends within a word")
    local found, timestamp_high = 0, frame
    for at = NA62_HEADER_BYTES, tvb:len() - 4, 4 do
        if tvb(at + 3, 1):uint() == 0 then
            timestamp_high = tvb(at, 3):le_uint()
        else
            local primitive = tree:add_le(f.id, tvb(at + 2, 2))
            add_all(primitive, tvb(at + 2, 2), f.calibration, f.unjudged, f.frame_unjudged)
            primitive:add(f.timestamp, tvb(at + 1, 1), 256 * timestamp_high + tvb(at + 1, 1):uint())
            primitive:add(f.fine_time, tvb(at, 1))
            found = found + 1
        end
    end
    expect(found == count, "its header states a wrong count of primitives")
    return string.format("%s frame %d: %d primitives", source_name(source), frame, count)
end)

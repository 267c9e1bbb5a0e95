formats_sources = files(
  'accepted/reader.c', 'accepted/store.c',
  'csv/channel_names.c', 'csv/csv.c', 'csv/csv_cell.c', 'csv/geometry_csv.c', 'csv/primitives_csv.c',
  'csv/rings_csv.c', 'csv/truth_csv.c',
  'csv/straw_map_csv.c',
  'decays/decay_file.c', 'decays/decays_csv.c', 'decays/hepmc3.c',
  'events/event_file.c', 'events/hits_csv.c', 'events/m2egp.c', 'events/m2egp_file.c',
  'mep/event.c', 'mep/l0tp_csv.c', 'mep/l0tp_record.c', 'mep/mep.c', 'mep/sources.c', 'mep/srb.c',
  'mep/tel62.c', 'mep/unpack.c',
  'raw/front_end.c', 'raw/plugin_host.c', 'raw/tel62_stream.c', 'raw/trb3.c',
  'wire/fragments.c', 'wire/lan.c', 'wire/reassembly.c',
  'wire/board.c', 'wire/board_map.c', 'wire/card_registers.c', 'wire/card_slot.c', 'wire/mtp.c', 'wire/udp.c',
)

formats_needs = [common_dep, dependency('zlib')]
formats_dep = declare_dependency(
  link_with: static_library('formats', formats_sources, dependencies: formats_needs),
  dependencies: formats_needs,
)

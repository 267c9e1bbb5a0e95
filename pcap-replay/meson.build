capture_sources = files(
  'capture/file.c', 'capture/hld_file.c', 'capture/layers.c', 'capture/links.c', 'capture/notes.c',
  'capture/pcap_file.c', 'capture/pcapng_file.c', 'capture/reader.c', 'capture/reception.c',
  'capture/series.c', 'capture/timeline.c', 'capture/writer.c',
)

capture_needs = [formats_dep, dependency('libpcap')]
capture_dep = declare_dependency(
  link_with: static_library('capture', capture_sources, dependencies: capture_needs),
  dependencies: capture_needs,
)
if python_only
  subdir_done()
endif

pcap_replay_sources = files(
  'feed.c', 'ledger.c', 'listener.c', 'numbering.c', 'replay.c', 'restamp.c', 'result.c', 'rewrite.c', 'sender.c',
  'summary.c', 'sweep.c', 'tape.c', 'verdict.c',
)

pcap_replay_needs = [capture_dep, dpdk_rx_dep, rt_config_dep]
pcap_replay_dep = declare_dependency(
  link_with: static_library('pcap-replay', pcap_replay_sources, dependencies: pcap_replay_needs),
  dependencies: pcap_replay_needs,
)

install_data('dissector/warptrig.lua', install_dir: get_option('libdir') / 'wireshark/plugins')

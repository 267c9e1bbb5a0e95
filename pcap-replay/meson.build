pcap_replay_sources = files(
  'feed.c', 'ledger.c', 'listener.c', 'numbering.c', 'replay.c', 'restamp.c', 'result.c', 'rewrite.c', 'sender.c',
  'summary.c', 'sweep.c', 'tape.c', 'verdict.c',
  'capture/file.c', 'capture/hld_file.c', 'capture/layers.c', 'capture/links.c', 'capture/notes.c',
  'capture/pcap_file.c', 'capture/pcapng_file.c', 'capture/reader.c', 'capture/reception.c',
  'capture/series.c', 'capture/timeline.c', 'capture/writer.c',
)

pcap_replay_needs = [formats_dep, dpdk_rx_dep, rt_config_dep, dependency('libpcap')]
pcap_replay_dep = declare_dependency(
  link_with: static_library('pcap-replay', pcap_replay_sources, dependencies: pcap_replay_needs),
  dependencies: pcap_replay_needs,
)

install_data('dissector/warptrig.lua', install_dir: get_option('libdir') / 'wireshark/plugins')

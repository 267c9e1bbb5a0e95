dpdk = dependency('libdpdk', version: '>=21.11', include_type: 'system')
if get_option('static_dpdk')
  # `pkg-config --static` does not link as installed, and would bring every driver.
  archives = []
  foreach name : ['net_memif', 'net_af_packet', 'bus_vdev', 'mempool_ring', 'ethdev', 'net', 'meter', 'mbuf',
                  'hash', 'rcu', 'mempool', 'ring', 'eal', 'telemetry', 'kvargs']
    archives += '-l:librte_@0@.a'.format(name)
  endforeach
  dpdk = [
    dpdk.partial_dependency(compile_args: true, includes: true),
    declare_dependency(link_args: ['-Wl,--whole-archive,@0@,--no-whole-archive'.format(','.join(archives))]),
    dependency('numa'),
    dependency('libbsd'),
  ]
else
  dpdk = [dpdk, cc.find_library('rte_bus_vdev')]
endif

dpdk_rx_sources = files(
  'card.c', 'card_bus.c', 'eal.c', 'eal_flags.c', 'front.c', 'idle_responder.c', 'interface.c',
  'memif_guard.c', 'meter.c', 'port.c', 'port_lan.c', 'port_memif.c', 'port_name.c', 'port_nic.c',
  'port_packets.c', 'port_socket.c',
)
# DPDK's flags and headers stay inside this library.
dpdk_rx_dep = declare_dependency(
  link_with: static_library('dpdk-rx', dpdk_rx_sources, dependencies: [common_dep, dpdk]),
  dependencies: [formats_dep, rt_config_dep],
)

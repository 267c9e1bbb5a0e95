tests += {
  'card_driver': files('test_card_driver.c'),
  'eal_flags': files('test_eal_flags.c'),
}
exclusive_tests += {
  'lan': files('test_lan.c'),
}

if not get_option('static_dpdk') # which has no null device
  wrapped = []
  foreach name : ['eth_dev_get_port_by_name', 'eth_dev_info_get', 'eth_dev_set_mtu', 'eth_dev_start',
                  'eth_stats_get', 'dev_probe', 'flow_create', 'flow_isolate']
    wrapped += '-Wl,--wrap=rte_' + name
  endforeach
  tests += {'nic': files('test_nic.c', 'mock_nic.c')}
  further_needs += {'nic': dpdk + [declare_dependency(link_args: wrapped)]}
endif

tests += {
  'builder': files('l0/test_builder.c'),
  'menu': files('l0/test_menu.c'),
  'trigger_capture': files('l0/test_offline.c'),
  'packet_faults': files('l0/test_packet_faults.c'),
  'reframer': files('l0/test_reframer.c'),
  'spill_faults': files('l0/test_spill_faults.c'),
  'stream_faults': files('l0/test_stream_faults.c'),
  'level1': files('l1/test_level1.c'),
  'levels': files('l1/test_levels.c', 'l1/rig.c'),
  'mep_builder': files('l1/test_mep_builder.c'),
  'stored': files('l1/test_stored.c'),
  'sampling': files('monitor/test_sampling.c'),
}
exclusive_tests += {
  'chain': files('l0/test_chain.c'),
  'live_gpu': files('l0/test_live_gpu.c'),
  'record': files('l0/test_record.c'),
  'reload': files('l0/test_reload.c'),
  'level1_live': files('l1/test_level1_live.c'),
  'loop': files('l1/test_loop.c'),
  'monitor': files('monitor/test_monitor.c', 'monitor/watching.c'),
  'page': files('monitor/test_page.c', 'monitor/browser.c', 'monitor/watching.c'),
}

tests += {
  'dissector': files('test_dissector.c'),
  'ledger': files('test_ledger.c'),
  'capture_files': files('test_files.c'),
  'capture_reader': files('test_reader.c'),
  'same_rings': files('test_same_rings.c'),
}
exclusive_tests += {
  'clock_steps': files('test_clock_steps.c'),
  'replay': files('test_replay.c', 'mock.c'),
  'veth': files('test_veth.c'),
}

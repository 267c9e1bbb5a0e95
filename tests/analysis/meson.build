tests += {
  'calibrate': files('test_calibrate.c'),
  'efficiency': files('test_efficiency.c'),
  'inspect': files('test_inspect.c'),
  'rings': files('test_rings.c'),
}

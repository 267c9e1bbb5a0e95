tests += {
  'calibrate': files('test_calibrate.c'),
  'efficiency': files('test_efficiency.c'),
  'inspect': files('test_inspect.c'),
  'joins': files('test_joins.c'),
  'rings': files('test_rings.c'),
}

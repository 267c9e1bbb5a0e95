tests += {
  'csv': files('test_csv.c'),
  'na62_files': files('test_na62_files.c'),
  'payloads': files('test_payloads.c'),
  'wire': files('test_wire.c'),
}

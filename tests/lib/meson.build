tests += {
  'installed': files('test_installed.c', 'installed.c'),
  'library': files('test_library.c'),
}
exclusive_tests += {
  'plugins': files('test_plugins.c', 'installed.c'),
  'second_detector': files('test_second_detector.c'),
}
if get_option('b_sanitize') == 'none'
  tests += {'no_memory': files('test_no_memory.c')}
endif

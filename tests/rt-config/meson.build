tests += {
  'rt_check': files('test_check.c', 'hosts.c'),
  'rt_plan': files('test_plan.c', 'hosts.c'),
  'rt_tune': files('test_tune.c', 'hosts.c'),
}
exclusive_tests += {
  'rt_jitter': files('test_jitter.c', 'hosts.c'),
  'rt_thread': files('test_thread.c'),
}

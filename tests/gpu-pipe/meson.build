tests += {
  'classic': files('test_classic.c'),
  'crowd': files('test_crowd.c'),
  'finders': files('test_finders.c'),
  'l2': files('test_l2.c'),
  'multi': files('test_multi.c'),
  'straws': files('test_straws.c'),
  'tracker': files('test_tracker.c', 'straw_events.c'),
  'tracks_cuda': files('test_tracks_cuda.c', 'straw_events.c'),
}
exclusive_tests += {'tags_gpu': files('test_tags_gpu.c')}
if nvcc.found()
  tests += {'inverses': [files('test_inverses.c'), compile_cuda.process('inverses.cu')]}
endif

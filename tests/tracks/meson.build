tests += {'straws': files('test_straws.c')}
foreach name : ['tracker', 'tracks_cuda']
  tests += {name: files('test_' + name + '.c', 'straw_events.c')}
endforeach
if nvcc.found()
  tests += {'inverses': [files('test_inverses.c'), compile_cuda.process('inverses.cu')]}
endif

cli_sources = files(
  'align.c', 'bench.c', 'calibrate.c', 'changes.c', 'command.c', 'control.c', 'control_socket.c', 'ctl.c',
  'demo.c', 'efficiency.c', 'gen.c', 'hits.c', 'inspect.c', 'join.c', 'ready.c', 'replay.c', 'reread.c',
  'rings.c', 'rt_apply.c', 'rt_check.c', 'rt_jitter.c', 'rt_target.c', 'run.c', 'sim_boards.c', 'sim_l0tp.c',
  'sim_meps.c', 'sim_nic.c', 'stored_settings.c', 'trigger.c',
)

cli_needs = [bench_dep, dependency('libsystemd')]
cli_dep = declare_dependency(
  link_with: static_library('cli', cli_sources, dependencies: cli_needs,
                            c_args: '-DHAVE_CUDA=@0@'.format(nvcc.found().to_int())),
  dependencies: cli_needs,
)

cli_sources = files(
  'align.c', 'bench.c', 'calibrate.c', 'command.c', 'demo.c', 'efficiency.c', 'gen.c', 'hits.c', 'inspect.c',
  'ready.c', 'reload.c', 'replay.c', 'rings.c', 'rt_apply.c', 'rt_check.c', 'rt_jitter.c', 'rt_target.c',
  'run.c', 'sim_boards.c', 'sim_l0tp.c', 'sim_meps.c', 'sim_nic.c', 'stored_settings.c', 'trigger.c',
)

cli_needs = [bench_dep]
cli_dep = declare_dependency(
  link_with: static_library('cli', cli_sources, dependencies: cli_needs,
                            c_args: '-DHAVE_CUDA=@0@'.format(nvcc.found().to_int())),
  dependencies: cli_needs,
)

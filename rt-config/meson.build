rt_config_sources = files(
  'cores.c', 'jitter.c', 'knob.c', 'memory.c', 'pci.c', 'plan.c', 'sysroot.c', 'thread.c',
  'threads_report.c', 'topology.c',
  'audit/audit.c', 'audit/check.c', 'audit/cores.c', 'audit/devices.c', 'audit/kernel.c', 'audit/limits.c',
  'audit/memory.c', 'audit/noise.c',
  'tune/journal.c', 'tune/tune.c',
)

rt_config_needs = [common_dep, dependency('hwloc', version: '>=2.4', include_type: 'system')]
rt_config_dep = declare_dependency(
  link_with: static_library('rt-config', rt_config_sources, dependencies: rt_config_needs),
  dependencies: rt_config_needs,
)

configure_file(input: 'service/warptrig.service.in', output: 'warptrig.service',
               configuration: {'bindir': get_option('prefix') / get_option('bindir')},
               install_dir: 'lib/systemd/system')
install_data('service/warptrig.conf', install_dir: 'lib/sysusers.d')
install_data('service/60-warptrig.rules', install_dir: 'lib/udev/rules.d')

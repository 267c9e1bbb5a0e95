# Each folder adds its programs: tests += {'name': files('test_name.c')}. Those in `exclusive_tests` poll on
# every core, so they run one at a time.
tests = {}
exclusive_tests = {}
further_needs = {} # by name
subdir('analysis')
subdir('common')
subdir('dpdk-rx')
subdir('formats')
subdir('fpga-sim')
subdir('fuzz')
subdir('gpu-pipe')
subdir('lib')
subdir('pcap-replay')
subdir('reprocess')
subdir('rt-config')
subdir('trigger')

test_needs = [cli_dep, dependency('cmocka')]
support = static_library('support', 'support/support.c', dependencies: test_needs)
test_needs += declare_dependency(link_with: static_library(
  'rigs', 'support/captures.c', 'support/card_rig.c', 'support/clusters.c', 'support/events.c',
  'support/l0_rig.c',
  'support/mtp_spills.c', 'support/network.c', dependencies: test_needs, c_args: '-Wno-unused-parameter'))

sanitizers = get_option('b_sanitize') == 'none' ? [] : ['-fsanitize=' + get_option('b_sanitize')]
test_environment = environment({
  'WARPTRIG_SOURCE': meson.project_source_root(),
  'WARPTRIG_BUILD': meson.project_build_root(),
  'WARPTRIG_PREFIX': get_option('prefix'),
  'WARPTRIG_CC': ' '.join(cc.cmd_array() + sanitizers),
})
test_environment.prepend('PATH', meson.project_build_root())

foreach name, sources : tests + exclusive_tests
  program = executable('test_' + name, sources, link_whole: support,
                       dependencies: test_needs + further_needs.get(name, []),
                       c_args: '-Wno-unused-parameter') # cmocka hands every test a state
  test(name, program, env: test_environment, depends: [warptrig, libwarptrig, man_page, example_settings],
       timeout: 300, is_parallel: name in tests)
endforeach

subdir('python')

# For the bundle, those that need a GPU as one program: each would carry its own kernels and CUDA runtime.
gpu_suites = []
gpu_list = ''
gpu_names = ['card_live', 'classic', 'crowd', 'finders', 'library', 'live_gpu', 'masks', 'never_cut', 'raw', 'reload', 'tags_gpu', 'tracks_cuda']
foreach name : gpu_names + (nvcc.found() ? ['inverses'] : [])
  gpu_suites += static_library('suite-' + name, (tests + exclusive_tests)[name], dependencies: test_needs,
                               c_args: ['-Dmain=main_' + name, '-Wno-missing-prototypes', '-Wno-unused-parameter'],
                               build_by_default: false)
  gpu_list += 'X(@0@)'.format(name)
endforeach
executable('gpu-tests', 'support/gpu_tests.c', link_whole: support, link_with: gpu_suites,
           dependencies: test_needs, c_args: '-DSUITES(X)=' + gpu_list, build_by_default: false)

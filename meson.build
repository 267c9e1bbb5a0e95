project('warptrig', 'c', version: '0.2.0', license: 'BSD-3-Clause', meson_version: '>=0.61',
        default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized', 'optimization=3'])

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', '-DWARPTRIG_VERSION="@0@"'.format(meson.project_version()),
                      '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-fno-math-errno',
                      language: 'c')
if host_machine.cpu_family() == 'x86_64'
  add_project_arguments('-msse4.2', '-mprfchw', language: 'c') # DPDK needs the first; the second is harmless
endif
if get_option('fuzz')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'c')
endif
kernel_flags = get_option('kernel') == '' ? [] : ['-DCUSTOM_KERNEL=<@0@>'.format(get_option('kernel'))]
add_project_arguments(kernel_flags, language: 'c')
root = include_directories('.', 'include')
threads = dependency('threads')
jansson = dependency('jansson')
python_only = get_option('python_only')

# Each may include only those before it: scripts/check-includes.
subdir('common')
subdir('formats')
if not python_only
  subdir('rt-config')
endif
subdir('gpu-pipe')
if not python_only
  subdir('dpdk-rx')
endif
subdir('pcap-replay')
subdir('trigger')
subdir('fpga-sim')
subdir('lib')
if python_only
  subdir('python')
  subdir_done()
endif
subdir('analysis')
subdir('bench')
subdir('cli')

warptrig = executable('warptrig', 'cli/main.c', dependencies: cli_dep, install: true)

subdir('packaging')
if get_option('tests')
  subdir('tests')
endif

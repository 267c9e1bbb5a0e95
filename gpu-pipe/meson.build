nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: get_option('cuda'))

gpu_sources = files(
  'backend/batches.c', 'backend/cpu.c', 'backend/device.c',
  'finders/points/tables.c', 'finders/shapes.c',
  'levels/judge.c', 'levels/levels.c', 'levels/match.c',
  'live/cpu_worker.c', 'live/pipe.c',
  'raw/raw_builder.c',
  'tracks/tables.c',
)
cuda_sources = files(
  'backend/crowd_cuda.cu', 'backend/device_cuda.cu', 'backend/finder_cuda.cu', 'backend/pomh_cuda.cu',
  'backend/tracker_cuda.cu', 'live/live_cuda.cu', 'raw/raw_builder_cuda.cu',
)

gpu_libraries = []
if get_option('kernel') != ''
  gpu_libraries += static_library('kernel', get_option('kernel'), include_directories: root,
                                  c_args: '-ffp-contract=off')
endif

# cpu_builds() chooses among these at run time.
cpu_builds = {'portable': []}
if host_machine.cpu_family() == 'x86_64'
  cpu_builds += {'avx2': ['-mavx2', '-mfma'], 'avx512': ['-mavx512dq', '-mavx512vl', '-mavx512bw', '-mfma']}
endif
# Clang 14 crashes while tracking the variables of the AVX-512 build for the debugger.
cpu_flags = ['-ffp-contract=off'] + cc.get_supported_arguments('-gline-tables-only')
foreach name, flags : cpu_builds
  gpu_libraries += static_library(
    'cpu-' + name, 'backend/cpu_find.c', 'backend/cpu_track.c', dependencies: common_dep,
    c_args: cpu_flags + flags + ['-DCPU_FIND=cpu_find_' + name, '-DCPU_TRACK=cpu_track_' + name])
endforeach

gpu_needs = [formats_dep]
if nvcc.found()
  # Meson's own CUDA support does not rebuild a .cu file when a header changes; a depfile does.
  compile_cuda = generator(
    nvcc,
    output: '@BASENAME@.o',
    depfile: '@BASENAME@.d',
    arguments: [
      '-c', '@INPUT@', '-o', '@OUTPUT@', '-MD', '-MF', '@DEPFILE@', '-I', meson.project_source_root(),
      '-std=c++17', '-O3', '-lineinfo', '-DHAVE_CUDA=1', '--threads=0', '-Xfatbin=-compress-all',
      '--fmad=false', # fused only where the source says so, as on the CPU
      '-gencode=arch=compute_80,code=[@0@]'.format(','.join(get_option('gpu_code'))),
      '-Xcompiler=-fPIC,-fno-exceptions,-fno-threadsafe-statics,-Wall,-Wextra',
      '-I', meson.project_source_root() / 'include',
    ] + kernel_flags + (get_option('werror') ? ['-Werror=all-warnings'] : []),
  )
  gpu_sources += compile_cuda.process(cuda_sources)
  # The nvcc on the PATH may be a wrapper or a link, so it is asked where its libraries are.
  cuda_library_dirs = []
  foreach word : run_command(nvcc, '--dryrun', '-c', 'any.cu', check: true).stderr().replace('"', ' ').split()
    if word.startswith('-L')
      cuda_library_dirs += word.substring(2)
    endif
  endforeach
  gpu_needs += [
    cc.find_library('cudart_static', dirs: cuda_library_dirs),
    cc.find_library('dl'),
    cc.find_library('rt'),
    cc.find_library('stdc++'),
  ]
endif

gpu_pipe_dep = declare_dependency(
  link_with: static_library('gpu-pipe', gpu_sources, link_with: gpu_libraries, dependencies: gpu_needs,
                            c_args: '-DHAVE_CUDA=@0@'.format(nvcc.found().to_int())),
  dependencies: gpu_needs,
)

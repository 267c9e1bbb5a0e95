# The command line links the archive, so that it needs no library of ours beside it.
library_archive = static_library('library', 'batch.c', 'config.c', 'finder.c', 'stream.c',
                                 dependencies: [gpu_pipe_dep, model_settings_dep])
library_dep = declare_dependency(link_with: library_archive, dependencies: [gpu_pipe_dep, model_settings_dep])

libwarptrig = shared_library(
  'warptrig',
  objects: library_archive.extract_all_objects(recursive: false),
  dependencies: [gpu_pipe_dep, model_settings_dep],
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
  link_depends: 'exports.map',
  soversion: 1,
  install: true,
)
install_headers('../include/warptrig.h', '../include/warptrig_plugin.h')

# Named as a flag, since a target would bring its private dependencies into the file.
import('pkgconfig').generate(name: 'warptrig', description: 'Cherenkov ring finding on a GPU or the CPU',
                             libraries: ['-L${libdir}', '-lwarptrig'])

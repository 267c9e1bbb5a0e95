# The command line links the archive, so that it needs no library of ours beside it.
library_needs = [events_dep, model_settings_dep]
library_archive = static_library('library', 'batch.c', 'chunk.c', 'config.c', 'finder.c', 'flat_event.c',
                                 'open.c', 'positions.c', 'reader.c', 'rows.c', 'stream.c',
                                 dependencies: library_needs)
library_dep = declare_dependency(link_with: library_archive, dependencies: library_needs)

shared_parts = {
  'objects': library_archive.extract_all_objects(recursive: false),
  'dependencies': library_needs,
  'link_args': '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
  'link_depends': files('exports.map'),
}
if python_only
  subdir_done()
endif

# In the bundle it lies in python/warptrig/, and the libraries that it needs in lib/.
libwarptrig = shared_library('warptrig', kwargs: shared_parts, soversion: 1, install: true,
                             build_rpath: get_option('static_dpdk') ? '$ORIGIN/../../lib' : '')
install_headers('../include/warptrig.h', '../include/warptrig_plugin.h')

# Named as a flag, since a target would bring its private dependencies into the file.
import('pkgconfig').generate(name: 'warptrig', description: 'Cherenkov ring finding on a GPU or the CPU',
                             libraries: ['-L${libdir}', '-lwarptrig'])

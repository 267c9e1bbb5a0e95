common_sources = files(
  'base/error.c', 'base/histogram.c', 'base/interrupt.c', 'base/json.c', 'base/lines.c', 'base/output.c',
  'base/progress.c', 'base/queue.c', 'base/shared_memory.c', 'base/text.c', 'base/value.c',
  'event/batch.c', 'event/batch_threads.c',
  'frame_ring/frame_ring.c',
  'geometry/board_t0.c', 'geometry/channel_health.c', 'geometry/geometry.c', 'geometry/nearest_tube.c',
  'input/compressed.c', 'input/decoder.c', 'input/input.c', 'input/paths.c', 'input/wide_text.c',
  'physics/menu.c', 'physics/menu_line.c', 'physics/menu_settings.c', 'physics/physics_settings.c',
  'settings/farm_settings.c', 'settings/finder_settings.c', 'settings/input_settings.c', 'settings/l0tp_settings.c',
  'settings/monitor_settings.c', 'settings/plugin.c', 'settings/settings.c', 'settings/settings_file.c',
  'settings/straw_settings.c',
  'straws/straws.c',
)

# In the bundle it is static: the shared library would bring libxml2 and 30 MB of ICU, which we never call.
libarchive = dependency('libarchive', static: get_option('static_dpdk'))
if get_option('static_dpdk')
  # Debian's static libbz2 cannot go into libwarptrig.so, so the shared one comes first.
  libarchive = [declare_dependency(link_args: '-Wl,--push-state,--no-as-needed,-lbz2,--pop-state'), libarchive]
endif
common_needs = [declare_dependency(include_directories: root), cc.find_library('m'), cc.find_library('dl'),
                dependency('inih'), dependency('zlib'), jansson, libarchive, threads]
common_dep = declare_dependency(
  link_with: static_library('common', common_sources, dependencies: common_needs),
  dependencies: common_needs,
)

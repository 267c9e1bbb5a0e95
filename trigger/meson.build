# What it takes to build the events of a file. libwarptrig links it, so it uses no port and starts no poll loop.
event_sources = files(
  'unusable.c',
  'books/books.c', 'books/show.c', 'books/table.c',
  'files/adoption.c', 'files/capture_events.c', 'files/capture_frames.c', 'files/mep_file.c',
  'files/raw_events.c', 'files/source.c',
  'l0/events/assembler.c', 'l0/events/builder.c', 'l0/events/frame.c', 'l0/events/frame_window.c',
  'l0/events/history.c', 'l0/events/intake.c', 'l0/events/soundness.c',
  'l0/raw/framer.c', 'l0/raw/framer_frames.c', 'l0/raw/raw_path.c', 'l0/raw/slicer.c',
  'l1/events/builder.c', 'l1/events/census.c', 'l1/events/window.c',
)

events_needs = [gpu_pipe_dep, capture_dep]
events_dep = declare_dependency(
  link_with: static_library('events', event_sources, dependencies: events_needs),
  dependencies: events_needs,
)
if python_only
  trigger_dep = disabler()
  subdir_done()
endif

trigger_sources = files(
  'needs.c', 'summary.c', 'trigger.c',
  'l0/answerer.c', 'l0/beam_clock.c', 'l0/datapath.c', 'l0/displays.c', 'l0/helpers.c', 'l0/level0.c',
  'l0/logs.c', 'l0/offline.c', 'l0/primitives.c', 'l0/receiver.c', 'l0/recording.c', 'l0/recording_files.c',
  'l0/stream.c', 'l0/transmitter.c', 'l0/watch.c',
  'l1/burst_files.c', 'l1/candidates_csv.c', 'l1/collector.c', 'l1/displays.c', 'l1/farm.c', 'l1/geometry_fit.c',
  'l1/level1.c', 'l1/offline.c', 'l1/receiver.c', 'l1/shares.c', 'l1/worker.c',
  'links/links.c',
  'monitor/alarms.c', 'monitor/detector.c', 'monitor/metrics.c', 'monitor/monitor.c', 'monitor/page.c',
  'monitor/reading.c', 'monitor/sampler.c', 'monitor/server.c', 'monitor/status_line.c', 'monitor/timing.c',
  'monitor/trend.c', 'monitor/view_json.c', 'monitor/view_metrics.c',
  'runs/burst_csv.c', 'runs/pattern.c', 'runs/runs.c',
)

# Each file of the page becomes a list of bytes, which page.c includes.
foreach name : ['detector.js', 'draw.js', 'index.html', 'page.js', 'style.css', 'words.js']
  trigger_sources += custom_target(name, input: 'monitor/page' / name, output: name + '.h', capture: true,
                               command: ['sh', '-c', 'od -An -v -tu1 "$0" | sed "s/[0-9][0-9]*/&,/g"', '@INPUT@'])
endforeach

trigger_needs = [events_dep, pcap_replay_dep, dependency('libmicrohttpd', version: '>=0.9.73')]
trigger_dep = declare_dependency(
  link_with: static_library('trigger', trigger_sources, dependencies: trigger_needs),
  dependencies: trigger_needs,
)

bench_sources = files(
  'bench_finders.c', 'crowded_detector.c', 'bench_latency.c', 'bench_levels.c', 'bench_monitor.c', 'bench_rates.c',
  'bench_raw.c', 'bench_tracks.c', 'http_client.c', 'stopwatch.c', 'track_sample.c', 'trial.c',
  'chain/account.c', 'chain/chain.c', 'chain/children.c', 'chain/pace.c', 'chain/stages.c',
)

bench_needs = [analysis_dep]
bench_dep = declare_dependency(
  link_with: static_library('bench', bench_sources, dependencies: bench_needs),
  dependencies: bench_needs,
)

executable('library-stream', 'library_stream.c', dependencies: library_dep)

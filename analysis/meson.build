analysis_sources = files(
  'calibration/channels.c', 'calibration/coincidence.c', 'calibration/fine_times.c',
  'hits/decoding.c', 'hits/listing.c',
  'calibration/report.c', 'calibration/rings.c',
  'calibration/finder.c', 'calibration/times.c',
  'efficiency/figures.c', 'efficiency/l0_stage.c', 'efficiency/l2_stage.c',
  'efficiency/results_json.c', 'efficiency/results_page.c', 'efficiency/results_text.c',
  'efficiency/signal.c', 'efficiency/stretches.c', 'efficiency/study.c',
  'reports/chart.c', 'reports/report.c', 'reports/report_charts.c', 'reports/sheet.c',
  'rings/grader.c', 'rings/pipeline.c', 'rings/plot.c', 'rings/score.c',
  'survey/capture_summary_json.c', 'survey/capture_summary_text.c', 'survey/capture_survey.c',
  'survey/mep_events.c', 'survey/mep_file.c', 'survey/mtp_answers.c', 'survey/tally.c', 'survey/udp_flows.c',
)

analysis_needs = [fpga_sim_dep, library_dep]
analysis_dep = declare_dependency(
  link_with: static_library('analysis', analysis_sources, dependencies: analysis_needs),
  dependencies: analysis_needs,
)

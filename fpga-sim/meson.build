fpga_sim_sources = files(
  'boards/boards.c', 'boards/flaws.c', 'boards/links.c', 'boards/sides.c', 'boards/spill.c',
  'boards/tdcs.c', 'boards/unmet.c',
  'card/control.c', 'card/datagrams.c',
  'card/egress.c', 'card/nic.c', 'card/pipeline.c', 'card/report.c', 'card/serve.c',
  'card/sizing.c', 'card/wire.c',
  'kaons/detectors.c', 'kaons/file_channel.c', 'kaons/in_flight.c', 'kaons/kaons.c', 'kaons/products.c',
  'l0tp/l0tp.c', 'l0tp/mtp_feed.c', 'l0tp/summary.c',
  'readout/packer.c', 'readout/readout.c',
  'rich/beam.c', 'rich/rich.c',
  'straws/response.c',
  'traffic/answers.c', 'traffic/emitter.c', 'traffic/outlet.c', 'traffic/traffic.c', 'traffic/triggers.c',
)

# The library reads the same settings file, and links nothing else of the models.
model_settings_dep = declare_dependency(
  link_with: static_library('model-settings', 'settings/models.c', dependencies: common_dep))

fpga_sim_needs = [model_settings_dep, trigger_dep]
fpga_sim_dep = declare_dependency(
  link_with: static_library('fpga-sim', fpga_sim_sources, dependencies: fpga_sim_needs),
  dependencies: fpga_sim_needs,
)

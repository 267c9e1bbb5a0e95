tests += {
  'boards': files('test_boards.c'),
  'card_model': files('test_card_model.c'),
  'file_channel': files('test_file_channel.c'),
  'in_flight': files('test_in_flight.c'),
  'kaons': files('test_kaons.c'),
  'l0tp': files('test_l0tp.c'),
  'readout': files('test_readout.c'),
}
exclusive_tests += {
  'card_live': files('test_card_live.c'),
  'live_models': files('test_live_models.c'),
}

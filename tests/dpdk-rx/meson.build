tests += {
  'card_driver': files('test_card_driver.c'),
}

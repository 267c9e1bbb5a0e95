tests += {'reprocess': files('test_reprocess.c')}

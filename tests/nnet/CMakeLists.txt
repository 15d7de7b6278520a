senone_test(nnet . senone_nnet)

find_package(tomlplusplus REQUIRED)

senone_library(nnet . senone_cudamatrix)
target_sources(senone_nnet PRIVATE components/attention-cpu.cc components/time-delay.cc)
file(GLOB layer_sources CONFIGURE_DEPENDS layers/*.cc)
target_sources(senone_nnet PRIVATE ${layer_sources})
senone_kernels(senone_nnet
  padding.cc
  components/activation.cc components/batch-norm.cc components/dropout.cc components/softmax.cc
  components/pooling.cc components/normalized-pooling.cc components/scaled-sum.cc components/splice.cc components/columns.cc
  components/broadcast.cc components/cosine.cc components/lstm.cc
  components/column-map.cc components/frame-splice.cc components/per-column.cc components/patch-pooling.cc
  components/patch-convolution.cc components/attention.cc components/rotary.cc components/layer-norm.cc
  components/group-norm.cc components/smooth-activation.cc components/gated-linear.cc
  components/grouped-convolution.cc components/depthwise-convolution.cc components/plain-lstm.cc components/step-table.cc
  losses/cross-entropy.cc losses/ctc.cc losses/frame-objective.cc losses/loss.cc
  optimizers/kaldi-sgd.cc optimizers/optimizer.cc optimizers/semi-orthogonal.cc
  optimizers/gradient-accumulator.cc optimizers/gradient-exchange.cc optimizers/weight-average.cc
  optimizers/fisher-factor.cc optimizers/natural-gradient.cc)
target_link_libraries(senone_nnet PRIVATE tomlplusplus::tomlplusplus)

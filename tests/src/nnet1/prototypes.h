#pragma once

#include <fmt/core.h>

#include <string>
#include <vector>

#include "tests/support/temp-dir.h"

namespace senone {

/// A prototype's line.
inline std::string Line(const std::string& marker, int in, int out, const std::string& tags = "") {
  return fmt::format("<{}> <InputDim> {} <OutputDim> {} {}\n", marker, in, out, tags);
}

inline std::string Affine(int in, int out, const std::string& tags = "") {
  return Line("AffineTransform", in, out, "<BiasMean> 0.1 <BiasRange> 1.0 <ParamStddev> 0.400000 " + tags);
}

inline constexpr int kPrototypeInputDim = 24;

/// The paths of prototypes that between them have every component and tag, at odd widths and at multiples of 8.
inline std::vector<std::string> WriteEveryPrototype(const TempDir& dir) {
  const auto write = [&](const std::string& name, const std::string& lines) {
    return dir.Write(name + ".proto", "<NnetProto>\n" + lines + "\n</NnetProto>\n").string();
  };
  const auto parallel = [](int in, int out, const std::string& first, const std::string& second) {
    return Line("ParallelComponent", in, out, fmt::format("<NestedNnetProto> {} {} </NestedNnetProto>", first, second));
  };
  const auto convolution = [](int in, int out, int size, int step, int stride) {
    return Line("ConvolutionalComponent", in, out,
                fmt::format("<PatchDim> {} <PatchStep> {} <PatchStride> {} <BiasMean> 0 <ParamStddev> 0.3 <MaxNorm> 30",
                            size, step, stride));
  };
  const auto pooling = [](const std::string& kind, int in, int out, int size, int step, int stride) {
    return Line(kind + "PoolingComponent", in, out,
                fmt::format("<PoolSize> {} <PoolStep> {} <PoolStride> {}", size, step, stride));
  };
  const std::string left = write("left", Affine(9, 5) + Line("Softmax", 5, 5));
  const std::string right = write("right", Affine(15, 7) + Line("BlockSoftmax", 7, 7, "<BlockDims> 3:4"));
  const std::string inner = write("inner", parallel(24, 12, left, right) + Affine(12, 4));
  return {
      write("dnn", Affine(24, 16, "<MaxNorm> 2 <LearnRateCoef> 0.5 <BiasLearnRateCoef> 0.1") + Line("Sigmoid", 16, 16) +
                       Line("LinearTransform", 16, 7, "<ParamStddev> 0.5 <LearnRateCoef> 0.1") + Line("Tanh", 7, 7) +
                       Line("Dropout", 7, 7, "<DropoutRate> 0.2") + Affine(7, 5) + Line("Softmax", 5, 5)),
      write("relu", Line("ParametricRelu", 24, 24, "<Alpha> 0.8 <Beta> -0.3 <AlphaLearnRateCoef> 1") + Affine(24, 9) +
                        Line("ParametricRelu", 9, 9) + Affine(9, 7) +
                        Line("ParametricRelu", 7, 7, "<Beta> 0.25 <BetaLearnRateCoef> 0.5")),
      write("front", Line("Splice", 24, 120, "<BuildVector> -9 -1:1 4 </BuildVector>") +
                         Line("Copy", 120, 45, "<BuildVector> 1:3:120 7 7 120 2:3 </BuildVector>") +
                         Line("AddShift", 45, 45, "<InitParam> 0.5 <LearnRateCoef> 0") +
                         Line("Rescale", 45, 45, "<InitParam> 0.7 <LearnRateCoef> 0") + Affine(45, 3) +
                         Line("Splice", 3, 6, "<ReadVector> [ 2 -2 ]") +
                         Line("Copy", 6, 8, "<ReadVector> [ 6 5 4 3 2 1 1 1 ]")),
      write("norms", Line("Rescale", 24, 24, "<InitParam> 2") + Line("AddShift", 24, 24, "<InitParam> -0.2") +
                         Line("HiddenSoftmax", 24, 24) + Line("LengthNormComponent", 24, 24) + Affine(24, 9) +
                         Line("BlockSoftmax", 9, 9, "<BlockDims> 2,7")),
      write("cnn", convolution(24, 48, 3, 1, 8) + pooling("Max", 48, 16, 3, 3, 8) + Line("Sigmoid", 16, 16) +
                       convolution(16, 15, 4, 2, 8)),
      write("overlap",
            convolution(24, 21, 6, 1, 12) + pooling("Max", 21, 9, 3, 2, 3) + pooling("Average", 9, 6, 2, 1, 3)),
      write("gaps", pooling("Average", 24, 9, 2, 3, 3) + pooling("Max", 9, 3, 1, 4, 1)),
      write("lstm", Line("LstmProjected", 24, 5, "<CellDim> 7 <ParamRange> 0.4 <CellClip> 0.6 <DiffClip> 0") +
                        Line("Tanh", 5, 5)),
      write("blstm", Line("BlstmProjected", 24, 16, "<CellDim> 8 <ParamRange> 0.3 <GradClip> 5 <DiffClip> 0")),
      write("rbm", Line("Rbm", 24, 9, "<VisibleType> gauss <HiddenType> bern <ParamStddev> 0.3 <HiddenBiasRange> 1") +
                       Line("Rbm", 9, 4,
                            "<VisibleType> Bernoulli <HiddenType> Gaussian <VisibleBiasMean> 1 <VisibleBiasRange> 2 "
                            "<HiddenBiasMean> -1")),
      write("parallel", Affine(24, 33) + parallel(33, 9, inner, left)),
  };
}

}  // namespace senone

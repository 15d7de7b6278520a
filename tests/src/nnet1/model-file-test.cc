#include "src/nnet1/model-file.h"

#include <sstream>

#include "src/io/read-bytes.h"
#include "src/nnet1/prototype.h"
#include "tests/src/nnet1/prototypes.h"
#include "tests/support/throws-error.h"

namespace senone {
namespace {

Nnet1Model FromBytes(const std::string& bytes) {
  std::istringstream in(bytes);
  return ReadNnet1(in);
}

class Nnet1FileTest : public testing::Test {
 protected:
  std::string BytesOf(const Nnet1Model& model, bool binary) const {
    WriteNnet1(model, path_, binary);
    return ReadFile(path_);
  }

  TempDir dir_;
  std::string path_ = dir_.Path() / "model";
};

TEST_F(Nnet1FileTest, TextAndBinaryKeepEveryBit) {
  for (const std::string& prototype : WriteEveryPrototype(dir_)) {
    const std::string binary = BytesOf(InitializeNnet1(prototype, 1), true);
    BytesOf(FromBytes(binary), false);
    EXPECT_EQ(BytesOf(ReadNnet1("cat " + path_ + " |"), true), binary) << prototype;
  }
}

TEST_F(Nnet1FileTest, EveryTruncationIsRefused) {
  for (const std::string& prototype : WriteEveryPrototype(dir_)) {
    for (const bool binary : {true, false}) {
      const std::string bytes = BytesOf(InitializeNnet1(prototype, 1), binary);
      for (size_t size = 0; size <= bytes.rfind('>'); size += size < 150 || size + 150 > bytes.size() ? 1 : 97)
        EXPECT_THROW(FromBytes(bytes.substr(0, size)), Error) << prototype << " cut to " << size;
    }
  }
}

TEST_F(Nnet1FileTest, ReadsOldNamesAndModelsWithoutMarks) {
  const Nnet1Model model = FromBytes(
      "<splice> 2 1 [ -1 1]\n<dropout> 2 2 <DropoutRetention> 0.75\n<LstmProjectedStreams> 1 2 <CellDim> 1 "
      "<ClipGradient> 5 [ 1 2; 3 4; 5 6; 7 8 ] [ 1; 2; 3; 4 ] [ 1 2 3 4 ] [ 1 ] [ 2 ] [ 3 ] [ 4 ]\n");
  ASSERT_EQ(model.layers.size(), 3);
  EXPECT_EQ(model.layers[0].list, std::vector({-1, 1}));
  EXPECT_EQ(model.layers[1].dropout_rate, 0.25);
  EXPECT_EQ(model.layers[2].gradient_clip, 5);
  EXPECT_TRUE(FromBytes("<Nnet> </Nnet>").layers.empty());
}

TEST_F(Nnet1FileTest, ADamagedModelNamesTheComponentAndBothValues) {
  const auto reading = [](const std::string& text) { return [text] { FromBytes(text); }; };
  EXPECT_THAT(reading("<Tanh> 2 2 <KlHmm> 2 2"), ThrowsError("component 2 <KlHmm>", "no such"));
  EXPECT_THAT(reading("<Tanh> 2 2 <Tanh> 3 3"), ThrowsError("component 2 <Tanh>", "is 3", "is 2"));
  EXPECT_THAT(reading("<Sigmoid> 2 3"), ThrowsError("<Sigmoid>", "is 2", "is 3"));
  EXPECT_THAT(reading("<LinearTransform> 999999 999999 [ 1 2 ]"), ThrowsError("1x2", "999999x999999"));
  EXPECT_THAT(reading("<Copy> 1 9999999 [ 1 ]"), ThrowsError("input dim is 9999999", "1048576"));
  EXPECT_THAT(reading("<AddShift> 2 2 [ 1 nan ]"), ThrowsError("1 of the 2", "not finite"));
  EXPECT_THAT(reading("<AddShift> 2 2 <MaxNorm> 1 [ 1 2 ]"), ThrowsError("<AddShift>", "<MaxNorm>"));
  EXPECT_THAT(reading("<Copy> 2 3 [ 1 4 ]"), ThrowsError("<Copy>", "is 4", "1 to 3"));
  EXPECT_THAT(reading("<Splice> 7 3 [ 0 1 ]"), ThrowsError("<Splice>", "is 7", "is 6"));
  EXPECT_THAT(reading("<BlockSoftmax> 5 5 [ 2 2 ]"), ThrowsError("is 5", "is 4"));
  EXPECT_THAT(reading("<Dropout> 2 2 <DropoutRate> 1"), ThrowsError("<DropoutRate> is 1"));
  EXPECT_THAT(reading("<MaxPoolingComponent> 2 4 <PoolSize> 2 <PoolStep> 0"), ThrowsError("<PoolStep> is 0"));
  EXPECT_THAT(reading("<MaxPoolingComponent> 2 5 <PoolSize> 2 <PoolStep> 2 <PoolStride> 1"), ThrowsError("end at 5"));
  EXPECT_THAT(reading("<Rbm> 1 1 bern poisson"), ThrowsError("poisson"));
  std::string nested;
  for (int depth = 0; depth < 1000; ++depth) nested += "<ParallelComponent> 1 1 <NestedNnetCount> 1 <NestedNnet> 1 ";
  EXPECT_THAT(reading(nested), ThrowsError("more than 16 deep"));
  dir_.Write("model", "<Nnet> <Tanh> 2 2");
  EXPECT_THAT([&] { ReadNnet1(path_); }, ThrowsError(path_, "after 1 components"));
}

TEST_F(Nnet1FileTest, WeightsThatAreNotFiniteLeaveTheEarlierFile) {
  Nnet1Model model = FromBytes("<Rescale> 2 2 [ 1 2 ]");
  const std::string earlier = BytesOf(model, true);
  model.layers[0].arrays[0].values[1] = kInfinity;
  EXPECT_THAT([&] { WriteNnet1(model, path_, true); }, ThrowsError(path_, "component 1 <Rescale>", "not finite"));
  EXPECT_EQ(ReadFile(path_), earlier);
}

TEST_F(Nnet1FileTest, ABadPrototypeNamesItsLine) {
  const auto initializing = [&](const std::string& line) {
    return [this, line] { InitializeNnet1(dir_.Write("proto", Affine(2, 4) + line).string(), 1); };
  };
  EXPECT_THAT(initializing(Affine(4, 2, "<Alpha> 1")), ThrowsError("proto:2", "<Alpha>", "no such tag"));
  EXPECT_THAT(initializing(Affine(4, 2, "<MaxNorm> big")), ThrowsError("proto:2", "<MaxNorm>", "'big'"));
  EXPECT_THAT(initializing(Affine(5, 2)), ThrowsError("proto:2", "is 5", "is 4"));
  EXPECT_THAT(initializing(Line("Copy", 4, 2, "<BuildVector> 1:2000000000")), ThrowsError("longer than"));
  EXPECT_THAT(initializing(Line("Splice", 4, 4, "<BuildVector> 1:0:3")), ThrowsError("1:0:3"));
  const std::string itself = "<NestedNnetProto> " + (dir_.Path() / "proto").string();
  EXPECT_THAT(initializing(Line("ParallelComponent", 4, 4, itself)), ThrowsError("more than 16 deep"));
  EXPECT_THAT(initializing(Line("Copy", 4, 2000000000, "<BuildVector> 1:2000000000")), ThrowsError("output dim is"));
}

TEST_F(Nnet1FileTest, APrototypeIsLimitedAsAWhole) {
  const std::string two_layers = dir_.Write("two", Affine(2, 4) + Affine(4, 2));
  EXPECT_EQ(InitializeNnet1(two_layers, 1, 22).layers.size(), 2);
  EXPECT_THAT([&] { InitializeNnet1(two_layers, 1, 21); }, ThrowsError("two:2", "22 values"));

  // Each file names the one before it twice, so the last stands for 2^16 components.
  std::string path = dir_.Write("0", Line("Tanh", 1, 1));
  for (int dim = 2; dim <= 1 << 15; dim *= 2) {
    const std::string nested = fmt::format("<NestedNnetProto> {0} {0}", path);
    path = dir_.Write(std::to_string(dim), Line("ParallelComponent", dim, dim, nested));
  }
  EXPECT_THAT([&] { InitializeNnet1(path, 1); }, ThrowsError("more than 10000 components"));
}

TEST_F(Nnet1FileTest, APrototypeRunsNoCommand) {
  for (const std::string& line : {Line("ParallelComponent", 1, 1, "<NestedNnet> >" + path_ + "|"),
                                  Line("ParallelComponent", 1, 1, "<NestedNnetProto> >" + path_ + "|"),
                                  Line("LinearTransform", 1, 1, "<ReadMatrix> >" + path_ + "|[0:0]"),
                                  Line("Rbm", 1, 1, "<VisibleBiasCmvnFilename> >" + path_ + "|")}) {
    EXPECT_THAT([&] { InitializeNnet1(dir_.Write("proto", line).string(), 1); }, ThrowsError("cannot run a command"));
    EXPECT_FALSE(std::filesystem::exists(path_));
  }
}

}  // namespace
}  // namespace senone

#include "src/model/model.h"

#include <gmock/gmock.h>

#include "nnet/engine.h"
#include "src/io/read-bytes.h"
#include "src/model/safetensors.h"
#include "tests/nnet/examples.h"
#include "tests/support/temp-dir.h"
#include "tests/support/throws-error.h"

namespace senone {
namespace {

using testing::ElementsAre;
using testing::FloatNear;
using testing::Pointwise;

Model LoadOnCpu(const std::filesystem::path& path, std::optional<Task> task = {}) {
  return Model::Load(path, task, Device::Cpu(), ElementType::kFloat);
}

/// As the first release wrote it.
std::filesystem::path FirstFormatFile() { return SENONE_SOURCE_DIR "/tests/src/model/format-1.safetensors"; }

TEST(ModelTest, AFileOfTheFirstFormatGivesTheWordsThatItGaveThen) {
  Model model = LoadOnCpu(FirstFormatFile(), Task::kAsr);
  std::vector<float> samples(8000);
  for (int i = 0; i < std::ssize(samples); ++i) {
    const int sample = i * i / 97 % 8192 - 4096;
    samples[i] = static_cast<float>(sample) / 32768;
  }
  Values features = model.front_end.Frames(samples).values;
  model.front_end.Normalize(features);
  Batch batch(model.network, nullptr, Device::Cpu());
  FillBatch(model.network, {{features, {}}}, batch);
  Engine engine(model.network, model.parameters, nullptr);
  engine.Load(batch);
  engine.Run();
  const Values scores = ReadOutputs(engine, batch, 1);
  std::vector<int32_t> path;
  for (auto row = scores.begin(); row != scores.end(); row += model.Tokens().Size())
    path.push_back(static_cast<int32_t>(std::max_element(row, row + model.Tokens().Size()) - row));
  path.erase(std::ranges::unique(path).begin(), path.end());
  EXPECT_EQ(model.Tokens().Decode(path), "NN NON N");
}

TEST(ModelTest, AFileOfTheFirstFormatIsSavedAsItWas) {
  const TempDir dir;
  LoadOnCpu(FirstFormatFile()).Save(dir.Path() / "again");
  EXPECT_TRUE(ReadFile(dir.Path() / "again") == ReadFile(FirstFormatFile()));
}

TEST(ModelTest, AWaveformEncoderHasALaterFormatAndCanGainAnOutputLayer) {
  const TempDir dir;
  Model model(WaveformFrontEnd({.sample_rate = 8000, .row_samples = 5, .normalize = false}), FrameEncoding{},
              {"encoder", "layers = [\n  { type = \"tdnn\", dim = 3, width = 2 },\n]\n"}, Device::Cpu(),
              ElementType::kFloat);
  model.parameters.Initialize(1);
  model.Save(dir.Path() / "encoder");
  EXPECT_EQ(Safetensors(dir.Path() / "encoder").metadata().at("senone_format"), "2");

  const Model loaded = LoadOnCpu(dir.Path() / "encoder");
  EXPECT_THAT(*loaded.front_end.waveform, testing::FieldsAre(8000, 5, false));
  EXPECT_EQ(loaded.parameters.Get(0), model.parameters.Get(0));
  EXPECT_EQ(BuildModelNetwork(loaded.RecognizerNetworkFile(), loaded.front_end, 7).output().dim, 7);
  EXPECT_THAT([&] { LoadOnCpu(dir.Path() / "encoder", Task::kAsr); }, ThrowsError("no output layer", "--init"));
}

TEST(FrontEndTest, AWaveformIsNormalisedWholeAndThenCutIntoRows) {
  const FrontEnd front_end = WaveformFrontEnd({.row_samples = 2});
  const std::vector<float> samples{1, 1, 1, 1, 6};  // The mean is 2, and so is the deviation.
  FeatureMatrix frames = front_end.Compute(samples, front_end.FindSpeech(samples));
  front_end.Normalize(frames.values);
  EXPECT_THAT(frames, testing::FieldsAre(2, 2, Pointwise(FloatNear(1e-6F), std::vector(4, -0.5F))));
  EXPECT_THAT(front_end.Frames(std::vector(2, 0.0F)).values, ElementsAre(0, 0));
  EXPECT_EQ(front_end.FramesIn(2), 16000);
  EXPECT_DOUBLE_EQ(front_end.SecondsIn(4000), 0.5);
  EXPECT_THAT([] { WaveformFrontEnd({.row_samples = 0}); }, ThrowsError("samples to a row is 0"));
}

TEST(ModelTest, LoadingForInferenceGivesLargeWeightsRoundedAlone) {
  const TempDir dir;
  Model model(WaveformFrontEnd({.row_samples = 301}), FrameEncoding{},
              {"encoder", "layers = [{ type = \"affine\", dim = 500 }]"}, Device::Cpu(), ElementType::kBf16);
  model.parameters.Initialize(1);
  model.Save(dir.Path() / "encoder");
  EXPECT_EQ(LoadOnCpu(dir.Path() / "encoder").parameters.Get(0), model.parameters.Get(0));

  const Model lean = Model::Load(dir.Path() / "encoder", {}, Device::Cpu(), ElementType::kBf16, WeightUse::kInference);
  const auto rounded = [](const Model& of) {
    const std::vector<Bf16> values = CopyToHost(of.parameters[0].rounded.As<Bf16>());
    return std::vector<float>(values.begin(), values.end());
  };
  EXPECT_EQ(rounded(lean), rounded(model));
  EXPECT_THAT([&] { lean.parameters.Get(0); }, ThrowsError("loaded for inference"));
}

TEST(ModelTest, RefusesMetadataThatIsTooDeepOrOutOfRange) {
  const TempDir dir;
  const auto loading = [&](TensorMetadata changes) {
    changes.insert({{"senone_format", "1"},
                    {"task", "hybrid"},
                    {"class_counts", "[1, 2]"},
                    {"features", R"({"waveform": {"sample_rate": 8000, "row_samples": 1, "normalize": true}})"}});
    WriteSafetensors(dir.Path() / "model", changes, {});
    return [&] { LoadOnCpu(dir.Path() / "model"); };
  };
  EXPECT_THAT(loading({{"features", std::string(200000, '[') + std::string(200000, ']')}}),
              ThrowsError("'features'", "100 deep"));
  EXPECT_THAT(loading({{"features", R"({"stored_dim": 0, "subtract_utterance_mean": true})"}}),
              ThrowsError("'stored_dim' is 0"));
  EXPECT_THAT(loading({{"class_counts", "[1, 1e30]"}}), ThrowsError("'class_counts'", "out of range"));
  EXPECT_THAT(loading({{"class_counts", "[1, 9223372036854775807]"}}), ThrowsError("not counts"));
  std::string nested_key;
  for (int depth = 0; depth < 200000; ++depth) nested_key += "a.";
  EXPECT_THAT(loading({{"network", nested_key + "a = 1"}}), ThrowsError("10000 dots"));
}

TEST(SafetensorsTest, ReadsEachFloatTypeAtAnyAddressAndIgnoresOtherTensors) {
  using std::string_literals::operator""s;
  const std::string header = R"({"a":{"dtype":"U8","shape":[1],"data_offsets":[0,1]},
      "half":{"dtype":"F16","shape":[4],"data_offsets":[1,9]},
      "brain":{"dtype":"BF16","shape":[1,1],"data_offsets":[9,11]},
      "single":{"dtype":"F32","shape":[1],"data_offsets":[11,15]},
      "infinite":{"dtype":"F16","shape":[1],"data_offsets":[15,17]}})";
  const TempDir dir;
  for (size_t size = 400; size < 404; ++size) {
    const std::string data = "\x07\x00\x3c\x00\xc1\x01\x00\xff\x7b\x40\xc0\x00\x00\x00\x3f\x00\x7c"s;
    std::string bytes = static_cast<char>(size - 256) + "\1\0\0\0\0\0\0"s;
    bytes.append(header).append(size - header.size(), ' ').append(data);
    Safetensors file(dir.Write("file", bytes));
    const auto read = [&](const std::string& name, const TensorShape& shape) {
      const std::span<const float> values = file.Read(name, shape);
      return std::vector(values.begin(), values.end());
    };
    EXPECT_THAT(read("half", {4}), ElementsAre(1, -2.5F, 0x1p-24F, 65504));
    EXPECT_THAT(read("brain", {1, 1}), ElementsAre(-3));
    EXPECT_THAT(read("single", {1}), ElementsAre(0.5F));
    EXPECT_THAT([&] { read("a", {1}); }, ThrowsError("'a' is U8"));
    EXPECT_THAT([&] { read("infinite", {1}); }, ThrowsError("not finite"));
  }
}

}  // namespace
}  // namespace senone

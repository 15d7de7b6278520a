#include "src/io/read-bytes.h"
#include "src/model/model.h"
#include "src/model/safetensors.h"
#include "src/reports/run-history.h"
#include "src/reports/run-page.h"
#include "src/tokens/lexicon.h"
#include "src/tokens/subword-model.h"
#include "src/training/checkpoint.h"
#include "tests/fuzz/driver/parsers.h"
#include "tests/fuzz/driver/run-network.h"

namespace senone {
namespace {

constexpr int kBins = 4;
constexpr const char* kAffine = R"(layers = [{ type = "affine" }])";

void ReadWholeFile(std::string_view input) {
  Model model = Model::Load(Put("x.safetensors", input), {}, Device::Cpu(), ElementType::kFloat);
  Describe(model.front_end);
  if (model.task() == Task::kAsr) model.Tokens().Decode(model.Tokens().Encode("GO ON").value_or(std::vector{1}));
  if (!model.front_end.stored_dim) {
    const std::vector<float> samples(500, 0.1F);
    FeatureMatrix features = model.front_end.Compute(samples, model.front_end.FindSpeech(samples));
    model.front_end.Normalize(features.values);
  }
  if (IsSmall(model.network)) RunOnZeros(model.network, model.parameters);
}

struct Trained {
  TrainingState State() {
    TrainingState state{{{"weights", MatrixView(Device::Cpu(), weights.data(), 1, 2)}}, {}};
    state.AddHostValue("step", step);
    return state;
  }

  std::vector<float> weights{1, 2};
  int64_t step = 3;
};

void ReadHistory(std::string_view input) {
  RunRecord run;
  run.epochs = 2;
  run.total_steps = 20;
  RestoreHistory(std::string(input), run);
  RunPage(run);
}

void ReadCheckpoint(std::string_view input) {
  Checkpoint checkpoint(Put("x.safetensors", input));
  Trained trained;
  checkpoint.ReadInto(trained.State());
  ReadHistory(checkpoint.history());
}

/// Takes the header and the tensors as two parts, because mutations would seldom keep the header's length right.
Parser InParts(const Parser& whole) {
  const auto parse = [parse_whole = whole.parse](std::string_view input) {
    const std::vector<std::string> parts = SplitParts(input, 2);
    const uint64_t size = parts[0].size();
    parse_whole(std::string(reinterpret_cast<const char*>(&size), sizeof size) + parts[0] + parts[1]);
  };
  Parser parser{whole.name + "-parts", parse, {}};
  for (const std::string& file : whole.seeds) {
    uint64_t size = 0;
    file.copy(reinterpret_cast<char*>(&size), sizeof size);
    parser.seeds.push_back(JoinParts({file.substr(sizeof size, size), file.substr(sizeof size + size)}));
  }
  return parser;
}

void ReadNetwork(std::string_view input) {
  const Network network = NetworkFile{"network", std::string(input)}.Build(8, 4);
  if (!IsSmall(network)) return;
  Parameters parameters(network, Device::Cpu(), ElementType::kFloat);
  RunOnZeros(network, parameters);
}

std::string Saved(FrontEnd front_end, ModelOutputs outputs, const char* network) {
  front_end.mean = front_end.scale = std::vector<float>(front_end.Dim(), 1);
  Model model(std::move(front_end), std::move(outputs), {"seed", network}, Device::Cpu(), ElementType::kFloat);
  model.parameters.Initialize(1);
  model.Save("seed.safetensors");
  return ReadFile("seed.safetensors");
}

std::vector<std::string> SavedModels() {
  const Fbank fbank({.sample_rate = 8000, .num_bins = kBins});
  const std::vector<std::string> text{"GO ON", "NO"};
  return {Saved({fbank}, TokenSet::FromTranscripts(TokenKind::kCharacters, text), kAffine),
          Saved({fbank}, TokenSet::FromTranscripts(TokenKind::kWords, text), kAffine),
          Saved({fbank}, TokenSet::FromLexicon({"lexicon", "GO G OW\nON 0.5 AA N\n"}), kAffine),
          Saved({fbank}, TokenSet::FromSubwords(SubwordModel::Train(WordCounts(text), 6), text), kAffine),
          Saved({.fbank = fbank, .sliding_mean_frames = 3, .speech_only = true}, SpeakerEmbedding{},
                R"(layers = [{ type = "statistics-pooling" }, { type = "affine", dim = 2, name = "embedding" }])"),
          Saved({.fbank = fbank, .stored_dim = 3}, ClassCounts{5, 0, 2}, kAffine),
          Saved(WaveformFrontEnd({.row_samples = 5}), FrameEncoding{},
                R"(layers = [{ type = "tdnn", dim = 3, width = 2 }])")};
}

/// Between them they have every type and key.
std::vector<std::string> Networks() {
  return {R"(layers = [{ type = "tdnn", dim = 4, width = 3, left = 1, subsample = 2, dilation = 2, padding = "none" },
             { type = "tdnnf", bottleneck = 2, repeat = 2, frozen = true, skip = 0.5, dropout = 0.1 },
             { type = "tdnn", width = 3, groups = 2, bias = false, activation = "relu", batch_norm = true }])",
          R"(layers = [{ type = "lstm", cells = 2, dim = 3, bidirectional = true },
             { type = "lstm", cells = 2, plain = true }, { type = "log-softmax" }])",
          R"(layers = [{ type = "transformer", heads = 2, hidden = 4, norm_first = false, hidden_dropout = 0.1 },
             { type = "attention", heads = 1, rotary = true }])",
          R"(layers = [{ type = "conformer", heads = 2, hidden = 4, width = 3, epsilon = 1e-3 }])",
          R"(layers = [{ type = "res2", groups = 2 }, { type = "squeeze-excitation", bottleneck = 2 },
             { type = "attentive-pooling", bottleneck = 2 }, { type = "length-norm" }, { type = "cosine" }])",
          R"(layers = [{ type = "slice", first = 2, dim = 4, name = "a" }, { type = "glu", input = "input" },
             { type = "sum", with = "a", scale = 2 }, { type = "concat", with = ["a"] }, { type = "mean-pooling" }])",
          R"(layers = [{ type = "relu" }, { type = "sigmoid" }, { type = "tanh" }, { type = "gelu" }, { type = "silu" },
             { type = "layer-norm" }, { type = "group-norm" }, { type = "batch-norm" }, { type = "softmax" }])",
          "[[layers]]  # as tables\ntype = 'dropout'\nrate = 0.2\n[[layers]]\ntype = 'statistics-pooling'\n"};
}

}  // namespace

std::vector<Parser> Parsers() {
  RunRecord run;
  for (int step = 1; step <= 2; ++step) {
    const RunPosition at{step, 0.1 * step, 1.5 * step};
    run.Add({at, 1e-3, 40, 10, 30, 1.5});
    run.Add(at, {{2.5, "WER", 50}, {{"a", "1 error", {{"GO", "NO"}}}}});
  }
  Trained trained;
  Checkpoint::Write("seed.safetensors", "{}", RunHistory(run), trained.State());
  const Parser checkpoints{"checkpoint", ReadCheckpoint, {ReadFile("seed.safetensors")}};
  const Parser models{"model", ReadWholeFile, SavedModels()};
  return {models,
          InParts(models),
          {"network", ReadNetwork, Networks()},
          InParts(checkpoints),
          {"history", ReadHistory, {RunHistory(run)}}};
}

}  // namespace senone

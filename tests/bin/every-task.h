#pragma once

#include <fmt/format.h>

#include <cmath>

#include "src/model/model.h"
#include "tests/bin/background-run.h"
#include "tests/bin/tone-speech.h"

namespace senone {

/// A little data that suits every task, and networks with batch norm and dropout.
class EveryTask : public ToneSpeech {
 protected:
  static constexpr const char* kRecognizer = "--model frames.toml --batch-seconds 5 ";
  static constexpr const char* kHybrid = "--model frames.toml --batch-seconds 5 --targets ark:labels ";
  static constexpr const char* kSpeaker =
      "--model pools.toml --batch-seconds 5 --task speaker --speed-change 0 --chunk-seconds 0.3 --vad none ";

  void SetUp() override {
    ToneSpeech::SetUp();
    constexpr int kUtterances = 12;
    Write("train", Speak("a", kUtterances));
    std::string speakers;
    std::string labels;
    for (int i = 0; i < kUtterances; ++i) {
      speakers += fmt::format("a{:02} s{}\n", i, i % 3);
      std::vector<size_t> frames(Contents(fmt::format("a{:02}.wav", i)).size() / (2 * kRate / 100));
      for (size_t t = 0; t < frames.size(); ++t) frames[t] = t / 25;
      labels += fmt::format("a{:02} {}\n", i, fmt::join(frames, " "));
    }
    dir_.Write("train/utt2spk", speakers);
    dir_.Write("labels", labels);
    constexpr const char* kFirst = R"({type="tdnn", dim=16, width=3, subsample=4, activation="relu", batch_norm=true},
                                      {type="tdnnf", bottleneck=8, dropout=0.1})";
    dir_.Write("frames.toml", fmt::format(R"(layers = [{}, {{type="affine"}}])", kFirst));
    dir_.Write("pools.toml",
               fmt::format(R"(layers = [{}, {{type="statistics-pooling"}}, {{type="affine", dim=8}}])", kFirst));
  }

  static std::string Arguments(const std::string& out, const std::string& options) {
    return fmt::format("train train {} {} --device {}", out, options, GetParam().device);
  }
  Outcome TrainIn(const std::string& out, const std::string& options, const std::string& before = "") const {
    return Senone(Arguments(out, options), before);
  }
  BackgroundRun Start(const std::string& out, const std::string& options, const std::string& launcher = "") const {
    return {dir_.Path(), fmt::format("{} '{}' {}", launcher, Program(), Arguments(out, options))};
  }
  /// The largest between two models' weights, without their running statistics.
  float Difference(const std::string& a, const std::string& b) const {
    const Model first = Model::Load(dir_.Path() / a, {}, Device::Cpu(), ElementType::kFloat);
    const Model second = Model::Load(dir_.Path() / b, {}, Device::Cpu(), ElementType::kFloat);
    float largest = 0;
    for (size_t i = 0; i < first.parameters.specs().size(); ++i) {
      if (!first.parameters.specs()[i].trained) continue;
      const std::vector<float> others = second.parameters.Get(i);
      for (size_t k = 0; const float value : first.parameters.Get(i))
        largest = std::max(largest, std::abs(value - others[k++]));
    }
    return largest;
  }
  bool HaveSameModel(const std::string& a, const std::string& b) const {
    return Contents(a + "/model.safetensors") == Contents(b + "/model.safetensors");
  }
};

}  // namespace senone

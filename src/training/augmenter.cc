#include "src/training/augmenter.h"

#include <sys/resource.h>

#include <algorithm>
#include <span>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "src/corpus/for-each-in-parallel.h"
#include "src/corpus/utterance-audio.h"

namespace senone {
namespace {

/// Progress is made known after each, and the threads wait for each other.
constexpr size_t kStages = 16;

}  // namespace

Augmenter::Augmenter(const Examples& examples, const Versions& versions, FrontEnd front_end, FeatureStore& store)
    : examples_(examples),
      versions_(versions),
      front_end_(std::move(front_end)),
      store_(store),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

void Augmenter::Augment(const Example& example) const {
  const size_t utterance = example.utterance;
  const auto fail = [&](size_t, const std::string& reason) {
    throw Error(fmt::format("the audio of {} has changed since training began: {}", examples_.UtteranceOf(example).key,
                            reason));
  };
  const auto on_audio = [&](size_t, const Audio& audio, PiecePlace) {
    if (static_cast<float>(audio.Seconds()) != example.seconds) fail(utterance, "it has another length");
    versions_.ComputeOthers(audio, utterance, 0, front_end_, [&](int version, FeatureMatrix features) {
      store_.Write(versions_.PlaceOf(example, version), std::move(features));
    });
  };
  // One piece, and hardly more, since the recording may be damaged after the utterance.
  for (RecordingReader reader(*examples_.corpus, {&utterance, 1}, example.seconds + 0.01, 0); !reader.Done();)
    reader.Advance(on_audio, fail);
}

void Augmenter::Run(const std::stop_token& stop) {
  // On Linux this is for this thread and those that it starts, which then give way to those that feed the device.
  setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + 5);
  const std::span all(examples_.all);
  try {
    for (size_t stage = 1; stage <= kStages; ++stage) {
      const std::span part = all.first(all.size() * stage / kStages).subspan(done_);
      ForEachInParallel(part, [&](const Example& example) {
        if (stop.stop_requested()) throw Error("training has ended");
        if (example.deferred) Augment(example);
      });
      const std::scoped_lock lock(mutex_);
      done_ += part.size();
      changed_.notify_all();
    }
  } catch (...) {
    const std::scoped_lock lock(mutex_);
    failure_ = std::current_exception();
    changed_.notify_all();
  }
}

void Augmenter::WaitFor(size_t count) const {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return done_ >= count || failure_; });
  if (done_ < count) std::rethrow_exception(failure_);
}

}  // namespace senone

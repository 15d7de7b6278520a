#include "src/training/frame-validator.h"

#include <algorithm>

#include "src/decoding/best-path.h"
#include "src/training/divergence.h"

namespace senone {
namespace {

struct Judged {
  /// One error in one word says less than five in ten.
  double Badness() const { return static_cast<double>(errors.wrong) / static_cast<double>(errors.total + 5); }

  const Example* example;
  std::vector<int32_t> path;
  FrameTask::Errors errors;
};

}  // namespace

FrameValidator::FrameValidator(const FrameTask& task, const Network& network, Parameters& parameters,
                               const FrontEnd& front_end, const ExampleStore& store, const Examples& examples)
    : task_(task),
      examples_(examples),
      source_(network, front_end, store, examples),
      engine_(network, parameters, &task.loss()),
      batch_(network, &task.loss(), parameters.device()) {}

int64_t FrameValidator::BytesFor(int64_t rows) const { return engine_.BytesFor(source_.LargestInOrder(rows)); }

Validation FrameValidator::Measure(int64_t rows) {
  const LossTotals before = CopyToHost(engine_.totals()).front();
  std::vector<Judged> all;
  double wrong = 0;
  double total = 0;
  for (const Draws& draws : source_.InOrder(rows)) {
    source_.Fill(draws, nullptr, batch_);
    engine_.Load(batch_);
    engine_.Run();
    const std::vector<int32_t> best = BestPath(engine_.Output());
    for (size_t i = 0; i < draws.size(); ++i) {
      const auto path = std::span(best).subspan(batch_.OutputRows(i).begin, batch_.OutputRows(i).size());
      const Example& example = *draws[i].example;
      all.push_back(
          {&example, {path.begin(), path.end()}, task_.CountErrors(examples_.UtteranceOf(example), example, path)});
      wrong += static_cast<double>(all.back().errors.wrong);
      total += static_cast<double>(all.back().errors.total);
    }
  }
  const LossTotals totals = CopyToHost(engine_.totals()).front() - before;
  CheckNotDiverged("validation loss", totals.loss);
  Validation validation{task_.Measure(100 * wrong / total)};
  validation.figures.loss = totals.PerLabel();

  const auto show = [&](const Judged& one) {
    return task_.Show(examples_.UtteranceOf(*one.example), *one.example, one.path);
  };
  const size_t listed = std::min(all.size(), Validation::kListed);
  for (size_t i = 0; i < listed; ++i) {
    const Judged& sample = all[i * all.size() / listed];
    if (UtteranceResult result = show(sample); !result.words.empty()) validation.samples.push_back(std::move(result));
  }
  std::ranges::stable_sort(all, std::greater(), &Judged::Badness);
  for (size_t i = 0; i < listed && all[i].errors.wrong > 0; ++i) validation.worst.push_back(show(all[i]));
  return validation;
}

}  // namespace senone

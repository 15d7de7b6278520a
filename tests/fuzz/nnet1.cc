#include <boost/algorithm/string/replace.hpp>
#include <sstream>

#include "src/io/read-bytes.h"
#include "src/nnet1/device-model.h"
#include "src/nnet1/model-file.h"
#include "src/nnet1/prototype.h"
#include "src/nnet1/summary.h"
#include "tests/fuzz/driver/parsers.h"
#include "tests/fuzz/driver/run-network.h"
#include "tests/src/nnet1/prototypes.h"

namespace senone {
namespace {

void Use(const Nnet1Model& model) {
  Summarize(model);
  if (model.layers.empty()) return;
  const Nnet1Translation translation(model, {.without_softmax = SoftmaxRanges(model)});
  if (!IsSmall(translation.network())) return;
  Nnet1OnDevice loaded(model, {}, Device::Cpu(), ElementType::kFloat);
  RunOnZeros(loaded.network(), loaded.parameters);
}

void ReadModel(std::string_view input) {
  std::istringstream in{std::string(input)};
  Use(ReadNnet1(in));
}

/// Asking for many weights is what a prototype is for, so the limit on them is low here.
void ReadPrototype(std::string_view input) { Use(InitializeNnet1(Put("x.proto", Confined(input)), 1, 10000)); }

}  // namespace

std::vector<Parser> Parsers() {
  Parser models{"model", ReadModel, {}};
  Parser prototypes{"prototype", ReadPrototype, {}};
  const TempDir dir;
  for (const std::string& path : WriteEveryPrototype(dir)) {
    for (const bool binary : {false, true}) {
      WriteNnet1(InitializeNnet1(path, 1), "seed.nnet", binary);
      models.seeds.push_back(ReadFile("seed.nnet"));
    }
  }
  // Those that others nest must be here too.
  for (const auto& file : std::filesystem::directory_iterator(dir.Path())) {
    prototypes.seeds.push_back(boost::replace_all_copy(ReadFile(file), (dir.Path() / "").string(), ""));
    Put(file.path().filename(), prototypes.seeds.back());
  }
  Put("shift.nnet", "<AddShift> 2 2 [ -0.5 0 ]");
  Put("x.mat", "[ 1 2; 3 4 ]");
  prototypes.seeds.push_back(
      Line("ParallelComponent", 2, 2, "<NestedNnetFilename> shift.nnet </NestedNnetFilename>") +
      Line("LinearTransform", 2, 2, "<ReadMatrix> x.mat") +
      Line("Rbm", 2, 1, "<VisibleType> bern <HiddenType> bern <VisibleBiasCmvnFilename> shift.nnet"));
  return {models, prototypes};
}

}  // namespace senone

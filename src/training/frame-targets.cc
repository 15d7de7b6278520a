#include "src/training/frame-targets.h"

#include <fmt/core.h>

#include <algorithm>

#include "cudamatrix/error.h"
#include "src/corpus/corpus.h"
#include "src/tables/table-reader.h"

namespace senone {

FrameTargets::FrameTargets(const std::string& rspecifier, std::optional<int32_t> given_classes)
    : classes(given_classes.value_or(0)) {
  const int32_t limit = given_classes.value_or(kMostClasses);
  TableReader reader(rspecifier);
  name = reader.Name();
  for (std::vector<int32_t> alignment; reader.Next(alignment);) {
    for (size_t frame = 0; frame < alignment.size(); ++frame) {
      const int32_t label = alignment[frame];
      if (label < 0 || label >= limit) {
        // Read as integers, a binary posterior's first weight is huge.
        throw Error(fmt::format("{}: key '{}': frame {} has the label {}, but there are {}{} classes{}", name,
                                reader.Key(), frame, label, given_classes ? "" : "at most ", limit,
                                label >= kMostClasses ? "; the targets must be alignments, not posteriors" : ""));
      }
      classes = std::max(classes, label + 1);
    }
    if (!labels.emplace(UtteranceKeyOf(reader.Key()), alignment).second)
      throw Error(fmt::format("{}: duplicate key '{}'", name, reader.Key()));
  }
  if (classes < 2) throw Error(fmt::format("{}: its labels do not have two classes", name));
}

}  // namespace senone

#include <fmt/core.h>

#include "bin/kaldi/common/kaldi-tool.h"
#include "src/io/kaldi-log.h"
#include "src/tables/table-reader.h"
#include "src/tables/table-writer.h"

namespace senone {
namespace {

int Run(KaldiOptions& options) {
  const std::vector<std::string> arguments = options.Parse(2);
  TableReader reader(arguments[0]);
  int64_t copied = 0;
  WriteTable(arguments[1], [&](TableWriter& table) {
    for (HostMatrix<float> features; reader.Next(features); ++copied) table.Add(reader.Key(), features);
  });
  KaldiLog(fmt::format("Copied {} feature matrices.", copied));
  return copied > 0 ? 0 : 1;
}

const KaldiTool kTool("copy-feats", "RSPECIFIER WSPECIFIER", "Copies features, and can change their form.", Run);

}  // namespace
}  // namespace senone

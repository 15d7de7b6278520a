#include <optional>

#include <fmt/core.h>

#include "bin/command-line.h"
#include "bin/kaldi/common/kaldi-tool.h"
#include "cudamatrix/io/kaldi-compressed.h"
#include "src/io/error-label.h"
#include "src/io/kaldi-log.h"
#include "src/tables/extended-output.h"
#include "src/tables/table-reader.h"
#include "src/tables/table-writer.h"

namespace senone {
namespace {

using Compression = std::optional<CompressionMethod>;

int CopyTable(const std::string& from, const std::string& to, const std::string& lengths_to, Compression compression) {
  TableReader reader(from);
  int64_t copied = 0;
  WriteTables(to, lengths_to, [&](TableWriter& table, TableWriter* lengths) {
    for (HostMatrix<float> x; reader.Next(x); ++copied) {
      compression ? table.Add(reader.Key(), Compressed{x, *compression}) : table.Add(reader.Key(), x);
      if (lengths != nullptr) lengths->Add(reader.Key(), static_cast<int32_t>(x.rows));
    }
  });
  KaldiLog(fmt::format("Copied {} feature matrices.", copied));
  return copied > 0 ? 0 : 1;
}

int CopyFile(const std::string& from, const std::string& to, KaldiForm form, Compression compression) {
  HostMatrix<float> x;
  WithErrorLabel(fmt::format("'{}'", from), [&] { ObjectReader().ReadAt(from, x); });
  WriteExtended(to, [&](std::ostream& out) {
    compression ? Write(out, form, Compressed{x, *compression}) : Write(out, form, x);
  });
  KaldiLog(fmt::format("Copied features from {} to {}", from, to));
  return 0;
}

int Run(KaldiOptions& options) {
  bool binary = true;
  bool compress = false;
  int method = 1;
  bool htk = false;
  bool sphinx = false;
  std::string lengths;
  options.Option("binary", &binary, "the form of a single file; a table's is in its specifier");
  options.Option("compress", &compress, "write one or two bytes for each value");
  options.Option("compression-method", &method,
                 "1 automatic; 2 by quartiles; two bytes: 3, or 4 for integers; one: 5, 6 for integers, 7 for 0 to 1");
  options.Option("htk-in", &htk, "accepted; HTK's features are detected without it");
  options.Option("sphinx-in", &sphinx, "not supported");
  options.Option("write-num-frames", &lengths, "a table to write each matrix's count of rows to");
  const std::vector<std::string> arguments = options.Parse(2);

  if (sphinx) throw Error("--sphinx-in: Sphinx's features are not supported");
  if (compress) CheckBetween("compression-method", method, 1, 7);
  const Compression compression = compress ? Compression(static_cast<CompressionMethod>(method)) : std::nullopt;
  if (Specifier::Matches(arguments[0]) || Specifier::Matches(arguments[1])) {
    return CopyTable(arguments[0], arguments[1], lengths, compression);
  }
  if (!lengths.empty()) throw Error("--write-num-frames needs tables, not single files");
  return CopyFile(arguments[0], arguments[1], binary ? KaldiForm::kBinary : KaldiForm::kText, compression);
}

const KaldiTool kTool("copy-feats", "FROM TO", "Copies a table of features, or one file, and can change its form.",
                      Run);

}  // namespace
}  // namespace senone

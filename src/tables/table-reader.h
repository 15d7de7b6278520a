#pragma once

#include <cstdint>
#include <functional>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cudamatrix/io/kaldi-io.h"
#include "src/io/text-table.h"
#include "src/tables/extended-input.h"
#include "src/tables/range.h"

namespace senone {

/// Reads a table's entries in their order:
///
///   TableReader reader("scp:feats.scp");
///   for (HostMatrix<float> features; reader.Next(features);) Use(reader.Key(), features);
class TableReader {
 public:
  explicit TableReader(std::string_view rspecifier);

  /// False after the last entry. An object is of any type that has Read and KeepRange. Errors name the file and the
  /// key; with the option "p" they are warnings, and the script's entry or the rest of the archive is left out.
  template <class Object>
  bool Next(Object& object) {
    return NextEntry([&object](std::istream& in, std::string_view range) {
      Read(in, object);
      if (!range.empty()) KeepRange(range, object);
    });
  }

  const std::string& Key() const { return key_; }
  /// Of the archive or the script, for messages.
  const std::string& Name() const { return script_ ? script_->Name() : input_->Name(); }
  /// How many entries there are in all, if the rest are like those read so far. 0 for an archive in a pipe.
  int64_t EstimateCount() const;

 private:
  using ObjectReader = std::function<void(std::istream&, std::string_view range)>;

  bool NextEntry(const ObjectReader& read);
  bool NextInArchive(const ObjectReader& read);
  bool ReadKey();
  void ReadScriptEntry(const TextTable::Entry& entry, const ObjectReader& read);

  bool permissive_;
  std::optional<TextTable> script_;
  /// The script's entries in the order of its lines.
  std::vector<TextTable::Entry> entries_;
  /// The archive, or the file that the script named last.
  std::optional<ExtendedInput> input_;
  int64_t entries_read_ = 0;
  bool abandoned_ = false;
  std::string key_;
};

}  // namespace senone

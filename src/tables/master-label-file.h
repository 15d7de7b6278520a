#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "src/io/line-reader.h"
#include "src/tables/extended-input.h"
#include "src/tables/specifier.h"

namespace senone {

/// Reads the timed labels of one of HTK's master label files as an id for each frame.
class MasterLabelFile {
 public:
  explicit MasterLabelFile(const Specifier::Labels& labels);
  MasterLabelFile(const MasterLabelFile&) = delete;
  MasterLabelFile& operator=(const MasterLabelFile&) = delete;

  const std::string& Name() const { return file_.name; }
  /// False after the last entry. Throws, naming the line and the key, unless the labels cover the frames from 0 on.
  bool Next(std::string& key, std::vector<int32_t>& alignment);

 private:
  /// Trimmed, and empty only at the end.
  std::string_view NextLine();
  void AppendLabel(std::string_view line, std::vector<int32_t>& alignment) const;
  int32_t IdOf(std::string_view label) const;

  NamedBytes file_;
  LineReader lines_;
  double ticks_per_frame_;
  /// Has no name if the labels are ids already.
  NamedBytes list_;
  std::unordered_map<std::string_view, int32_t> ids_;
};

}  // namespace senone

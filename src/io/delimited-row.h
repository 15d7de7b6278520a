#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace senone {

/// Splits a row of a CSV or TSV file. A cell may be in double quotes, and those within it are then doubled. Between
/// tabs, quotes that do not fit that form are text, as they are in Common Voice; elsewhere they may span lines.
class DelimitedRow {
 public:
  static constexpr size_t kMostCells = 10000;

  explicit DelimitedRow(char delimiter) : delimiter_(delimiter) {}

  /// Begins a row, unless the last is unfinished. After an error it is not.
  void AddLine(std::string_view line);
  /// Whether the line ended within quotes.
  bool IsUnfinished() const { return in_quotes_; }
  const std::vector<std::string>& Cells() const { return cells_; }

 private:
  char delimiter_;
  std::vector<std::string> cells_;
  bool in_quotes_ = false;
};

}  // namespace senone

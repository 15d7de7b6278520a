#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace senone {

/// The lines of a text file, with any line ending and without byte-order marks. It points into its arguments.
class LineReader {
 public:
  /// `name` stands for the file in messages. `contents` come after `lines_before` of its lines.
  LineReader(std::string_view name, std::string_view contents, int64_t lines_before = 0)
      : name_(name), rest_(contents), number_(lines_before) {}

  /// Empty after the last line. Throws if the line is not UTF-8.
  std::optional<std::string_view> Next();
  /// The same in any encoding.
  std::optional<std::string_view> NextBytes();
  /// Of the line that Next gave, from 1.
  int64_t Number() const { return number_; }

 private:
  std::string_view name_;
  std::string_view rest_;
  /// What lies before the next line feed and has not been given yet. Carriage returns may divide it further.
  std::string_view before_feed_;
  int64_t number_;
};

}  // namespace senone

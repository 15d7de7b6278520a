#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace senone {

/// A Kaldi text table, such as `text` or `wav.scp`: on each line a key, then whitespace, then a value.
class TextTable {
 public:
  struct Entry {
    std::string key;    ///< With accents composed.
    std::string value;  ///< The rest of the line, trimmed but otherwise as written. May be empty.
    int64_t line;       ///< From 1.
  };

  /// Takes any line ending, byte-order marks, blank lines and keys in any order. Throws on a duplicate key or a line
  /// that is not UTF-8. `name` stands for the table in messages.
  TextTable(std::string name, std::string_view contents);

  const std::string& Name() const { return name_; }

  /// Sorted by the bytes of the key.
  const std::vector<Entry>& Entries() const { return entries_; }

  /// Null when the key is absent.
  const Entry* Find(std::string_view key) const;

  /// "data/text:12", to begin a message about `entry`.
  std::string Locate(const Entry& entry) const;

 private:
  std::string name_;
  std::vector<Entry> entries_;
};

/// The path "-" is standard input.
TextTable ReadTextTable(const std::filesystem::path& path);

}  // namespace senone

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace senone {

/// A table's script: on each line a key, and the extended file name of its object. Keys are any bytes, as in an
/// archive. HTK's lines, "FILE" and "NAME=FILE[FIRST,LAST]", are translated.
class Script {
 public:
  struct Entry {
    std::string key;
    std::string location;
    int64_t line;  ///< From 1.
  };

  /// `name` is an extended file name too.
  explicit Script(std::string_view name);
  Script(const Script&) = delete;
  Script& operator=(const Script&) = delete;

  /// Empty for a blank line. Its errors do not say where the line is.
  static std::optional<Entry> ParseLine(std::string_view line, int64_t number);

  const std::string& Name() const { return name_; }
  /// In the order of the lines. A key may come more than once.
  const std::vector<Entry>& Entries() const { return entries_; }
  /// Null if the key is absent. The first call throws if any key comes twice.
  const Entry* Find(std::string_view key);

 private:
  std::string name_;
  std::vector<Entry> entries_;
  std::unordered_map<std::string_view, const Entry*> by_key_;
};

}  // namespace senone

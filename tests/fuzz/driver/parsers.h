#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

// What a fuzzer's own file gives to fuzzer.cc, and gets from it. All of it runs in an empty scratch folder.

namespace senone {

struct Parser {
  std::string name;
  /// May throw Error. Any other exception is a fault.
  std::function<void(std::string_view input)> parse;
  /// Inputs that it must accept.
  std::vector<std::string> seeds;
};

/// Each fuzzer defines it. An input's first byte chooses among them.
std::vector<Parser> Parsers();

/// Returns `name`.
std::string Put(const std::string& name, std::string_view bytes);

/// One input can hold several files.
std::string JoinParts(const std::vector<std::string>& parts);
/// Gives `count` parts, some of them perhaps empty.
std::vector<std::string> SplitParts(std::string_view input, size_t count);

/// For text that may name files: the same with no way to spell a path that leaves the scratch folder.
std::string Confined(std::string_view text);

}  // namespace senone

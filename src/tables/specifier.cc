#include "src/tables/specifier.h"

#include <algorithm>
#include <array>
#include <vector>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "src/io/text.h"

namespace senone {
namespace {

constexpr std::array<std::string_view, 7> kOptionsWithoutEffect{"s", "ns", "cs", "ncs", "o", "no", "bg"};

/// The words before the colon.
std::vector<std::string_view> OptionsOf(std::string_view text) {
  std::vector<std::string_view> options;
  const size_t colon = text.find(':');
  for (size_t start = 0; colon != std::string_view::npos && start <= colon;) {
    const size_t end = text.find_first_of(",:", start);
    options.push_back(Trim(text.substr(start, end - start)));
    start = end + 1;
  }
  return options;
}

bool IsSpecifier(std::string_view text) {
  return std::ranges::any_of(OptionsOf(text), [](std::string_view word) { return word == "ark" || word == "scp"; });
}

}  // namespace

Specifier Specifier::Parse(std::string_view text) {
  if (!IsSpecifier(text)) {
    throw Error(
        fmt::format("'{0}' is not a table specifier: write '{1}:{0}'", text, text.ends_with(".scp") ? "scp" : "ark"));
  }
  const std::string_view names = text.substr(text.find(':') + 1);
  Specifier result;
  for (const std::string_view option : OptionsOf(text)) {
    if (option == "ark") {
      if (result.script) throw Error(fmt::format("'{}': the order is 'ark,scp:ARCHIVE,SCRIPT'", text));
      result.archive = names;
    } else if (option == "scp") {
      result.script = names;
    } else if (option == "t" || option == "b") {
      result.text = option == "t";
    } else if (option == "f" || option == "nf") {
      result.flush = option == "f";
    } else if (option == "p" || option == "np") {
      result.permissive = option == "p";
    } else if (std::ranges::count(kOptionsWithoutEffect, option) == 0) {
      throw Error(fmt::format("'{}': '{}' is not one of ark, scp, t, b, f, p, s, cs, o and bg", text, option));
    }
  }
  if (result.archive && result.script) {
    const size_t comma = names.find(',');
    if (comma == std::string_view::npos) throw Error(fmt::format("'{}': write 'ark,scp:ARCHIVE,SCRIPT'", text));
    result.archive = names.substr(0, comma);
    result.script = names.substr(comma + 1);
  }
  return result;
}

}  // namespace senone

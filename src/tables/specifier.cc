#include "src/tables/specifier.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include <fmt/core.h>

#include "cudamatrix/error.h"
#include "src/io/text.h"

namespace senone {
namespace {

/// An 'n' before the name turns it off.
struct Switch {
  std::string_view name;
  bool Specifier::* value;
};
constexpr std::array kSwitches{Switch{"f", &Specifier::flush}, Switch{"p", &Specifier::permissive},
                               Switch{"s", &Specifier::sorted}, Switch{"cs", &Specifier::called_sorted},
                               Switch{"o", &Specifier::once}};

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

Specifier::Labels ParseLabels(std::string_view text, std::string_view names) {
  constexpr std::string_view kPeriod = "period=";
  Specifier::Labels labels;
  const size_t comma = names.rfind(',');
  labels.file = names.substr(0, comma);
  if (comma != std::string_view::npos) labels.list = names.substr(comma + 1);
  for (const std::string_view option : OptionsOf(text)) {
    if (option == "mlf") continue;
    labels.period_ms = option.starts_with(kPeriod) ? ParseNumber<double>(option.substr(kPeriod.size())).value_or(0) : 0;
    if (!std::isnormal(labels.period_ms) || labels.period_ms < 0) {
      throw Error(fmt::format("'{}': write 'mlf:FILE,LIST' or 'mlf,period=MILLISECONDS:FILE,LIST'", text));
    }
  }
  return labels;
}

}  // namespace

bool Specifier::Matches(std::string_view text) {
  return std::ranges::any_of(OptionsOf(text),
                             [](std::string_view word) { return word == "ark" || word == "scp" || word == "mlf"; });
}

Specifier Specifier::Parse(std::string_view text) {
  if (!Matches(text)) {
    const char* kind = text.ends_with(".scp") ? "scp" : (text.ends_with(".mlf") ? "mlf" : "ark");
    throw Error(fmt::format("'{0}' is not a table specifier: write '{1}:{0}'", text, kind));
  }
  const std::string_view names = text.substr(text.find(':') + 1);
  Specifier result;
  if (std::ranges::count(OptionsOf(text), "mlf") > 0) {
    result.labels = ParseLabels(text, names);
    return result;
  }
  for (const std::string_view option : OptionsOf(text)) {
    const bool negated = option.starts_with('n');
    const auto* const found = std::ranges::find(kSwitches, option.substr(negated ? 1 : 0), &Switch::name);
    if (option == "ark") {
      if (result.script) throw Error(fmt::format("'{}': the order is 'ark,scp:ARCHIVE,SCRIPT'", text));
      result.archive = names;
    } else if (option == "scp") {
      result.script = names;
    } else if (option == "t" || option == "b") {
      result.text = option == "t";
    } else if (found != kSwitches.end()) {
      result.*found->value = !negated;
    } else if (option != "bg") {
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

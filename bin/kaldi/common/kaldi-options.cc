#include "bin/kaldi/common/kaldi-options.h"

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <optional>
#include <span>
#include <utility>

#include <fmt/core.h>

#include "bin/suggestions.h"
#include "cudamatrix/error.h"
#include "src/io/error-label.h"
#include "src/io/kaldi-log.h"
#include "src/io/line-reader.h"
#include "src/io/read-bytes.h"
#include "src/io/text.h"

namespace senone {
namespace {

/// Empty for an option with no '='.
using Value = std::optional<std::string_view>;

std::string Lowered(std::string_view text) {
  std::string lowered(text);
  for (char& c : lowered) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lowered;
}

/// Of "--name" or "--name=value".
std::string NameOf(std::string_view argument) {
  std::string name = Lowered(Trim(argument.substr(0, argument.find('=')).substr(2)));
  std::ranges::replace(name, '_', '-');
  return name;
}

Value ValueOf(std::string_view argument) {
  const size_t equals = argument.find('=');
  return equals == std::string_view::npos ? Value() : Trim(argument.substr(equals + 1));
}

void Assign(std::string_view name, Value value, bool* variable) {
  const std::string word = Lowered(value.value_or("true"));
  *variable = word == "true" || word == "t" || word == "1";
  if (*variable || word == "false" || word == "f" || word == "0") return;
  throw Error(fmt::format("--{} takes true or false, not '{}'", name, word));
}

void Assign(std::string_view name, Value value, std::string* variable) {
  if (!value) throw Error(fmt::format("--{0} needs a value: write --{0}=VALUE", name));
  *variable = *value;
}

template <class Number>
void Assign(std::string_view name, Value value, Number* variable) {
  std::string text;
  Assign(name, value, &text);
  const std::optional<Number> number = ParseNumber<Number>(text.substr(text.starts_with('+') ? 1 : 0));
  constexpr const char* kKind = std::is_integral_v<Number> ? "an integer" : "a number";
  if (!number) throw Error(fmt::format("--{} takes {}, not '{}'", name, kKind, text));
  *variable = *number;
}

std::string ShellQuoted(std::string_view word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-+=:.,/").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string(word);
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

}  // namespace

KaldiOptions::KaldiOptions(std::string_view tool, std::string usage, std::vector<std::string> arguments)
    : tool_(tool), usage_(std::move(usage)), arguments_(std::move(arguments)) {
  Option("config", &config_, "a file with an option on each line; the command line overrides it");
  Option("help", &help_, "show this help");
  Option("print-args", &print_arguments_, "echo the command to standard error");
  Option("verbose", &verbosity_, "how much more to log");
}

void KaldiOptions::Option(std::string name, Variable variable, std::string help) {
  const std::string preset = std::visit([](const auto* value) { return fmt::format("{}", *value); }, variable);
  if (!preset.empty()) help += fmt::format(" (default: {})", preset);
  options_.push_back({std::move(name), variable, std::move(help)});
}

std::vector<std::string> KaldiOptions::Parse(size_t least, size_t most) {
  if (arguments_.size() == 1 && arguments_[0] == kCompleteOption) {
    for (const NamedOption& option : options_)
      PrintCompletion("--" + option.name + (std::holds_alternative<bool*>(option.variable) ? "" : "="), option.help);
    throw UsageShown{0};
  }
  const auto options_end =
      std::ranges::find_if(arguments_, [](const std::string& word) { return word == "--" || !word.starts_with("--"); });
  const std::span<const std::string> given(arguments_.begin(), options_end);
  for (const std::string& argument : given) {
    if (NameOf(argument) == "help") {
      PrintUsage();
      throw UsageShown{0};
    }
    if (NameOf(argument) != "config") continue;
    Set(argument);
    ReadConfig(std::string(config_));
  }
  for (const std::string& argument : given) Set(argument);
  SetKaldiVerbosity(verbosity_);
  if (print_arguments_) std::fputs((Text() + " \n").c_str(), stderr);

  std::vector<std::string> positionals(options_end, arguments_.end());
  if (const auto dashes = std::ranges::find(positionals, "--"); dashes != positionals.end()) positionals.erase(dashes);
  if (positionals.size() < least || positionals.size() > most) RejectArgumentCount();
  return positionals;
}

void KaldiOptions::RejectArgumentCount() const {
  PrintUsage();
  throw UsageShown{1};
}

std::string KaldiOptions::Text() const {
  std::string text = tool_;
  for (const std::string& argument : arguments_) text.append(" ").append(ShellQuoted(argument));
  return text;
}

void KaldiOptions::Set(std::string_view argument) const {
  const std::string name = NameOf(argument);
  const auto option = std::ranges::find(options_, name, &NamedOption::name);
  if (option == options_.end()) {
    std::vector<std::string> names;
    for (const NamedOption& known : options_) names.push_back("--" + known.name);
    const std::string guess = DidYouMean("--" + name, names);
    throw Error(fmt::format("unknown option {}{}", argument, guess.empty() ? "; see '" + tool_ + " --help'" : guess));
  }
  std::visit([&](auto* variable) { Assign(name, ValueOf(argument), variable); }, option->variable);
}

void KaldiOptions::ReadConfig(const std::string& path) const {
  const std::string contents = ReadFile(path);
  LineReader lines(path, contents);
  while (const std::optional<std::string_view> line = lines.Next()) {
    const std::string_view argument = Trim(line->substr(0, line->find('#')));
    if (argument.empty()) continue;
    WithErrorLabel(fmt::format("{}:{}", path, lines.Number()), [&] {
      if (!argument.starts_with("--")) throw Error(fmt::format("expected --name=value but found '{}'", argument));
      Set(argument);
    });
  }
}

void KaldiOptions::PrintUsage() const {
  std::vector<NamedOption> sorted = options_;
  std::ranges::sort(sorted, {}, &NamedOption::name);
  size_t width = 0;
  for (const NamedOption& option : sorted) width = std::max(width, option.name.size());
  std::string text = usage_ + "\n\nOptions, as --name=value:\n";
  for (const NamedOption& option : sorted) text += fmt::format("  --{:{}}  {}\n", option.name, width, option.help);
  std::fputs(text.c_str(), stderr);
}

}  // namespace senone

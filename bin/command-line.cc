#include "bin/command-line.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>

#include "bin/suggestions.h"

namespace senone {
namespace {

namespace po = boost::program_options;

constexpr const char* kHelpOnHelp = "show this help";

using HelpRows = std::vector<std::pair<std::string, std::string>>;

std::vector<po::option> Tokenize(const std::vector<std::string>& arguments, const po::options_description& known) {
  // An abbreviation in a script would break as soon as a new option began the same way.
  constexpr int kStyle = po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
  try {
    return po::command_line_parser(arguments).options(known).style(kStyle).run().options;
  } catch (const po::unknown_option& error) {
    std::vector<std::string> names;
    for (const auto& option : known.options()) names.push_back("--" + option->long_name());
    const std::string typed = error.get_option_name().substr(0, error.get_option_name().find('='));
    throw UsageError(fmt::format("unknown option '{}'{}", typed, DidYouMean(typed, names)));
  } catch (const po::error& error) {
    throw UsageError(error.what());
  }
}

void PrintSection(const std::string& title, const HelpRows& rows) {
  if (rows.empty()) return;
  size_t width = 0;
  for (const auto& [term, help] : rows) width = std::max(width, term.size());
  fmt::print("\n{}:\n", title);
  for (const auto& [term, help] : rows) fmt::print("  {:{}}  {}\n", term, width, help);
}

}  // namespace

void CommandLine::Flag(const std::string& name, bool* variable, const std::string& help) {
  options_.push_back({name, "", help, [variable](const std::string&) { *variable = true; }});
}

void CommandLine::Positional(const std::string& name, std::string* variable, const std::string& help) {
  positionals_.push_back({name, help, [variable](const std::string& text) { *variable = text; }});
}

void CommandLine::Positional(const std::string& name, std::optional<std::string>* variable, const std::string& help) {
  positionals_.push_back({name, help, [variable](const std::string& text) { *variable = text; }, /*required=*/false});
}

void CommandLine::Positional(const std::string& name, std::optional<std::vector<std::string>>* variable,
                             const std::string& help) {
  const auto append = [variable](const std::string& text) {
    (*variable ? **variable : variable->emplace()).push_back(text);
  };
  positionals_.push_back({name, help, append, /*required=*/false, /*repeats=*/true});
}

void CommandLine::Positional(const std::string& name, std::vector<std::string>* variable, const std::string& help) {
  const auto append = [variable](const std::string& text) { variable->push_back(text); };
  positionals_.push_back({name, help, append, /*required=*/true, /*repeats=*/true});
}

void CommandLine::Parse() const {
  if (arguments_.size() == 1 && arguments_[0] == kCompleteOption) {
    for (const NamedOption& option : options_) PrintCompletion("--" + option.name, option.help);
    PrintCompletion("--help", kHelpOnHelp);
    throw HelpShown();
  }
  po::options_description known;
  known.add_options()("help,h", "");
  for (const NamedOption& option : options_) {
    known.add_options()(option.name.c_str(), new po::untyped_value(/*zero_tokens=*/option.value_name.empty()));
  }
  const std::vector<po::option> given = Tokenize(arguments_, known);
  if (std::ranges::count(given, "help", &po::option::string_key) > 0) {
    PrintHelp();
    throw HelpShown();
  }

  std::vector<std::string> positional_values;
  std::set<std::string> seen;
  for (const po::option& item : given) {
    const std::string value = item.value.empty() ? "" : item.value.front();
    const auto option = std::ranges::find(options_, item.string_key, &NamedOption::name);
    if (option == options_.end()) {
      positional_values.push_back(value);
    } else if (value.starts_with("--")) {
      throw UsageError(fmt::format("--{} needs a value before {}", option->name, value));
    } else if (seen.insert(option->name).second) {
      option->set(value);
    } else {
      throw UsageError(fmt::format("--{} is given twice", option->name));
    }
  }
  SetPositionals(positional_values);
}

void CommandLine::SetPositionals(const std::vector<std::string>& values) const {
  auto value = values.begin();
  const bool has_spare = std::ssize(values) > std::ranges::count(positionals_, true, &PositionalArgument::required);
  for (const PositionalArgument& argument : positionals_) {
    if (!argument.required && !has_spare) continue;
    if (value == values.end()) throw UsageError(fmt::format("{} is missing", argument.name));
    const auto last = argument.repeats ? values.end() : value + 1;
    for (; value != last; ++value) {
      // An unset shell variable would otherwise mean the current directory.
      if (value->empty()) throw UsageError(fmt::format("{} is empty", argument.name));
      argument.set(*value);
    }
  }
  if (value != values.end()) throw UsageError(fmt::format("unexpected argument '{}'", *value));
}

std::string CommandLine::Text() const {
  std::string text = command_;
  for (const std::string& argument : arguments_) text.append(" ").append(argument);
  return text;
}

void CommandLine::PrintHelp() const {
  std::string usage = command_;
  HelpRows argument_rows;
  for (const PositionalArgument& argument : positionals_) {
    const std::string term = argument.repeats ? argument.name + "..." : argument.name;
    usage += argument.required ? fmt::format(" {}", term) : fmt::format(" [{}]", term);
    argument_rows.emplace_back(term, argument.help);
  }
  HelpRows option_rows;
  for (const NamedOption& option : options_) {
    option_rows.emplace_back(fmt::format("--{} {}", option.name, option.value_name), option.help);
  }
  option_rows.emplace_back("--help", kHelpOnHelp);

  fmt::print("Usage: {}{}\n\n{}\n", usage, options_.empty() ? "" : " [OPTION...]", description_);
  PrintSection("Arguments", argument_rows);
  PrintSection("Options", option_rows);
}

void CheckChoice(std::string_view option, std::string_view value, const std::vector<std::string_view>& choices) {
  if (std::ranges::find(choices, value) != choices.end()) return;
  throw UsageError(fmt::format("--{} takes one of {}, not '{}'", option, fmt::join(choices, ", "), value));
}

void CheckBetween(std::string_view option, std::optional<double> value, double least, double most) {
  if (!value || (*value >= least && *value <= most)) return;
  throw UsageError(fmt::format("--{} takes a value from {} to {}, not {:g}", option, least, most, *value));
}

}  // namespace senone

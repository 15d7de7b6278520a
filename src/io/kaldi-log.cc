#include "src/io/kaldi-log.h"

#include <cstdio>
#include <utility>

#include <fmt/core.h>

namespace senone {
namespace {

struct LogState {
  std::string program;
  int verbosity = 0;
};

LogState& State() {
  static LogState state;
  return state;
}

std::string_view AfterLast(std::string_view separators, std::string_view text) {
  return text.substr(text.find_last_of(separators) + 1);
}

void WriteLine(std::string_view severity, std::string_view plain_prefix, std::string_view text,
               const std::source_location& where) {
  // The compiler gives a whole signature, whose spaces would add fields.
  const std::string_view signature = where.function_name();
  const std::string_view function = AfterLast(": ", signature.substr(0, signature.find('(')));
  const std::string line = State().program.empty()
                               ? fmt::format("{}{}\n", plain_prefix, text)
                               : fmt::format("{} ({}:{}():{}:{}) {}\n", severity, State().program, function,
                                             AfterLast("/", where.file_name()), where.line(), text);
  // One write keeps the line whole among those of a pipeline's other programs.
  std::fwrite(line.data(), 1, line.size(), stderr);
}

}  // namespace

void StartKaldiLog(std::string program) { State().program = std::move(program); }
void SetKaldiVerbosity(int level) { State().verbosity = level; }
int KaldiVerbosity() { return State().verbosity; }

void KaldiLog(std::string_view text, std::source_location where) { WriteLine("LOG", "", text, where); }
void KaldiWarning(std::string_view text, std::source_location where) { WriteLine("WARNING", "warning: ", text, where); }
void KaldiError(std::string_view text, std::source_location where) { WriteLine("ERROR", "error: ", text, where); }

void KaldiVlog(int level, std::string_view text, std::source_location where) {
  if (level <= KaldiVerbosity()) WriteLine(fmt::format("VLOG[{}]", level), "", text, where);
}

}  // namespace senone

#include <algorithm>
#include <array>
#include <cstdio>
#include <exception>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "bin/commands.h"
#include "bin/kaldi/common/kaldi-tool.h"
#include "bin/standard-output.h"
#include "bin/suggestions.h"

namespace senone {
namespace {

constexpr int kExitFailure = 1;
constexpr int kExitUsage = 2;

struct Command {
  std::string_view name;
  std::string_view summary;
  void (*run)(CommandLine&);
};

constexpr std::array kCommands = {
    Command{"check", "describe a corpus, and name every problem in it", CheckCommand},
    Command{"train", "train a recogniser or a speaker model", TrainCommand},
    Command{"transcribe", "turn audio into words", TranscribeCommand},
    Command{"lm", "estimate an n-gram language model from text", LmCommand},
    Command{"align", "find the times of the words of a known text", AlignCommand},
    Command{"score", "word error rate of transcripts against references", ScoreCommand},
    Command{"embed", "turn audio into speaker embeddings", EmbedCommand},
    Command{"plda", "train a back end for speaker embeddings: LDA and PLDA", PldaCommand},
    Command{"verify", "score a list of speaker trials", VerifyCommand},
    Command{"eer", "equal error rate and detection cost of scored trials", EerCommand},
    Command{"export", "write a model as ONNX, for other runtimes", ExportCommand},
    Command{"info", "describe a model, or this program's devices and presets", InfoCommand},
    Command{"bench", "time training steps or single operations", BenchCommand},
    Command{"tune", "find the fastest kernels for a model on this machine", TuneCommand},
};

void PrintKaldiTools() {
  constexpr size_t kWidth = 100;
  fmt::print("\nCommands with the arguments of Kaldi's:\n");
  std::string line;
  for (const auto& [name, tool] : KaldiTool::All()) {
    if (line.size() + name.size() > kWidth) fmt::print("{}\n", std::exchange(line, ""));
    line.append("  ").append(name);
  }
  fmt::print("{}\n", line);
}

void PrintOverview() {
  fmt::print("Usage: senone COMMAND [ARGUMENT...]\n\nTrains and runs speech models.\n\nCommands:\n");
  for (const Command& command : kCommands) fmt::print("  {:12}{}\n", command.name, command.summary);
  PrintKaldiTools();
  fmt::print("\n'senone COMMAND --help' describes a command. 'senone --version' prints the version.\n");
}

/// Whatever the first argument may be, with what it does.
std::vector<std::pair<std::string, std::string_view>> FirstArguments() {
  std::vector<std::pair<std::string, std::string_view>> choices;
  for (const Command& command : kCommands) choices.emplace_back(command.name, command.summary);
  for (const auto& [name, tool] : KaldiTool::All()) choices.emplace_back(name, "as Kaldi's tool");
  choices.insert(choices.end(), {{"--help", "list the commands"}, {"--version", "print the version"}});
  return choices;
}

/// Adds the command's name to `program`, the name under which errors are reported.
void Dispatch(const std::vector<std::string>& arguments, std::string& program) {
  if (arguments.empty()) throw UsageError("COMMAND is missing");
  const std::string& name = arguments.front();
  const auto* const command = std::ranges::find(kCommands, name, &Command::name);
  if (command != kCommands.end()) {
    program += " " + name;
    CommandLine command_line(program, {arguments.begin() + 1, arguments.end()});
    try {
      command->run(command_line);
    } catch (const HelpShown&) {
      return;
    }
  } else if (name == "--help" || name == "-h") {
    PrintOverview();
  } else if (name == "--version") {
    fmt::print("senone {}\n", SENONE_VERSION);
  } else if (name == kCompleteOption) {
    for (const auto& [choice, help] : FirstArguments()) PrintCompletion(choice, help);
  } else {
    std::vector<std::string> names;
    for (const auto& [choice, help] : FirstArguments()) names.push_back(choice);
    throw UsageError(fmt::format("unknown command '{}'{}", name, DidYouMean(name, names)));
  }
}

/// The tool that the program was called as, through a link, or else that its first argument names. Removes the name.
const KaldiTool* TakeKaldiTool(std::string_view path, std::vector<std::string>& arguments) {
  const auto& tools = KaldiTool::All();
  if (const auto linked = tools.find(path.substr(path.rfind('/') + 1)); linked != tools.end()) return linked->second;
  const auto named = arguments.empty() ? tools.end() : tools.find(arguments.front());
  if (named == tools.end()) return nullptr;
  arguments.erase(arguments.begin());
  return named->second;
}

}  // namespace
}  // namespace senone

int main(int argc, char** argv) {
  std::vector<std::string> arguments(argv + 1, argv + argc);
  if (const senone::KaldiTool* tool = senone::TakeKaldiTool(argv[0], arguments)) return tool->Run(arguments);
  std::string program = "senone";
  // The handlers use fprintf because fmt::print throws when standard error is closed.
  try {
    senone::Dispatch(arguments, program);
    senone::FinishStandardOutput();
    return 0;
  } catch (const senone::UsageError& error) {
    std::fprintf(stderr, "%s: error: %s\nTry '%s --help'.\n", program.c_str(), error.what(), program.c_str());
    return senone::kExitUsage;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: error: %s\n", program.c_str(), error.what());
    return senone::kExitFailure;
  }
}

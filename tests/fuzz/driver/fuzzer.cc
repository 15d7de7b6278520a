// libFuzzer's entry points. The last argument is the folder of inputs, to which the seeds are added.

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <boost/algorithm/string/replace.hpp>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <fstream>

#include "cudamatrix/error.h"
#include "src/io/error-label.h"
#include "tests/fuzz/driver/parsers.h"
#include "tests/support/temp-dir.h"

namespace senone {
namespace {

constexpr std::string_view kBetweenParts = "\n#PART#\n";

const std::vector<Parser>& AllParsers() {
  static const std::vector<Parser> kParsers = Parsers();
  return kParsers;
}

void Start(const std::filesystem::path& inputs) {
  create_directories(inputs);
  static const TempDir kScratch;
  // One level down, so that even ".." is ours.
  create_directory(kScratch.Path() / "work");
  current_path(kScratch.Path() / "work");
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  // A limit on processor time then ends the run as -max_total_time does.
  std::signal(SIGXCPU, [](int) { std::raise(SIGUSR1); });

  char choice = 0;
  for (const Parser& parser : AllParsers()) {
    int number = 0;
    for (const std::string& seed : parser.seeds) {
      const std::string name = fmt::format("{}-{}", parser.name, ++number);
      WithErrorLabel("seed " + name, [&] { parser.parse(seed); });
      Put(inputs / name, choice + seed);
    }
    ++choice;
  }
}

}  // namespace

std::string Put(const std::string& name, std::string_view bytes) {
  if (!(std::ofstream(name, std::ios::binary) << bytes << std::flush)) throw std::runtime_error("cannot write " + name);
  return name;
}

std::string JoinParts(const std::vector<std::string>& parts) { return fmt::to_string(fmt::join(parts, kBetweenParts)); }

std::vector<std::string> SplitParts(std::string_view input, size_t count) {
  std::vector<std::string> parts(count);
  for (std::string& part : parts) {
    part = input.substr(0, input.find(kBetweenParts));
    input.remove_prefix(std::min(input.size(), part.size() + kBetweenParts.size()));
  }
  return parts;
}

std::string Confined(std::string_view text) {
  std::string confined(text);
  // A prototype's closing tags need theirs, and there is no folder whose name ends in '<'.
  for (size_t i = 0; i < confined.size(); ++i) {
    if (confined[i] == '/' && (i == 0 || confined[i - 1] != '<')) confined[i] = '_';
  }
  for (const char* slash_in_json : {"u002f", "u002F"}) boost::replace_all(confined, slash_in_json, "u005f");
  // Nor may they hide in compressed text.
  boost::replace_all(confined, "\x1f\x8b", "__");
  return confined;
}

}  // namespace senone

/// Every command starts in ShellPipe, whose call of popen the linker sends here.
extern "C" std::FILE* __wrap_popen(const char* /*command*/, const char* /*mode*/) {  // NOLINT(*-reserved-identifier)
  errno = EPERM;
  return nullptr;
}

extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  const std::filesystem::path last = (*argv)[*argc - 1];
  if (!last.is_absolute()) throw senone::Error("the last argument must be an absolute path");
  // Given one input to try again, it puts the seeds beside that.
  senone::Start(is_regular_file(last) ? last.parent_path() : last);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  constexpr int kUnwanted = -1;
  if (size == 0 || data[0] >= senone::AllParsers().size()) return kUnwanted;
  try {
    senone::AllParsers()[data[0]].parse({reinterpret_cast<const char*>(data) + 1, size - 1});
  } catch (const senone::Error&) {  // NOLINT(bugprone-empty-catch): refusing the input is right.
  }
  return 0;
}

#include "cudamatrix/profile/report-folder.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <utility>

#include "cudamatrix/error.h"

namespace senone {
namespace {

void WriteText(const std::filesystem::path& path, const std::string& text) {
  std::ofstream file(path, std::ios::binary);
  file << text;
  file.close();
  if (!file) throw Error(fmt::format("{}: cannot write: {}", path.string(), std::strerror(errno)));
}

}  // namespace

ReportFolder::ReportFolder(std::filesystem::path path) : path_(std::move(path)) {
  const auto refusal = [&](std::string_view why) {
    return Error(fmt::format("cannot write a profile in '{}': {}", path_.string(), why));
  };
  std::error_code error;
  std::filesystem::create_directories(path_, error);
  if (error) throw refusal(error.message());
  // Permissions do not tell: a file system may refuse even root.
  std::string probe = path_ / ".probe-XXXXXX";
  const int descriptor = mkstemp(probe.data());
  if (descriptor < 0) throw refusal(std::strerror(errno));
  close(descriptor);
  unlink(probe.c_str());
}

std::filesystem::path ReportFolder::Write(std::string_view name, const Report& report) {
  std::string stem(name);
  if (const int use = ++uses_[stem]; use > 1) stem += fmt::format("-{}", use);
  WriteText(path_ / (stem + ".json"), ReportJson(report));
  WriteText(path_ / (stem + ".trace.json"), ReportTrace(report));
  std::filesystem::path page = path_ / (stem + ".html");
  WriteText(page, ReportPage(report));
  return page;
}

}  // namespace senone

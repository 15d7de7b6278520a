#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

#include "cudamatrix/profile/report.h"

namespace senone {

/// Where reports are written.
class ReportFolder {
 public:
  /// Creates the folder if need be. Throws if it takes no files, so make this before the work that is to be profiled.
  explicit ReportFolder(std::filesystem::path path);

  /// Writes NAME.html, NAME.json and NAME.trace.json, and gives the page's path. They replace older files, except
  /// that a name which this object has already written becomes NAME-2, NAME-3 and so on.
  std::filesystem::path Write(std::string_view name, const Report& report);

 private:
  std::filesystem::path path_;
  std::map<std::string, int> uses_;
};

}  // namespace senone

#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "bin/command-line.h"
#include "cudamatrix/device.h"
#include "cudamatrix/profile/report-folder.h"

namespace senone {

void ReportIgnoredTuning(const std::string& path, const std::string& reason);

/// --device, --precision, --tuning, --profile and --profile-out, which every command that computes takes.
class DeviceOptions {
 public:
  using Work = std::function<void(Device&, ElementType)>;

  explicit DeviceOptions(CommandLine& command_line);
  DeviceOptions(const DeviceOptions&) = delete;
  DeviceOptions& operator=(const DeviceOptions&) = delete;

  /// Opens the device, says which it is, calls `work` and then reports its profile, if that was asked for.
  void Run(const Work& work) { Run("", work); }
  /// For a command with several pieces of work. The files of each one's report take its name.
  void Run(std::string_view name, const Work& work);

 private:
  void Open();
  void ApplyTuning();
  void ReportProfile(std::string_view name, ElementType precision);

  std::string command_;
  std::string device_name_ = "auto";
  std::string precision_name_ = "auto";
  std::string tuning_;
  bool profile_ = false;
  std::optional<std::string> profile_out_;

  Device* device_ = nullptr;
  std::optional<ReportFolder> reports_;
  std::optional<Ceilings> ceilings_;
};

}  // namespace senone

#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "bin/command-line.h"
#include "cudamatrix/device.h"
#include "cudamatrix/profile/report-folder.h"

namespace senone {

void ReportIgnoredTuning(const std::string& path, const std::string& reason);

struct DeviceSettings {
  static constexpr const char* kProfileHelp = "print the device's time by function and by layer";

  /// Takes the tuning file from the environment.
  explicit DeviceSettings(std::string command_text);

  /// The title of a profile.
  std::string command;
  std::string device = "auto";
  std::string precision = "auto";
  /// Whether "auto" may choose bf16 on the CPU too.
  bool auto_bf16_on_cpu = true;
  std::string tuning;
  bool profile = false;
  std::optional<std::string> profile_out;
};

/// --device, --precision, --tuning, --profile and --profile-out, which every command that computes takes.
class DeviceOptions {
 public:
  using Work = std::function<void(Device&, ElementType)>;

  explicit DeviceOptions(CommandLine& command_line);
  explicit DeviceOptions(DeviceSettings settings) : settings_(std::move(settings)) {}
  DeviceOptions(const DeviceOptions&) = delete;
  DeviceOptions& operator=(const DeviceOptions&) = delete;

  /// They may change until the first Run.
  DeviceSettings& settings() { return settings_; }
  /// Opens the device, says which it is, calls `work` and then reports its profile, if that was asked for.
  void Run(const Work& work) { Run("", work); }
  /// For a command with several pieces of work. The files of each one's report take its name.
  void Run(std::string_view name, const Work& work);

 private:
  void Open();
  void ApplyTuning();
  void ReportProfile(std::string_view name, ElementType precision);

  DeviceSettings settings_;
  Device* device_ = nullptr;
  std::optional<ReportFolder> reports_;
  std::optional<Ceilings> ceilings_;
};

}  // namespace senone

#pragma once

#include <functional>
#include <string>

#include "bin/command-line.h"
#include "cudamatrix/device.h"

namespace senone {

/// --device, --precision and --profile, which every command that computes takes.
class DeviceOptions {
 public:
  explicit DeviceOptions(CommandLine& command_line);
  DeviceOptions(const DeviceOptions&) = delete;
  DeviceOptions& operator=(const DeviceOptions&) = delete;

  /// Opens the device, says which it is, calls `work` and then prints its profile, if that was asked for.
  void Run(const std::function<void(Device&, ElementType)>& work);

 private:
  std::string device_name_ = "auto";
  std::string precision_name_ = "auto";
  bool profile_ = false;
  Device* device_ = nullptr;
};

}  // namespace senone

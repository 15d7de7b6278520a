#pragma once

#include <string>

#include "bin/device-options.h"
#include "bin/kaldi/common/kaldi-options.h"

namespace senone {

/// Kaldi's --use-gpu, with Senone's --precision and --profile.
class KaldiDeviceOptions {
 public:
  /// `use_gpu` is the tool's default.
  KaldiDeviceOptions(KaldiOptions& options, std::string use_gpu);
  KaldiDeviceOptions(const KaldiDeviceOptions&) = delete;
  KaldiDeviceOptions& operator=(const KaldiDeviceOptions&) = delete;

  /// Opens the device, calls `work` with it and the precision, and then reports the profile if that was asked for.
  void Run(const DeviceOptions::Work& work);

 private:
  std::string use_gpu_;
  DeviceSettings settings_;
};

}  // namespace senone

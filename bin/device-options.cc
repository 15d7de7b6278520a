#include "bin/device-options.h"

#include <fmt/core.h>

#include "nnet/parameters.h"

namespace senone {

DeviceOptions::DeviceOptions(CommandLine& command_line) {
  command_line.Option("device", "DEVICE", &device_name_, "auto, cpu, cuda or cuda:N");
  command_line.Option("precision", "TYPE", &precision_name_, "bf16, float32, or auto for bf16 on a GPU that has it");
  command_line.Flag("profile", &profile_, "print the device's time by function");
}

void DeviceOptions::Run(const std::function<void(Device&, ElementType)>& work) {
  if (!IsDeviceName(device_name_))
    throw UsageError(fmt::format("--device takes auto, cpu, cuda or cuda:N, not '{}'", device_name_));
  CheckChoice("precision", precision_name_, {"auto", "bf16", "float32"});
  if (device_ == nullptr) {
    const DeviceChoice choice = ChooseDevice(device_name_);
    device_ = &choice.device;
    fmt::print(stderr, "device:       {}{}\n", device_->properties().name,
               choice.why_not_gpu.empty() ? "" : " (no GPU: " + choice.why_not_gpu + ")");
  }
  const ElementType named = precision_name_ == "bf16" ? ElementType::kBf16 : ElementType::kFloat;
  if (profile_) device_->profiler().Start();
  work(*device_, precision_name_ == "auto" ? DefaultPrecision(*device_) : named);
  if (profile_) fmt::print(stderr, "{}", ProfileTable(device_->profiler().Stop()));
}

}  // namespace senone

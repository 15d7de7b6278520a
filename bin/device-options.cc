#include "bin/device-options.h"

#include <fmt/core.h>

#include <cstdlib>

#include "cudamatrix/tuning/tuning-database.h"
#include "nnet/parameters.h"

namespace senone {

void ReportIgnoredTuning(const std::string& path, const std::string& reason) {
  fmt::print(stderr, "ignored the tuning file {}: {}\n", path, reason);
}

DeviceOptions::DeviceOptions(CommandLine& command_line) : command_(command_line.Text()) {
  command_line.Option("device", "DEVICE", &device_name_, "auto, cpu, cuda or cuda:N");
  command_line.Option("precision", "TYPE", &precision_name_, "bf16, float32, or auto for bf16 on a GPU that has it");
  if (const char* path = std::getenv("SENONE_TUNING")) tuning_ = path;
  command_line.Option("tuning", "FILE", &tuning_,
                      "from 'senone tune', or none for no database; $SENONE_TUNING sets it too");
  command_line.Flag("profile", &profile_, "print the device's time by function and by layer");
  command_line.Option("profile-out", "DIR", &profile_out_, "--profile, and write a web page, JSON and a trace in DIR");
}

void DeviceOptions::Run(std::string_view name, const Work& work) {
  if (device_ == nullptr) Open();
  const ElementType named = precision_name_ == "bf16" ? ElementType::kBf16 : ElementType::kFloat;
  const ElementType precision = precision_name_ == "auto" ? DefaultPrecision(*device_) : named;
  const bool profiled = profile_ || reports_;
  if (profiled) device_->profiler().Start();
  work(*device_, precision);
  if (profiled) ReportProfile(name, precision);
}

void DeviceOptions::Open() {
  if (!IsDeviceName(device_name_))
    throw UsageError(fmt::format("--device takes auto, cpu, cuda or cuda:N, not '{}'", device_name_));
  CheckChoice("precision", precision_name_, {"auto", "bf16", "float32"});
  if (profile_out_) reports_.emplace(*profile_out_);
  const DeviceChoice choice = ChooseDevice(device_name_);
  device_ = &choice.device;
  fmt::print(stderr, "device:       {}{}\n", device_->properties().name,
             choice.why_not_gpu.empty() ? "" : " (no GPU: " + choice.why_not_gpu + ")");
  ApplyTuning();
}

void DeviceOptions::ApplyTuning() {
  if (tuning_ == "none") return device_->tuner().Clear();
  try {
    if (!tuning_.empty()) device_->tuner().Use(TuningDatabase::Read(tuning_));
  } catch (const Error& error) {
    ReportIgnoredTuning(tuning_, error.what());
  }
}

void DeviceOptions::ReportProfile(std::string_view name, ElementType precision) {
  Report report{.title = name.empty() ? command_ : fmt::format("{}: {}", name, command_),
                .profile = device_->profiler().Finish(),
                .precision = precision,
                .scope_noun = "layer"};
  fmt::print(stderr, "{}", ReportTables(report));
  if (!reports_) return;
  if (!ceilings_) ceilings_ = MeasureCeilings(*device_, precision);
  report.ceilings = *ceilings_;
  fmt::print(stderr, "report:       {}\n", reports_->Write(name.empty() ? "profile" : name, report).string());
}

}  // namespace senone

#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <ostream>
#include <string_view>
#include <vector>

#include "cudamatrix/device.h"
#include "cudamatrix/error.h"

namespace senone {

struct TestTarget {
  const char* device;
  ElementType type;
};

inline std::ostream& operator<<(std::ostream& out, const TestTarget& target) {
  return out << target.device << "_" << NameOf(target.type);
}

/// A test that runs once for each device and element type. Without a GPU, the GPU's runs are skipped, or fail if
/// SENONE_REQUIRE_GPU=1.
class DeviceTest : public testing::TestWithParam<TestTarget> {
 protected:
  void SetUp() override {
    try {
      device_ = &ChooseDevice(GetParam().device).device;
    } catch (const Error& error) {
      const char* required = std::getenv("SENONE_REQUIRE_GPU");
      if (required != nullptr && std::string_view(required) == "1") FAIL() << error.what();
      GTEST_SKIP() << error.what();
    }
  }

  Device& device() const { return *device_; }
  static ElementType type() { return GetParam().type; }

 private:
  Device* device_ = nullptr;
};

inline std::vector<TestTarget> OnBothDevices(const std::vector<ElementType>& types = {ElementType::kFloat}) {
  std::vector<TestTarget> targets;
  for (const char* device : {"cpu", "cuda"}) {
    for (const ElementType type : types) targets.push_back({device, type});
  }
  return targets;
}

/// Declares a suite of DeviceTests for the element types given, or for float. Its tests are named like
/// Suite.Test/cuda_bf16.
#define SENONE_DEVICE_SUITE(Suite, ...)                                                          \
  class Suite : public DeviceTest {};                                                            \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(OnBothDevices(__VA_OPT__({__VA_ARGS__}))), \
                           testing::PrintToStringParamName())

}  // namespace senone

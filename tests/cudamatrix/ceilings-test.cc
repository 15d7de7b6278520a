#include "cudamatrix/ceilings.h"

#include <cmath>

#include "tests/support/device-test.h"

namespace senone {
namespace {

SENONE_DEVICE_SUITE(CeilingsTest, ElementType::kBf16, ElementType::kFloat, ElementType::kDouble);

TEST_P(CeilingsTest, AreFiniteAndPositive) {
  const Ceilings ceilings = MeasureCeilings(device(), type());
  for (const double rate : {ceilings.bytes_per_second, ceilings.flops_per_second}) {
    EXPECT_TRUE(std::isfinite(rate));
    EXPECT_GT(rate, 0);
  }
}

}  // namespace
}  // namespace senone

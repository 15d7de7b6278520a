#include "cudamatrix/cu-rand.h"

#include "cudamatrix/cu-matrix.h"

namespace senone {

void CuRand::Fill(const char* name, Distribution distribution, MatrixView<float> x) {
  if (x.rows() == 0 || x.cols() == 0) return;
  CheckSameDevice(name, &device_, x.device());
  // Generators fill an even count of consecutive values, which a view need not be.
  const CuVector<float> drawn(device_, RoundUp(x.rows() * x.cols(), 2), Contents::kUndefined);
  device_.Launch({name, static_cast<double>(drawn.size()) * sizeof(float)},
                 [&] { source_->Generate(distribution, drawn.data(), drawn.size()); });
  Copy(MatrixView(device_, drawn.data(), x.rows(), x.cols()), x);
}

}  // namespace senone

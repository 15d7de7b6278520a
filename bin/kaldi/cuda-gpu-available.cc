#include "bin/kaldi/common/kaldi-tool.h"
#include "cudamatrix/device.h"
#include "src/io/kaldi-log.h"

namespace senone {
namespace {

// Kaldi's training scripts stop unless this succeeds, and that of a Kaldi built without CUDA never does.
int Run(KaldiOptions& options) {
  options.Parse(0);
  const bool available = Device::HasGpu();
  KaldiLog(available ? "a GPU is available"
                     : "this machine or this build has no GPU; to train on the CPU, pass --skip-cuda-check true");
  return available ? 0 : 1;
}

const KaldiTool kTool("cuda-gpu-available", "", "Exits with status 0 if there is a GPU, and otherwise 1.", Run);

}  // namespace
}  // namespace senone

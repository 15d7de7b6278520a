#include <cuda_runtime_api.h>
#include <fmt/core.h>
#include <nvtx3/nvToolsExt.h>

#include "cudamatrix/cuda/built-for.h"
#include "cudamatrix/cuda/cublas-products.h"
#include "cudamatrix/cuda/cuda-random.h"
#include "cudamatrix/cuda/cuda-solver.h"
#include "cudamatrix/cuda/cuda-support.h"
#include "cudamatrix/device.h"
#include "cudamatrix/error.h"

namespace senone {
namespace {

class CudaEvent final : public Event {
 public:
  CudaEvent(int gpu, cudaStream_t stream) : gpu_(gpu), stream_(stream) {
    CheckCuda(cudaEventCreate(&event_), "creating an event");
  }
  CudaEvent(const CudaEvent&) = delete;
  CudaEvent& operator=(const CudaEvent&) = delete;
  ~CudaEvent() override { cudaEventDestroy(event_); }

  void Record() override {
    cudaStreamCaptureStatus status{};
    CheckCuda(cudaStreamIsCapturing(stream_, &status), "recording an event");
    // Only an external event is recorded anew by each replay of a graph.
    const unsigned flags = status == cudaStreamCaptureStatusActive ? cudaEventRecordExternal : cudaEventRecordDefault;
    CheckCuda(cudaEventRecordWithFlags(event_, stream_, flags), "recording an event");
  }

  void Wait() const override {
    CheckCuda(cudaSetDevice(gpu_), "waiting for the GPU");  // A thread that is new to CUDA would open GPU 0.
    CheckCuda(cudaEventSynchronize(event_), "waiting for the GPU");
  }

  bool IsReached() const override {
    const cudaError_t status = cudaEventQuery(event_);
    if (status == cudaErrorNotReady) {
      cudaGetLastError();  // Else the next kernel launch might be blamed.
      return false;
    }
    CheckCuda(status, "asking after an event");
    return true;
  }

  double SecondsSince(const Event& earlier) const override {
    Wait();
    float milliseconds = 0;
    CheckCuda(cudaEventElapsedTime(&milliseconds, dynamic_cast<const CudaEvent&>(earlier).event_, event_),
              "reading a time");
    return 1e-3 * milliseconds;
  }

 private:
  int gpu_;
  cudaStream_t stream_;
  cudaEvent_t event_ = nullptr;
};

/// The pool's view of an allocator: null for too little memory, an exception for anything else.
void* AllocateWith(cudaError_t (*allocate)(void**, size_t), int gpu, size_t bytes) {
  CheckCuda(cudaSetDevice(gpu), "allocating memory");  // A thread that is new to CUDA would open GPU 0.
  void* block = nullptr;
  const cudaError_t status = allocate(&block, bytes);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();  // Else the next kernel launch would be blamed.
    return nullptr;
  }
  CheckCuda(status, "allocating memory");
  return block;
}

Device::Properties OpenGpu(int index) {
  int driver = 0;
  int count = 0;
  CheckCuda(cudaDriverGetVersion(&driver), "looking for a GPU");
  if (driver == 0) throw Error("no NVIDIA driver is installed");
  CheckCuda(cudaGetDeviceCount(&count), "looking for a GPU");
  if (index >= count) throw Error(fmt::format("there is no GPU {}: this machine shows {}", index, count));
  CheckCuda(cudaSetDevice(index), "opening the GPU");
  cudaDeviceProp card{};
  CheckCuda(cudaGetDeviceProperties(&card, index), "opening the GPU");
  if (card.major * 10 + card.minor < 75) throw Error(fmt::format("{} is older than Turing", card.name));
  return {.name = card.name,
          .is_gpu = true,
          .has_bf16_products = card.major >= 8,
          .fuses_products = RunsHopperCode(),
          .processors = card.multiProcessorCount};
}

struct Queue {
  explicit Queue(const Device& device) {
    constexpr size_t kMostBlocksPerProcessor = 32;
    const size_t counter_bytes = sizeof(uint32_t) * kMostBlocksPerProcessor * device.properties().processors;
    CheckCuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "opening the GPU");
    CheckCuda(cudaMalloc(&block_counters, counter_bytes), "opening the GPU");
    CheckCuda(cudaMemsetAsync(block_counters, 0, counter_bytes, stream), "opening the GPU");
  }

  /// Marks the end of its work so far. Calling the result makes `other` wait for that.
  std::function<void()> Mark(const Queue& other) const {
    cudaEvent_t event = nullptr;
    CheckCuda(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "creating an event");
    const std::shared_ptr<CUevent_st> owner(event, cudaEventDestroy);
    CheckCuda(cudaEventRecord(event, stream), "recording an event");
    return [owner, waiter = other.stream] { CheckCuda(cudaStreamWaitEvent(waiter, owner.get()), "joining work"); };
  }

  cudaStream_t stream = nullptr;
  void* block_counters = nullptr;
};

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(int index) : Device(OpenGpu(index)), index_(index) {
    Use(main_);
    const auto attribute = [&](cudaDeviceAttr which) {
      int value = 0;
      CheckCuda(cudaDeviceGetAttribute(&value, which, index), "opening the GPU");
      return value;
    };
    const std::string architecture = fmt::format("sm_{}{}", attribute(cudaDevAttrComputeCapabilityMajor),
                                                 attribute(cudaDevAttrComputeCapabilityMinor));
    tuner().Identify({"NVIDIA", architecture, properties().name, products_.Version()});
  }

  int index() const { return index_; }

  MemoryPool& Memory() override { return memory_; }
  MemoryPool& StagingMemory() override { return staging_; }
  void Synchronize() override { CheckCuda(cudaStreamSynchronize(stream_), "waiting for the GPU"); }
  std::unique_ptr<Event> NewEvent() override { return std::make_unique<CudaEvent>(index_, stream_); }
  Solver& solver() override { return *solver_; }
  void PushRange(const char* name) override { nvtxRangePushA(name); }
  void PopRange() override { nvtxRangePop(); }
  void Multiply(const Product& product) override { products_.Multiply(product, stream_); }
  void Draw(const RandomDraw& draw, TensorView x) override { DrawOnGpu(draw, x); }

  std::function<void()> Capture(const std::function<void()>& work) override {
    CheckCuda(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeRelaxed), "capturing a graph");
    cudaGraph_t graph = nullptr;
    try {
      work();
    } catch (...) {
      if (cudaStreamEndCapture(stream_, &graph) == cudaSuccess) cudaGraphDestroy(graph);
      throw;
    }
    CheckCuda(cudaStreamEndCapture(stream_, &graph), "capturing a graph");
    const std::shared_ptr<CUgraph_st> graph_owner(graph, cudaGraphDestroy);
    cudaGraphExec_t runnable = nullptr;
    CheckCuda(cudaGraphInstantiate(&runnable, graph, 0), "preparing a graph");
    return [stream = stream_, owner = std::shared_ptr<CUgraphExec_st>(runnable, cudaGraphExecDestroy)] {
      CheckCuda(cudaGraphLaunch(owner.get(), stream), "replaying a graph");
    };
  }

  void CopyRows(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t row_bytes,
                size_t rows) override {
    CheckCuda(rows == 1
                  ? cudaMemcpyAsync(to, from, row_bytes, cudaMemcpyDefault, stream_)
                  : cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, row_bytes, rows, cudaMemcpyDefault, stream_),
              "Copy");
  }

  void ZeroRows(void* to, size_t pitch, size_t row_bytes, size_t rows) override {
    CheckCuda(rows == 1 ? cudaMemsetAsync(to, 0, row_bytes, stream_)
                        : cudaMemset2DAsync(to, pitch, 0, row_bytes, rows, stream_),
              "SetZero");
  }

 private:
  std::function<void()> StartAside(std::function<void()> work) override {
    main_.Mark(aside_)();
    Use(aside_);
    try {
      work();
    } catch (...) {
      Use(main_);
      throw;
    }
    Use(main_);
    return aside_.Mark(main_);
  }

  void Use(const Queue& queue) { UseQueue(stream_ = queue.stream, static_cast<uint32_t*>(queue.block_counters)); }

  int index_;
  Queue main_{*this};
  Queue aside_{*this};
  cudaStream_t stream_ = nullptr;
  MemoryPool memory_{properties().name, [this](size_t bytes) { return AllocateWith(cudaMalloc, index_, bytes); },
                     cudaFree};
  MemoryPool staging_{"the host (page-locked)",
                      [this](size_t bytes) { return AllocateWith(cudaMallocHost, index_, bytes); }, cudaFreeHost};
  // Loaded with the device, so that "auto" can still fall back to the CPU when cuBLAS is missing.
  CublasProducts products_{memory_, tuner()};
  std::unique_ptr<Solver> solver_ = NewCudaSolver(*this);
};

}  // namespace

bool Device::HasGpu() {
  int driver = 0;
  int count = 0;
  return cudaDriverGetVersion(&driver) == cudaSuccess && driver != 0 && cudaGetDeviceCount(&count) != cudaErrorNoDevice;
}

Device& Device::Gpu(int index) {
  // Never destroyed: the CUDA runtime may shut down before static objects do.
  static auto* const kDevice = new CudaDevice(index);
  if (kDevice->index() != index)
    throw Error(fmt::format("cannot open GPU {}: GPU {} is in use", index, kDevice->index()));
  return *kDevice;
}

}  // namespace senone

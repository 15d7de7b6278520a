#include <fmt/core.h>

#include <array>

#include "cudamatrix/collective.h"
#include "cudamatrix/cuda/cuda-support.h"
#include "cudamatrix/error.h"

namespace senone {
namespace {

/// The little that is needed of NCCL 2. Its header is no part of the CUDA toolkit.
struct Nccl {
  using Id = std::array<char, 128>;
  using Communicator = struct NcclCommunicator*;
  static constexpr int kFloat = 7;
  static constexpr int kDouble = 8;
  static constexpr int kSum = 0;

  void Check(int status, const char* what) const {
    if (status != 0)
      throw Error(fmt::format("NCCL failed in {}: {}. {}", what, describe(status), describe_last(nullptr)));
  }

  SharedLibrary library = OpenCudaLibrary("nccl", 2);
  int (*new_id)(Id*) = library.Find<int(Id*)>("ncclGetUniqueId");
  int (*join)(Communicator*, int, Id, int) = library.Find<int(Communicator*, int, Id, int)>("ncclCommInitRank");
  using AllReduce = int(const void*, void*, size_t, int, int, Communicator, cudaStream_t);
  AllReduce* all_reduce = library.Find<AllReduce>("ncclAllReduce");
  const char* (*describe)(int) = library.Find<const char*(int)>("ncclGetErrorString");
  const char* (*describe_last)(Communicator) = library.Find<const char*(Communicator)>("ncclGetLastError");
};

/// Its communicator lasts as long as the program: destroying one waits for ranks that may have died.
class NcclCollective final : public Collective {
 public:
  NcclCollective(Device& gpu, int rank, int ranks, const std::function<void(std::span<char>)>& broadcast) : gpu_(gpu) {
    Nccl::Id id{};
    if (rank == 0) nccl_.Check(nccl_.new_id(&id), "starting");
    broadcast(id);
    nccl_.Check(nccl_.join(&communicator_, ranks, id, rank), "joining the ranks, of which each needs its own GPU");
    // First in line, so that the other ranks do not wait while this one's backward pass fills the GPU.
    int most_urgent = 0;
    CheckCuda(cudaDeviceGetStreamPriorityRange(nullptr, &most_urgent), kWhat);
    CheckCuda(cudaStreamCreateWithPriority(&stream_, cudaStreamNonBlocking, most_urgent), kWhat);
    CheckCuda(cudaEventCreateWithFlags(&event_, cudaEventDisableTiming), kWhat);
  }
  NcclCollective(const NcclCollective&) = delete;
  NcclCollective& operator=(const NcclCollective&) = delete;
  ~NcclCollective() override {
    cudaEventDestroy(event_);
    cudaStreamDestroy(stream_);
  }

  void StartSum(TensorView x) override {
    Order(DeviceStream(), stream_);
    const int type = x.type() == ElementType::kDouble ? Nccl::kDouble : Nccl::kFloat;
    nccl_.Check(nccl_.all_reduce(x.data(), x.data(), x.rows() * x.cols(), type, Nccl::kSum, communicator_, stream_),
                kWhat);
  }
  void AwaitSums() override { Order(stream_, DeviceStream()); }

 private:
  static constexpr const char* kWhat = "summing over the ranks";

  cudaStream_t DeviceStream() const { return static_cast<cudaStream_t>(gpu_.properties().stream); }
  /// What `later` gets from now on waits for all that `earlier` has.
  void Order(cudaStream_t earlier, cudaStream_t later) const {
    CheckCuda(cudaEventRecord(event_, earlier), kWhat);
    CheckCuda(cudaStreamWaitEvent(later, event_), kWhat);
  }

  Device& gpu_;
  Nccl nccl_;
  Nccl::Communicator communicator_ = nullptr;
  cudaStream_t stream_ = nullptr;
  cudaEvent_t event_ = nullptr;
};

}  // namespace

std::unique_ptr<Collective> NewNcclCollective(Device& gpu, int rank, int ranks,
                                              const std::function<void(std::span<char>)>& broadcast) {
  return std::make_unique<NcclCollective>(gpu, rank, ranks, broadcast);
}

}  // namespace senone

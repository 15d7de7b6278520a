#include "src/cluster/ranks.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <omp.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "cudamatrix/error.h"
#include "cudamatrix/gpus.h"
#include "src/io/text.h"

namespace senone {
namespace {

std::string Environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

/// How many processes a launcher says that it started, or 0.
int LaunchedCount() {
  if (Environment("SENONE_MPI") == "none") return 0;
  if (const auto count = ParseNumber<int>(Environment("OMPI_COMM_WORLD_SIZE"))) return *count;
  // Slurm also starts a lone command, on clusters that may have no MPI.
  for (const char* name : {"PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const auto count = ParseNumber<int>(Environment(name))) return *count > 1 ? *count : 0;
  }
  return 0;
}

std::string LibraryName() {
  if (std::string name = Environment("SENONE_MPI"); !name.empty()) return name;
  constexpr const char* kOpenMpi = "libmpi.so.40";
  if (!Environment("PMI_SIZE").empty() || Environment("PMIX_RANK").empty() || !SharedLibrary::Exists(kOpenMpi)) {
    for (const char* mpich : {"libmpi.so.12", "libmpich.so.12"}) {
      if (SharedLibrary::Exists(mpich)) return mpich;
    }
  }
  return kOpenMpi;
}

class MpiCollective final : public Collective {
 public:
  explicit MpiCollective(const Mpi& mpi) : mpi_(mpi) {}
  void StartSum(TensorView x) override { mpi_.Sum(x); }
  void AwaitSums() override {}

 private:
  const Mpi& mpi_;
};

}  // namespace

void Ranks::Join(int launched) {
  const Mpi& mpi = mpi_.emplace(LibraryName());
  in_job_ = mpi.InJob();
  if (count() != launched) {
    throw Error(fmt::format(
        "{} processes were launched, but {} sees {}; use the launcher of that MPI, or srun --mpi=pmix. For processes "
        "that train apart, set SENONE_MPI=none",
        launched, LibraryName(), count()));
  }
  in_machine_ = mpi.InMachine();
  // Threads that wait spin, so ranks that are not bound to cores must not each take them all.
  if (Environment("OMP_NUM_THREADS").empty()) {
    const int share = static_cast<int>(std::thread::hardware_concurrency()) / in_machine_.ranks;
    omp_set_num_threads(std::clamp(share, 1, omp_get_num_procs()));
  }
}

void Ranks::Run(const std::string& program, const std::function<void(const Ranks&)>& work) {
  Ranks ranks;
  const int launched = LaunchedCount();
  if (launched == 0) return work(ranks);
  ranks.Join(launched);
  const Mpi& mpi = ranks.mpi_.value();
  const int errors = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
  if (!ranks.IsFirst() && std::freopen("/dev/null", "w", stderr) == nullptr) mpi.Abort(EXIT_FAILURE);
  try {
    work(ranks);
  } catch (const std::exception& error) {
    // Most errors strike all ranks. The first gets the time to report its own, and to end the others.
    if (!ranks.IsFirst()) sleep(3);
    const std::string where = ranks.IsFirst() ? "" : fmt::format(" on rank {}", ranks.index());
    dprintf(errors, "%s: error%s: %s\n", program.c_str(), where.c_str(), error.what());
    mpi.Abort(EXIT_FAILURE);
  }
  mpi.Finalize();
}

std::string Ranks::OwnDevice(const std::string& name) const {
  const int gpus = mpi_ && (name == "auto" || name == "cuda") ? CountGpus() : 0;
  // A launcher may show each rank only its own.
  return gpus == 0 ? name : fmt::format("cuda:{}", in_machine_.rank % gpus);
}

void Ranks::Broadcast(std::span<char> bytes) const {
  if (mpi_) mpi_->Broadcast(bytes);
}

std::string Ranks::Broadcast(std::string text) const {
  text.resize(Max(IsFirst() ? std::ssize(text) : 0));
  Broadcast(std::span(text));
  return text;
}

std::unique_ptr<Collective> Ranks::NewCollective(Device& device) const {
  if (!mpi_) return nullptr;
  const bool is_gpu = device.properties().is_gpu;
  if (Max(is_gpu ? 1 : 0) == 1 && !is_gpu) throw Error("it has no GPU, and other ranks have; give --device");
  if (!is_gpu) return std::make_unique<MpiCollective>(*mpi_);
  return NewNcclCollective(device, index(), count(), [this](std::span<char> bytes) { Broadcast(bytes); });
}

}  // namespace senone

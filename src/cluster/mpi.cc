#include "src/cluster/mpi.h"

#include <algorithm>
#include <cstdlib>

namespace senone {
namespace {

/// MPI counts in ints.
constexpr int64_t kMostAtOnce = int64_t{1} << 30U;

}  // namespace

Mpi::Handles Mpi::HandlesOf(const SharedLibrary& library) {
  std::vector<char> version(8192);  // The longer of the two limits.
  int length = 0;
  library.Find<int(char*, int*)>("MPI_Get_library_version")(version.data(), &length);
  if (!std::string_view(version.data()).starts_with("Open MPI"))
    return {0x44000000, 0x1c000000, 0x4c00010d, 0x4c00083a, 0x4c00040a, 0x4c00080b, 0x58000001, 0x58000003, -1, 1};
  const auto find = [&](const std::string& name) {
    return reinterpret_cast<Handle>(library.Find<char>(("ompi_mpi_" + name).c_str()));
  };
  return {find("comm_world"),
          find("info_null"),
          find("byte"),
          find("int64_t"),
          find("float"),
          find("double"),
          find("op_max"),
          find("op_sum"),
          1,
          0};
}

Mpi::Mpi(const std::string& library)
    : library_(library, "put MPI's library on LD_LIBRARY_PATH, or name it in SENONE_MPI"),
      handles_(HandlesOf(library_)) {
  constexpr int kThreadFunneled = 1;
  int provided = 0;
  Call("MPI_Init_thread", nullptr, nullptr, kThreadFunneled, &provided);
  Call("MPI_Comm_split_type", handles_.world, handles_.shared_memory, 0, handles_.no_info, &machine_);
}

Mpi::Place Mpi::PlaceIn(Handle communicator) const {
  Place place;
  Call("MPI_Comm_rank", communicator, &place.rank);
  Call("MPI_Comm_size", communicator, &place.ranks);
  return place;
}

std::vector<std::string> Mpi::GatherInMachine(const std::string& own) const {
  std::vector<std::string> all(InMachine().ranks);
  all[InMachine().rank] = own;
  for (int rank = 0; rank < std::ssize(all); ++rank) {
    size_t size = all[rank].size();
    Broadcast({reinterpret_cast<char*>(&size), sizeof size}, rank, machine_);
    all[rank].resize(size);
    Broadcast(all[rank], rank, machine_);
  }
  return all;
}

void Mpi::Broadcast(std::span<char> bytes, int from, Handle communicator) const {
  for (int64_t first = 0; first < std::ssize(bytes); first += kMostAtOnce) {
    const auto count = static_cast<int>(std::min(kMostAtOnce, std::ssize(bytes) - first));
    Call("MPI_Bcast", bytes.data() + first, count, handles_.byte, from, communicator);
  }
}

void Mpi::Reduce(void* values, int64_t count, Handle type, Handle operation) const {
  Call("MPI_Allreduce", handles_.in_place, values, static_cast<int>(count), type, operation, handles_.world);
}

int64_t Mpi::Max(int64_t value) const {
  Reduce(&value, 1, handles_.int64, handles_.max);
  return value;
}

void Mpi::Sum(TensorView x) const {
  Reduce(x.data(), x.rows() * x.cols(), x.type() == ElementType::kDouble ? handles_.real64 : handles_.real32,
         handles_.sum);
}

void Mpi::Finalize() const { Call("MPI_Finalize"); }

void Mpi::Abort(int status) const {
  Call("MPI_Abort", handles_.world, status);
  std::_Exit(status);
}

}  // namespace senone

#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "cudamatrix/shared-library.h"
#include "cudamatrix/views.h"

namespace senone {

/// The few calls of MPI that training needs, over all processes of a job. The library is loaded at run time, and may
/// have Open MPI's binary interface or MPICH's, which Intel's, Cray's and MVAPICH share. MPI ends the job on any error.
class Mpi {
 public:
  struct Place {
    int rank = 0;
    int ranks = 1;
  };

  /// Once in a program. Only this thread may call the methods.
  explicit Mpi(const std::string& library);

  Place InJob() const { return PlaceIn(handles_.world); }
  /// Among the processes on this machine.
  Place InMachine() const { return PlaceIn(machine_); }
  /// From the first in the job.
  void Broadcast(std::span<char> bytes) const { Broadcast(bytes, 0, handles_.world); }
  /// That of each process on this machine.
  std::vector<std::string> GatherInMachine(const std::string& own) const;
  int64_t Max(int64_t value) const;
  /// Floats or doubles on the host, without gaps.
  void Sum(TensorView x) const;
  void Finalize() const;
  [[noreturn]] void Abort(int status) const;

 private:
  /// An address in Open MPI and an int in MPICH. A register passes either.
  using Handle = intptr_t;

  struct Handles {
    Handle world, no_info, byte, int64, real32, real64, max, sum, in_place;
    int shared_memory;
  };

  static Handles HandlesOf(const SharedLibrary& library);
  Place PlaceIn(Handle communicator) const;
  void Broadcast(std::span<char> bytes, int from, Handle communicator) const;
  void Reduce(void* values, int64_t count, Handle type, Handle operation) const;
  template <class... Arguments>
  void Call(const char* name, Arguments... arguments) const {
    library_.Find<int(Arguments...)>(name)(arguments...);
  }

  SharedLibrary library_;
  Handles handles_;
  Handle machine_ = 0;
};

}  // namespace senone

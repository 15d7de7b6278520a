#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "cudamatrix/collective.h"
#include "src/cluster/mpi.h"

namespace senone {

/// The processes that mpirun or srun started together, or else this one alone, which needs no MPI. All must call the
/// methods that exchange something, in the same order.
class Ranks {
 public:
  /// Runs `work` on this rank. Only the first has a standard error. If one throws, it prints the error after `program`
  /// and ends them all; a process alone lets the exception through.
  static void Run(const std::string& program, const std::function<void(const Ranks&)>& work);

  int index() const { return in_job_.rank; }
  int count() const { return in_job_.ranks; }
  bool IsFirst() const { return index() == 0; }
  bool IsLast() const { return index() == count() - 1; }
  const Mpi::Place& in_machine() const { return in_machine_; }
  /// `name`, but where it leaves the choice open, a GPU that no other rank on this machine takes if there are enough.
  std::string OwnDevice(const std::string& name) const;

  /// Gives all the first rank's.
  void Broadcast(std::span<char> bytes) const;
  std::string Broadcast(std::string text) const;
  /// That of each rank on this machine.
  std::vector<std::string> GatherInMachine(const std::string& own) const {
    return mpi_ ? mpi_->GatherInMachine(own) : std::vector{own};
  }
  int64_t Max(int64_t value) const { return mpi_ ? mpi_->Max(value) : value; }
  void WaitForAll() const { Max(0); }
  /// Null without a launcher.
  std::unique_ptr<Collective> NewCollective(Device& device) const;

 private:
  void Join(int launched);

  std::optional<Mpi> mpi_;
  Mpi::Place in_job_;
  Mpi::Place in_machine_;
};

}  // namespace senone

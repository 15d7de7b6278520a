#pragma once

#include <memory>

#include "cudamatrix/ops/copy.h"
#include "nnet/batch.h"

namespace senone {

/// A value that the device sends to the host, which goes on meanwhile.
template <class T>
class Download {
 public:
  explicit Download(Device& device) : memory_(device.StagingMemory().Allocate(sizeof(T))), sent_(device.NewEvent()) {
    std::construct_at(value());
  }
  Download(const Download&) = delete;
  Download& operator=(const Download&) = delete;
  ~Download() { WaitUnlessFailed(*sent_); }

  /// Queues the copy of the value, or of a base of it.
  template <class Part = T>
  void Start(std::type_identity_t<VectorView<const Part>> from) {
    Copy(from, VectorView<Part>(Device::Cpu(), value(), 1), CopyMode::kQueued);
    sent_->Record();
  }
  /// The latest that was sent, or else T().
  T& Await() const {
    sent_->Wait();
    return *value();
  }

 private:
  T* value() const { return reinterpret_cast<T*>(memory_.get()); }

  MemoryPool::Block memory_;
  std::unique_ptr<Event> sent_;
};

}  // namespace senone

#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "cudamatrix/device.h"

namespace senone {

/// A GPU's queue on a clock of its own. Its kernels do nothing but take a known time, so a profile of them has a right
/// answer, and the same one on every run.
class SimulatedGpu final : public Device {
 public:
  static constexpr double kEventSeconds = 3e-6;
  static constexpr double kGraphEventSeconds = 5e-6;
  /// The host's time for each node of a new graph.
  static constexpr double kCaptureSeconds = 10e-6;
  /// How far the host may run ahead.
  static constexpr double kQueueSeconds = 2e-3;

  SimulatedGpu() : Device({.name = "simulated", .is_gpu = true}) {}

  void Kernel(const char* name, double seconds) {
    Launch({name, seconds}, [&] {
      Submit([this, seconds] {
        Occupy(seconds);
        kernel_seconds += seconds;
      });
    });
  }
  void HostWork(double seconds) { host_seconds += seconds; }

  double host_seconds = 0;
  double kernel_seconds = 0;
  int waits = 0;
  int events = 0;
  std::vector<std::string> ranges;
  int open_ranges = 0;

  void Synchronize() override { WaitUntil(queue_end_); }
  std::unique_ptr<Event> NewEvent() override {
    ++events;
    return std::make_unique<Point>(*this);
  }
  void PushRange(const char* name) override {
    ranges.emplace_back(name);
    ++open_ranges;
  }
  void PopRange() override { --open_ranges; }

  std::function<void()> Capture(const std::function<void()>& work) override {
    std::vector<std::function<void()>> nodes;
    captured_ = &nodes;
    work();
    captured_ = nullptr;
    HostWork(kCaptureSeconds * static_cast<double>(nodes.size()));
    return [nodes] {
      for (const auto& node : nodes) node();
    };
  }

  Solver& solver() override { return Device::Cpu().solver(); }
  MemoryPool& Memory() override { return Cpu().Memory(); }
  MemoryPool& StagingMemory() override { return Memory(); }
  void CopyRows(void*, size_t, const void*, size_t, size_t, size_t) override {}
  void ZeroRows(void*, size_t, size_t, size_t) override {}
  void Multiply(const Product&) override {}
  void Draw(const RandomDraw&, TensorView) override {}

 private:
  class Point final : public Event {
   public:
    explicit Point(SimulatedGpu& gpu) : gpu_(gpu) {}
    void Record() override {
      const double cost = gpu_.captured_ != nullptr ? kGraphEventSeconds : kEventSeconds;
      gpu_.Submit([this, cost] { seconds_ = gpu_.Occupy(cost); });
    }
    void Wait() const override { gpu_.WaitUntil(seconds_); }
    bool IsReached() const override { return seconds_ <= gpu_.host_seconds; }
    double SecondsSince(const Event& earlier) const override {
      Wait();
      return seconds_ - dynamic_cast<const Point&>(earlier).seconds_;
    }

   private:
    SimulatedGpu& gpu_;
    double seconds_ = 0;
  };

  void Submit(const std::function<void()>& node) { captured_ != nullptr ? captured_->push_back(node) : node(); }

  /// Gives the time at which the device will have done it.
  double Occupy(double seconds) {
    queue_end_ = std::max(queue_end_, host_seconds) + seconds;
    host_seconds = std::max(host_seconds, queue_end_ - kQueueSeconds);
    return queue_end_;
  }

  void WaitUntil(double seconds) {
    if (seconds <= host_seconds) return;
    host_seconds = seconds;
    ++waits;
  }

  double queue_end_ = 0;
  std::vector<std::function<void()>>* captured_ = nullptr;
};

}  // namespace senone

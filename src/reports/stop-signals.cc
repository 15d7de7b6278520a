#include "src/reports/stop-signals.h"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <map>
#include <mutex>

namespace senone {
namespace {

using Clock = std::chrono::steady_clock;

std::atomic<int> received_signal = 0;
std::atomic<Clock::rep> received_at = 0;

std::mutex mutex;
int holders = 0;
std::map<int, struct sigaction> earlier_actions;

// Programs such as `timeout` send each signal twice.
void Receive(int signal) {
  const Clock::duration now = Clock::now().time_since_epoch();
  if (received_signal == 0) {
    received_at = now.count();
    received_signal = signal;
  } else if (signal == SIGINT && now - Clock::duration(received_at) > std::chrono::seconds(1)) {
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }
}

}  // namespace

StopSignals::StopSignals() {
  const std::scoped_lock lock(mutex);
  if (holders++ > 0) return;
  struct sigaction action{};
  action.sa_handler = Receive;
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    sigaction(signal, nullptr, &earlier_actions[signal]);
    if (earlier_actions[signal].sa_handler == SIG_DFL) sigaction(signal, &action, nullptr);  // Under nohup it is not.
  }
}

StopSignals::~StopSignals() {
  const std::scoped_lock lock(mutex);
  if (--holders > 0) return;
  for (const auto& [signal, action] : earlier_actions) sigaction(signal, &action, nullptr);
  if (Received() != 0) std::raise(Received());
}

int StopSignals::Received() { return received_signal; }

}  // namespace senone

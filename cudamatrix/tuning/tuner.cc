#include "cudamatrix/tuning/tuner.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <map>
#include <tuple>

#include "cudamatrix/device.h"
#include "cudamatrix/error.h"
#include "cudamatrix/tuning/tuning-database.h"

namespace senone {

/// The entries that concern one device.
class Tuner::Table {
 public:
  void Add(const TuningDatabase& database, const DeviceIdentity& identity) {
    ++databases_;
    for (const auto& [key, result] : database.entries) {
      if (key.vendor != identity.vendor) continue;
      const int distance = key.device == identity.model ? 0 : (key.architecture == identity.architecture ? 1 : 2);
      by_kernel_[key.kernel].push_back({key, result, distance, databases_});
    }
  }

  /// From the most closely related device, then the latest database, then the nearest shape. Null if there is none.
  const KernelSettings* Find(const TunableLaunch& launch) const {
    // Batches differ in their number of frames, so one size may be a little off.
    constexpr double kMostMismatch = 0.1;
    const auto entries = by_kernel_.find(launch.kernel);
    if (entries == by_kernel_.end()) return nullptr;
    const KernelSettings* best = nullptr;
    std::tuple<int, int, double, double> best_rank;
    for (const auto& [key, result, distance, database] : entries->second) {
      if (int{key.m == launch.m} + int{key.n == launch.n} + int{key.k == launch.k} < 2) continue;
      const auto ratio = [](int64_t a, int64_t b) { return static_cast<double>(a) / static_cast<double>(b); };
      const double mismatch = std::fabs(ratio(launch.m, key.m) * ratio(launch.n, key.n) * ratio(launch.k, key.k) - 1);
      if (mismatch > kMostMismatch || key.precision != NameOf(launch.precision)) continue;
      const std::tuple rank{distance, -database, mismatch, result.microseconds};
      if (best == nullptr || rank < best_rank) std::tie(best, best_rank) = std::pair(&result.settings, rank);
    }
    return best;
  }

 private:
  struct Entry {
    TuningKey key;
    TuningResult result;
    int distance;
    int database;
  };

  std::map<std::string, std::vector<Entry>, std::less<>> by_kernel_;
  int databases_ = 0;
};

/// In trial c, every launch uses its candidate c. So each is timed among its neighbours, with the caches as they leave
/// them, and a whole step needs no more trials than one launch.
class Tuner::Trials {
 public:
  Trials(Device& device, const DeviceIdentity& identity) : device_(device), identity_(identity) {}

  size_t size() const { return size_; }

  void Begin(size_t trial) {
    trial_ = trial;
    next_ = 0;
  }

  Choice Choose(const TunableLaunch& launch, std::span<const KernelSettings> candidates) {
    if (next_ == sites_.size()) {
      Timings& timings = timings_[{identity_.vendor, identity_.architecture, identity_.model, NameOf(launch.precision),
                                   std::string(launch.kernel), launch.m, launch.n, launch.k}];
      sites_.push_back({&timings, {candidates.begin(), candidates.end()}, device_.NewEvent(), device_.NewEvent()});
      if (timings.usual.empty()) timings.usual = candidates.front();
      size_ = std::max(size_, candidates.size());
    }
    const Site& site = sites_[next_++];
    site.begin->Record();
    return Choice(trial_ < candidates.size() ? trial_ : 0, site.end.get());
  }

  void Read(size_t trial) {
    for (const Site& site : sites_) {
      if (trial < site.candidates.size())
        site.timings->seconds[site.candidates[trial]].push_back(site.end->SecondsSince(*site.begin));
    }
  }

  TuningDatabase Results() {
    // A smaller gain is as likely to be noise.
    constexpr double kLeastGain = 0.03;
    TuningDatabase database{identity_.cublas, {}};
    for (auto& [key, timings] : timings_) {
      const double usual = Microseconds(timings.seconds[timings.usual]);
      database.Add(key, {timings.usual, usual});
      for (auto& [settings, seconds] : timings.seconds) {
        if (const double time = Microseconds(seconds); time < (1 - kLeastGain) * usual)
          database.Add(key, {settings, time});
      }
    }
    return database;
  }

 private:
  struct Timings {
    KernelSettings usual;
    std::map<KernelSettings, std::vector<double>> seconds;
  };
  struct Site {
    Timings* timings;
    std::vector<KernelSettings> candidates;
    std::unique_ptr<Event> begin;
    std::unique_ptr<Event> end;
  };

  /// The median, to a hundredth.
  static double Microseconds(std::vector<double>& seconds) {
    std::ranges::sort(seconds);
    return std::max(std::round(1e8 * seconds[seconds.size() / 2]), 1.0) / 100;
  }

  Device& device_;
  const DeviceIdentity& identity_;
  std::map<TuningKey, Timings> timings_;
  std::vector<Site> sites_;
  size_t size_ = 1;
  size_t trial_ = 0;
  size_t next_ = 0;
};

void Tuner::Choice::Done() const {
  if (end_ != nullptr) end_->Record();
}

Tuner::Tuner(Device& device) : device_(device) {}
Tuner::~Tuner() = default;

void Tuner::Identify(DeviceIdentity identity) { identity_ = std::move(identity); }

Tuner::Table& Tuner::table() {
  if (table_ == nullptr) {
    Clear();
    // All of its entries are for GPUs, so the CPU is spared reading it.
    if (!identity_.cublas.empty() && TuningDatabase::Shipped().cublas == identity_.cublas)
      table_->Add(TuningDatabase::Shipped(), identity_);
  }
  return *table_;
}

void Tuner::Use(const TuningDatabase& database) {
  database.CheckCublas(identity_.cublas);
  table().Add(database, identity_);
}

void Tuner::Clear() { table_ = std::make_unique<Table>(); }

bool Tuner::MayDepart(const TunableLaunch& launch) { return trials_ != nullptr || table().Find(launch) != nullptr; }

Tuner::Choice Tuner::Choose(const TunableLaunch& launch, std::span<const KernelSettings> candidates) {
  if (trials_ != nullptr) return trials_->Choose(launch, candidates);
  // Only a candidate is ever run, so no file can make a launch go wrong.
  const KernelSettings* known = table().Find(launch);
  const auto found = known == nullptr ? candidates.end() : std::ranges::find(candidates, *known);
  return Choice(found == candidates.end() ? 0 : found - candidates.begin());
}

TuningDatabase Tuner::Tune(const std::function<void()>& work, double seconds) {
  constexpr int kLeastRounds = 3;
  if (device_.profiler().Running()) throw Error("cannot tune while profiling: each would spoil the other's times");
  Trials trials(device_, identity_);
  trials_ = &trials;
  const auto end_trials = [](Tuner* tuner) { tuner->trials_ = nullptr; };
  const std::unique_ptr<Tuner, decltype(end_trials)> scope(this, end_trials);

  std::vector<std::function<void()>> graphs;
  for (size_t trial = 0; trial < trials.size(); ++trial) {
    const auto run = [&, trial] {
      trials.Begin(trial);
      work();
    };
    run();  // Loads kernels and sizes workspaces.
    graphs.push_back(device_.Capture(run));
  }
  // The trials take turns, so that a drifting clock rate favours none.
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  for (int round = 0; round < kLeastRounds || std::chrono::steady_clock::now() < deadline; ++round) {
    for (size_t trial = 0; trial < graphs.size(); ++trial) {
      graphs[trial]();
      trials.Read(trial);
    }
  }
  device_.Synchronize();
  return trials.Results();
}

}  // namespace senone

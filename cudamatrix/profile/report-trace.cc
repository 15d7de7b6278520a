#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cudamatrix/profile/report.h"

namespace senone {
namespace {

std::string Quoted(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

/// One track of nested slices. It writes their beginnings and ends apart: rounding a start and a duration can make
/// neighbours overlap, and Perfetto drops those.
class Track {
 public:
  Track(const std::string& process, const std::string& name)
      : events_(fmt::format(R"({{"ph":"M","pid":1,"tid":1,"name":"process_name","args":{{"name":{}}}}},)"
                            "\n"
                            R"({{"ph":"M","pid":1,"tid":1,"name":"thread_name","args":{{"name":{}}}}})",
                            Quoted(process), Quoted(name))) {}

  /// A scope stays open for as long as one slice after another is in it.
  void Add(const std::vector<std::string>& scope, const std::string& name, const char* category, double begin,
           double end) {
    CloseScopes(std::ranges::mismatch(open_, scope).in1 - open_.begin());
    while (open_.size() < scope.size()) Begin(open_.emplace_back(scope[open_.size()]), "scope", begin);
    Begin(name, category, begin);
    now_ = std::max(now_, end);
    End();
  }

  std::string Finish() && {
    CloseScopes(0);
    return "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n" + events_ + "\n]}\n";
  }

 private:
  void Begin(const std::string& name, const char* category, double seconds) {
    now_ = std::max(now_, seconds);
    events_ += fmt::format(
        ",\n"
        R"({{"ph":"B","pid":1,"tid":1,"ts":{:.3f},"cat":"{}","name":{}}})",
        1e6 * now_, category, Quoted(name));
  }

  void End() {
    events_ += fmt::format(
        ",\n"
        R"({{"ph":"E","pid":1,"tid":1,"ts":{:.3f}}})",
        1e6 * now_);
  }

  void CloseScopes(size_t kept) {
    for (; open_.size() > kept; open_.pop_back()) End();
  }

  std::string events_;
  std::vector<std::string> open_;
  double now_ = 0;
};

}  // namespace

std::string ReportTrace(const Report& report) {
  using enum Profile::Span::Kind;
  Track track(report.title, report.profile.device);
  for (const auto& [kind, number, begin, end] : report.profile.spans) {
    switch (kind) {
      case kOperation: {
        const Profile::Operation& operation = report.profile.operations[number];
        track.Add(operation.scope, operation.function.name, "operation", begin, end);
        break;
      }
      case kGraph:
        track.Add({}, fmt::format("graph of {} operations", number), "graph", begin, end);
        break;
      case kUntimed:
        track.Add({}, fmt::format("not timed: {} launches", number), "unknown", begin, end);
        break;
      case kLeftOut:
        track.Add({}, fmt::format("left out: {} spans", number), "unknown", begin, end);
        break;
    }
  }
  return std::move(track).Finish();
}

}  // namespace senone

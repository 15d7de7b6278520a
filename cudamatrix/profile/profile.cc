#include "cudamatrix/profile/profile.h"

#include <algorithm>
#include <functional>
#include <string_view>

namespace senone {
namespace {

constexpr std::string_view kToDevice = "CopyToDevice";
constexpr std::string_view kToHost = "CopyToHost";
constexpr std::string_view kWithinDevice = "Copy";

void Add(const FunctionProfile& part, FunctionProfile& total) {
  total.calls += part.calls;
  total.seconds += part.seconds;
  total.bytes += part.bytes;
  total.flops += part.flops;
}

FunctionProfile& FindOrAppend(std::vector<FunctionProfile>& list, const std::string& name) {
  const auto found = std::ranges::find(list, name, &FunctionProfile::name);
  return found != list.end() ? *found : list.emplace_back(FunctionProfile{.name = name});
}

}  // namespace

FunctionProfile Profile::Total() const {
  FunctionProfile total{.name = "total"};
  for (const Operation& operation : operations) Add(operation.function, total);
  return total;
}

double Profile::IdleSeconds() const { return std::max(elapsed_seconds - Total().seconds, 0.0); }

std::vector<FunctionProfile> Profile::Functions() const {
  std::vector<FunctionProfile> functions;
  for (const Operation& operation : operations)
    Add(operation.function, FindOrAppend(functions, operation.function.name));
  std::ranges::stable_sort(functions, std::greater{}, &FunctionProfile::seconds);
  return functions;
}

std::vector<ScopeProfile> Profile::Scopes() const {
  std::vector<ScopeProfile> scopes;
  for (const auto& [path, function] : operations) {
    const std::string outer = path.empty() ? "" : path[0];
    auto scope = std::ranges::find_if(scopes, [&](const ScopeProfile& other) { return other.total.name == outer; });
    if (scope == scopes.end()) scope = scopes.insert(scope, {.total = {.name = outer}, .parts = {}});
    Add(function, scope->total);
    Add(function, FindOrAppend(scope->parts, path.size() < 2 ? "" : path[1]));
  }
  std::ranges::stable_partition(scopes, [](const ScopeProfile& scope) { return !scope.total.name.empty(); });
  return scopes;
}

std::vector<FunctionProfile> Profile::Copies() const {
  FunctionProfile to_device{.name = "host to device"};
  FunctionProfile to_host{.name = "device to host"};
  FunctionProfile within{.name = "within the device"};
  for (const Operation& operation : operations) {
    if (operation.function.name == kToDevice) Add(operation.function, to_device);
    if (operation.function.name == kToHost) Add(operation.function, to_host);
    if (operation.function.name == kWithinDevice) Add(operation.function, within);
  }
  within.bytes /= 2;
  return {to_device, to_host, within};
}

bool CrossesDevices(const FunctionProfile& function) { return function.name == kToDevice || function.name == kToHost; }

}  // namespace senone

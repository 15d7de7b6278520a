#include <nlohmann/json.hpp>

#include "cudamatrix/profile/report.h"

namespace senone {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kFormatVersion = 1;

Json ToJson(const FunctionProfile& row) {
  return {
      {"name", row.name}, {"calls", row.calls}, {"seconds", row.seconds}, {"bytes", row.bytes}, {"flops", row.flops}};
}

Json ToJson(const ScopeProfile& scope);
Json ToJson(const Profile::Operation& operation);

template <class Row>
Json ToJson(const std::vector<Row>& rows) {
  Json list = Json::array();
  for (const Row& row : rows) list.push_back(ToJson(row));
  return list;
}

Json ToJson(const ScopeProfile& scope) {
  Json json = ToJson(scope.total);
  json["parts"] = ToJson(scope.parts);
  return json;
}

Json ToJson(const Profile::Operation& operation) {
  Json json = ToJson(operation.function);
  json["scope"] = operation.scope;
  return json;
}

}  // namespace

std::string ReportJson(const Report& report) {
  const Profile& profile = report.profile;
  const Json json = {
      {"version", kFormatVersion},
      {"title", report.title},
      {"device", profile.device},
      {"precision", NameOf(report.precision)},
      {"sampled", profile.sampled},
      {"elapsed_seconds", profile.elapsed_seconds},
      {"busy_seconds", profile.Total().seconds},
      {"idle_seconds", profile.IdleSeconds()},
      {"peak_bytes", profile.peak_bytes},
      {"peak_staging_bytes", profile.peak_staging_bytes},
      {"ceilings",
       {{"bytes_per_second", report.ceilings.bytes_per_second},
        {"flops_per_second", report.ceilings.flops_per_second}}},
      {"functions", ToJson(profile.Functions())},
      {"scopes", ToJson(profile.Scopes())},
      {"copies", ToJson(profile.Copies())},
      {"operations", ToJson(profile.operations)},
  };
  // A path in the title need not be UTF-8.
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace senone

#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

#include "cudamatrix/profile/report-folder.h"
#include "cudamatrix/profile/roofline.h"
#include "tests/support/temp-dir.h"
#include "tests/support/throws-error.h"

namespace senone {
namespace {

using nlohmann::json;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

Report Example(const std::string& layer = "layer1") {
  using enum Profile::Span::Kind;
  return {.title = "a run",
          .profile = {.device = "a card",
                      .elapsed_seconds = 0.5,
                      .peak_bytes = 3 << 20,
                      .operations = {{{layer, "forward"}, {"Big", 3, 0.1, 2e9, 3e9}},
                                     {{layer, "backward"}, {"Big", 4, 0.2, 4e9, 6e9}},
                                     {{}, {"CopyToDevice", 1, 0.1, 2048, 0}}},
                      .spans = {{kOperation, 0, 0, 0.001},
                                {kOperation, 0, 0.001, 0.002},
                                {kOperation, 1, 0.003, 0.004},
                                {kUntimed, 7, 0.004, 0.1},
                                {kGraph, 2, 0.1, 0.2},
                                {kLeftOut, 9, 0.2, 0.3},
                                {kOperation, 1, 0.3, 0.4}}},
          .ceilings = {40e9, 400e9},
          .scope_noun = "layer"};
}

TEST(ReportTest, TablesShowTimeShareAndRates) {
  const std::string text = ReportTables(Example());
  EXPECT_THAT(text, ContainsRegex("Big +7 +300.00 +75.0% +20.0 +30.0\n"));
  EXPECT_THAT(text, ContainsRegex("total +8 +400.00 +100.0% +15.0 +22.5\n"));
  EXPECT_THAT(text, ContainsRegex("layer1 +7 +300.00 +75.0%"));
  EXPECT_THAT(text, HasSubstr("1 host to device, 2.00 KiB in 100 ms\n"));
  EXPECT_THAT(text, ContainsRegex("idle: +100.0? ms of 500 ms .20.0%.\npeak memory: +3.00 MiB\n"));
}

TEST(ReportTest, JsonHoldsTheTotals) {
  const json report = json::parse(ReportJson(Example()));
  EXPECT_NEAR(report["idle_seconds"].get<double>(), 0.1, 1e-12);
  EXPECT_EQ(report["peak_bytes"], 3 << 20);
  EXPECT_EQ(report["ceilings"]["flops_per_second"], 400e9);
  EXPECT_EQ(report["functions"][0]["calls"], 7);
  EXPECT_EQ(report["scopes"][0]["parts"][1]["name"], "backward");
  EXPECT_EQ(report["copies"][0]["bytes"], 2048);
  EXPECT_EQ(report["operations"][0]["scope"], json({"layer1", "forward"}));
}

TEST(ReportTest, TraceNestsOperationsInTheirScopes) {
  const json trace = json::parse(ReportTrace(Example()));
  std::string outline;
  double now = 0;
  for (const json& event : trace["traceEvents"]) {
    if (event["ph"] == "M") continue;
    outline += event["ph"] == "B" ? event["name"].get<std::string>() + "(" : ")";
    EXPECT_GE(event["ts"].get<double>(), now);
    now = event["ts"];
  }
  EXPECT_EQ(outline,
            "layer1(forward(Big()Big())backward(Big()))not timed: 7 launches()graph of 2 operations()"
            "left out: 9 spans()layer1(backward(Big()))");
  EXPECT_EQ(now, 400000);
}

TEST(ReportTest, PageHasEverySectionAndFetchesNothing) {
  const std::string page = ReportPage(Example());
  for (const char* part : {"Time by function", "Time by layer", "<svg", "product: 400 GFLOP/s", "host to device",
                           "Peak memory<b>3.00 MiB", "Device idle<b>100"}) {
    EXPECT_THAT(page, HasSubstr(part));
  }
  EXPECT_THAT(page, Not(ContainsRegex("<script|src=|href=|url\\(|@import|https?:")));
}

TEST(ReportTest, UsersTextStaysText) {
  const std::string text = "</title><script>\"a\" & 'b' {} \\ \n é";
  Report report = Example(text);
  report.title = report.scope_noun = report.profile.device = text;
  report.profile.operations[0].function.name = report.profile.operations[0].scope[1] = text;
  EXPECT_THAT(ReportPage(report), Not(ContainsRegex("<script|\"a\"|'b'")));
  EXPECT_THAT(ReportPage(report), HasSubstr("&#60;script&#62;&#34;a&#34; &#38; "));
  EXPECT_EQ(json::parse(ReportJson(report))["scopes"][0]["name"], text);
  EXPECT_EQ(json::parse(ReportTrace(report))["traceEvents"][2]["name"], text);

  report.title = "caf\xe9";  // Latin-1.
  EXPECT_EQ(json::parse(ReportJson(report))["title"], "caf\uFFFD");
  EXPECT_TRUE(json::accept(ReportTrace(report)));
}

TEST(ReportTest, HasOnlyNumbersWhenNothingTookTime) {
  Report instant = Example();
  instant.profile.elapsed_seconds = 0;
  for (Profile::Operation& operation : instant.profile.operations) operation.function.seconds = 0;
  for (const Report& report : {Report{}, instant}) {
    for (const auto write : {ReportTables, ReportJson, ReportTrace, ReportPage}) {
      EXPECT_THAT(write(report), Not(ContainsRegex("\\b(nan|inf|null)\\b")));
    }
  }
}

TEST(RooflineTest, MeasuresAgainstTheCeilingThatBinds) {
  constexpr Ceilings kCeilings{100, 1000};
  const FunctionProfile stream{"Stream", 1, 2, 100, 100};
  const FunctionProfile product{"Product", 1, 4, 10, 1000};
  EXPECT_TRUE(IsMemoryBound(stream, kCeilings));
  EXPECT_EQ(ShareOfCeiling(stream, kCeilings), 0.5);
  EXPECT_FALSE(IsMemoryBound(product, kCeilings));
  EXPECT_EQ(ShareOfCeiling(product, kCeilings), 0.25);
}

TEST(ReportFolderTest, KeepsEveryReport) {
  const TempDir dir;
  ReportFolder folder(dir.Path() / "new/reports");
  folder.Write("run", Example());
  EXPECT_EQ(folder.Write("run", Example("second")), dir.Path() / "new/reports/run-2.html");
  std::set<std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator(dir.Path() / "new/reports")) {
    files.insert(entry.path().filename());
  }
  EXPECT_THAT(files, testing::UnorderedElementsAre("run.html", "run.json", "run.trace.json", "run-2.html", "run-2.json",
                                                   "run-2.trace.json"));
  EXPECT_EQ(json::parse(std::ifstream(dir.Path() / "new/reports/run.json"))["scopes"][0]["name"], "layer1");
}

TEST(ReportFolderTest, SaysWhatItCannotWrite) {
  const TempDir dir;
  const std::filesystem::path file = dir.Write("file", "");
  for (const auto& path : {file, file / "inside", std::filesystem::path()}) {
    EXPECT_THAT([&] { ReportFolder{path}; }, ThrowsError("cannot write a profile in", path.string()));
  }
  std::filesystem::create_directory(dir.Path() / "run.json");
  EXPECT_THAT([&] { ReportFolder(dir.Path()).Write("run", Example()); }, ThrowsError("run.json", "cannot write"));
}

}  // namespace
}  // namespace senone

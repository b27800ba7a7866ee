#include "server/cli/bench_report.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <utility>

#include "server/cli/output.h"

namespace mutuals::cli {
namespace {

constexpr std::pair<const char*, double> kQuantiles[] = {
    {"p50", 0.5}, {"p90", 0.9}, {"p99", 0.99}, {"p99.9", 0.999}, {"max", 1}};

struct Kind {
  const char* name;
  const loadgen::Outcomes& outcomes;
  // Viewers in a read, or edges in a write.
  uint32_t items_per_call;
};

double Tenths(double value) { return std::round(value * 10) / 10; }

void PrintAsJson(const loadgen::Results& results, std::span<const Kind> kinds) {
  nlohmann::ordered_json report = {{"seconds", results.elapsed.count()},
                                   {"unsent_calls", results.unsent}};
  for (const Kind& kind : kinds) {
    auto& by_code = report[kind.name] = nlohmann::ordered_json::object();
    for (const auto& [code, latencies] : kind.outcomes.by_code) {
      const double rate = latencies.count() / results.elapsed.count();
      auto& row = by_code[absl::StatusCodeToString(code)];
      row["calls"] = latencies.count();
      row["calls_per_second"] = Tenths(rate);
      row["items_per_second"] = Tenths(rate * kind.items_per_call);
      for (const auto& [name, fraction] : kQuantiles) {
        row["latency_us"][name] = Tenths(latencies.Quantile(fraction).count());
      }
    }
  }
  fmt::print("{}\n", report.dump());
}

void PrintAsTable(const loadgen::Results& results, std::span<const Kind> kinds) {
  const auto whole = [](double value) { return Grouped(std::llround(value)); };
  Table table = {{"", "STATUS", "CALLS", "CALLS/S", "ITEMS/S"}};
  for (const auto& [name, fraction] : kQuantiles) table[0].push_back(fmt::format("{} µs", name));
  for (const Kind& kind : kinds) {
    for (const auto& [code, latencies] : kind.outcomes.by_code) {
      const double rate = latencies.count() / results.elapsed.count();
      table.push_back({kind.name, absl::StatusCodeToString(code), whole(latencies.count()),
                       whole(rate), whole(rate * kind.items_per_call)});
      for (const auto& [name, fraction] : kQuantiles) {
        table.back().push_back(whole(latencies.Quantile(fraction).count()));
      }
    }
  }
  PrintTable(table);
  if (results.unsent > 0) {
    fmt::print("Fell behind --rate: {} could not be sent in time.\n",
               Counted(results.unsent, "call"));
  }
}

}  // namespace

void PrintBenchReport(const loadgen::Results& results, const loadgen::Mix& mix, bool json) {
  const Kind kinds[] = {{"reads", results.reads, mix.batch_size},
                        {"writes", results.writes, mix.edges_per_write}};
  json ? PrintAsJson(results, kinds) : PrintAsTable(results, kinds);
}

}  // namespace mutuals::cli

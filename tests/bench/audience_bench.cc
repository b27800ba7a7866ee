#include "tests/bench/audience_bench.h"

#include <fmt/core.h>
#include <jemalloc/jemalloc.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <random>

#include "core/rank/suggest.h"
#include "tests/bench/baseline.h"

namespace mutuals::bench {
namespace {

using graph::Change;
using Ask = std::function<void(uint32_t viewer)>;

constexpr size_t kRounds = 5;
constexpr size_t kViewers = 1000;
constexpr size_t kLongList = 10'000;
constexpr size_t kListOwners = 300;

int64_t AllocatedBytes() {
  uint64_t allocated = 0;
  uint64_t freed = 0;
  size_t size = sizeof(allocated);
  mallctl("thread.allocated", &allocated, &size, nullptr, 0);
  mallctl("thread.deallocated", &freed, &size, nullptr, 0);
  return allocated - freed;
}

class AudienceRace {
 public:
  explicit AudienceRace(const EdgeList& edges) : edges_(edges), graph_(edges.Import()) {
    view_ = graph_->Publish();
  }

  void Run() {
    RaceLongLists();
    for (const uint32_t values : {2, 100, 10'000}) {
      const std::string key = std::to_string(values);
      Label(key, values);
      RaceFilter(key, values);
      RacePolicy(key, values);
    }
    RaceActivity();
    RaceGroups();
  }

 private:
  Ask Suggest(const std::shared_ptr<const graph::View>& view, const rank::Query& query = {}) {
    return [this, view, query = query](uint32_t viewer) mutable {
      query.viewer = view->Find(edges_.ids[viewer]);
      rank::Suggest(*view, query, scratch_, meter_);
    };
  }

  std::vector<uint32_t> Draw(size_t count) {
    std::vector<uint32_t> viewers(count);
    for (uint32_t& viewer : viewers) viewer = random_() % edges_.node_count();
    return viewers;
  }

  // They run in the order ABBA, so that neither gains by a warm cache. Each round has new viewers
  // unless some are `given`.
  void Race(const std::string& name, const char* against, const Ask& ours, const Ask& reference,
            const std::vector<uint32_t>& given = {}) {
    std::vector<std::pair<double, double>> rounds;
    for (size_t round = 0; round < kRounds; ++round) {
      const std::vector<uint32_t> viewers = given.empty() ? Draw(kViewers) : given;
      const auto time = [&](const Ask& ask) {
        const auto began = std::chrono::steady_clock::now();
        std::ranges::for_each(viewers, ask);
        const auto taken = std::chrono::steady_clock::now() - began;
        return std::chrono::duration<double, std::micro>(taken).count() / viewers.size();
      };
      const double before = time(reference);
      const double first = time(ours);
      const double second = time(ours);
      rounds.emplace_back((first + second) / 2, (before + time(reference)) / 2);
    }
    std::ranges::sort(rounds, {}, [](const auto& times) { return times.first / times.second; });
    const auto [us, reference_us] = rounds[kRounds / 2];
    fmt::print(R"({{"case": "{}", "us": {:.2f}, "against": "{}", "reference_us": {:.2f}}}{})", name,
               us, against, reference_us, '\n');
  }

  // Publishes what `change` does, and reports the memory that it keeps.
  void Measure(const std::string& name, size_t count, const std::function<void()>& change) {
    graph_->Reclaim();
    const int64_t before = AllocatedBytes();
    change();
    view_ = graph_->Publish();
    graph_->Reclaim();
    fmt::print(R"({{"case": "{}", "bytes_each": {:.2f}}}{})", name,
               static_cast<double>(AllocatedBytes() - before) / count, '\n');
  }

  void Label(const std::string& key, uint32_t values) {
    Measure(fmt::format("a key with {} values", values), edges_.node_count(), [&] {
      for (const std::string& id : edges_.ids) {
        const std::string value = std::to_string(random_() % values);
        const graph::Label labels[] = {{key, value}};
        const Change change = {
            .action = Change::Action::kSetLabels, .source = id, .labels = labels};
        graph_->Apply({&change, 1});
      }
    });
  }

  void RaceFilter(const std::string& key, uint32_t values) {
    const rank::Filter filters[] = {{key, rank::Filter::kAnyOf, {"0"}}};
    const std::string name = fmt::format("a filter that passes 1 in {}", values);
    const Ask filtered = Suggest(view_, {.filters = filters});
    if (values == 2) return Race(name, "a plain query", filtered, Suggest(view_));
    Baseline baseline(edges_, rank::Scorer::kAdamicAdar);
    Race(name, "the baseline", filtered, [&](uint32_t viewer) { baseline.SumOfTopTen(viewer); });
  }

  void RacePolicy(const std::string& key, uint32_t values) {
    const std::string name = fmt::format("a policy with {} values", values);
    Measure(name, edges_.node_count(), [&] { graph_->SetPolicy({{key}}); });
    // Each stands for a newcomer who has that node's label.
    const std::vector<uint32_t> viewers = Draw(kViewers);
    for (const uint32_t viewer : viewers) {
      const graph::LabelColumn& column = *view_->labels().Find(key);
      const graph::Label labels[] = {{key, column.Text(column[*view_->Find(edges_.ids[viewer])])}};
      const std::string id = NewcomerId(viewer);
      const Change change = {.action = Change::Action::kSetLabels, .source = id, .labels = labels};
      graph_->Apply({&change, 1});
    }
    const auto with_policy = graph_->Publish();
    graph_->SetPolicy({});
    view_ = graph_->Publish();

    const auto newcomer = [this](const std::shared_ptr<const graph::View>& view) -> Ask {
      return [this, view](uint32_t viewer) {
        rank::Suggest(*view, {.viewer = view->Find(NewcomerId(viewer)), .fill_with_popular = true},
                      scratch_, meter_);
      };
    };
    Race(name, "a plain query", Suggest(with_policy), Suggest(view_));
    Race("a newcomer under " + name, "no policy", newcomer(with_policy), newcomer(view_), viewers);
  }

  // Each viewer has ruled out its own best suggestions, and random nodes to make up the number.
  void RaceLongLists() {
    const std::vector<uint32_t> viewers = Draw(kListOwners);
    for (const auto& [relation, name] : {std::pair(graph::Relation::kDismissal, "dismissals"),
                                         std::pair(graph::Relation::kPending, "pending requests"),
                                         std::pair(graph::Relation::kSnooze, "snoozes")}) {
      const auto plain = view_;
      std::vector<Change> all;
      for (const uint32_t viewer : viewers) {
        const std::string_view id = edges_.ids[viewer];
        std::vector<Change> changes(
            kLongList, {.source = id, .relation = relation, .until = graph::Time::max()});
        for (Change& change : changes) change.target = edges_.ids[Draw(1).front()];
        const auto best = rank::Suggest(*plain, {plain->Find(id)}, scratch_, meter_);
        for (size_t i = 0; i < best.size(); ++i) changes[i].target = plain->Id(best[i].node);
        std::erase_if(changes, [&](const Change& change) { return change.target == id; });
        all.insert(all.end(), changes.begin(), changes.end());
      }
      graph_->Apply(all);
      view_ = graph_->Publish();
      Race(fmt::format("{} {}", kLongList, name), "a plain query", Suggest(view_), Suggest(plain),
           viewers);
      for (Change& change : all) change.action = Change::Action::kUnlink;
      graph_->Apply(all);
      view_ = graph_->Publish();
    }
  }

  // Everyone is seen once, within a hundred days.
  void RaceActivity() {
    const auto day = [](uint32_t number) {
      return graph::Time(std::chrono::days(20'000 + number));
    };
    Measure("a node's activity", edges_.node_count(), [&] {
      for (const std::string& id : edges_.ids) {
        const Change change = {
            .action = Change::Action::kTouch, .source = id, .time = day(random_() % 100)};
        graph_->Apply({&change, 1});
      }
    });
    Race("active_within that passes half", "a plain query",
         Suggest(view_, {.active_since = day(50)}), Suggest(view_));
  }

  // Everyone joins groups of about 100, of about 10,000 and of everyone, and so do some newcomers.
  void RaceGroups() {
    const std::vector<uint32_t> viewers = Draw(kViewers);
    for (const size_t size : {edges_.node_count(), size_t{10'000}, size_t{100}}) {
      const auto join = [&](const std::string& id) {
        const std::string group =
            fmt::format("{}-{}", size, random_() % std::max<size_t>(edges_.node_count() / size, 1));
        const Change change = {
            .source = id, .target = group, .relation = graph::Relation::kMembership};
        graph_->Apply({&change, 1});
      };
      const std::string name = fmt::format("one more group each, of {}", size);
      Measure(name, edges_.node_count(), [&] {
        std::ranges::for_each(edges_.ids, join);
        for (const uint32_t viewer : viewers) join(NewcomerId(viewer));
      });
      const Ask newcomer = [this](uint32_t viewer) {
        rank::Suggest(*view_, {.viewer = view_->Find(NewcomerId(viewer))}, scratch_, meter_);
      };
      Race("a newcomer with " + name, "a plain query", newcomer, Suggest(view_), viewers);
    }
  }

  static std::string NewcomerId(uint32_t number) { return fmt::format("new-{}", number); }

  const EdgeList& edges_;
  const std::unique_ptr<graph::Graph> graph_;
  std::shared_ptr<const graph::View> view_;
  std::mt19937_64 random_{1};
  rank::Scratch scratch_;
  rank::Meter meter_;
};

}  // namespace

void RaceAudience(const EdgeList& edges) { AudienceRace(edges).Run(); }

}  // namespace mutuals::bench

#include "server/metrics/registry.h"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <algorithm>
#include <limits>

namespace mutuals::metrics {
namespace {

prometheus::ClientMetric& AddMetric(const Sample& sample, prometheus::MetricFamily& family) {
  prometheus::ClientMetric& metric = family.metric.emplace_back();
  for (const auto& [name, value] : sample.labels) metric.label.push_back({name, value});
  metric.counter.value = metric.gauge.value = sample.value;
  return metric;
}

}  // namespace

Counter& Registry::AddCounter(std::string name, std::string help, Labels labels) {
  const MutexLock lock(mutex_);
  Counter& counter = counters_.emplace_back();
  series_.push_back({std::move(name), std::move(help), std::move(labels),
                     [&counter] { return static_cast<double>(counter.value()); }});
  return counter;
}

Histogram& Registry::AddHistogram(std::string name, std::string help, Labels labels) {
  const MutexLock lock(mutex_);
  Histogram& histogram = histograms_.emplace_back();
  series_.push_back({std::move(name), std::move(help), std::move(labels), &histogram});
  return histogram;
}

void Registry::AddReading(std::string name, std::string help, std::function<double()> read,
                          Labels labels) {
  const MutexLock lock(mutex_);
  series_.push_back({std::move(name), std::move(help), std::move(labels), std::move(read)});
}

void Registry::AddReadings(std::string name, std::string help,
                           std::function<std::vector<Sample>()> read) {
  const MutexLock lock(mutex_);
  series_.push_back({std::move(name), std::move(help), {}, std::move(read)});
}

std::string Registry::Render() const {
  using prometheus::MetricType;
  std::vector<prometheus::MetricFamily> families;
  const MutexLock lock(mutex_);
  for (const Series& series : series_) {
    auto family = std::ranges::find(families, series.name, &prometheus::MetricFamily::name);
    if (family == families.end()) family = families.insert(family, {series.name, series.help});
    family->type = series.name.ends_with("_total") ? MetricType::Counter : MetricType::Gauge;

    if (const auto* read = std::get_if<std::function<double()>>(&series.source)) {
      AddMetric({series.labels, (*read)()}, *family);
      continue;
    }
    if (const auto* read = std::get_if<std::function<std::vector<Sample>()>>(&series.source)) {
      for (const Sample& sample : (*read)()) AddMetric(sample, *family);
      continue;
    }
    family->type = MetricType::Histogram;
    prometheus::ClientMetric& metric = AddMetric({series.labels, 0}, *family);
    const Histogram& histogram = *std::get<const Histogram*>(series.source);
    metric.histogram.sample_sum = static_cast<double>(histogram.nanoseconds_.value()) / 1e9;
    for (size_t i = 0; i < histogram.buckets_.size(); ++i) {
      metric.histogram.sample_count += histogram.buckets_[i].value();
      const bool last = i == Histogram::kBounds.size();
      metric.histogram.bucket.push_back(
          {metric.histogram.sample_count,
           last ? std::numeric_limits<double>::infinity() : Histogram::kBounds[i]});
    }
  }
  return prometheus::TextSerializer().Serialize(families);
}

}  // namespace mutuals::metrics

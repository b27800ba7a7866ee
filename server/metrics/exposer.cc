#include "server/metrics/exposer.h"

#include <prometheus/collectable.h>
#include <prometheus/exposer.h>
#include <prometheus/metric_family.h>

#include <exception>

namespace mutuals::metrics {
namespace {

class Page : public prometheus::Collectable {
 public:
  explicit Page(const Registry& registry) : registry_(registry) {}
  std::vector<prometheus::MetricFamily> Collect() const override { return registry_.Collect(); }

 private:
  const Registry& registry_;
};

class HttpExposer : public Exposer {
 public:
  HttpExposer(const Registry& registry, const std::string& address)
      : page_(std::make_shared<Page>(registry)),
        // The timeout keeps a silent connection from holding a thread.
        http_({"listening_ports", address, "num_threads", "4", "request_timeout_ms", "2000"}) {
    http_.RegisterCollectable(page_);
  }

 private:
  // prometheus-cpp holds it only weakly.
  std::shared_ptr<Page> page_;
  prometheus::Exposer http_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Exposer>> Expose(const Registry& registry,
                                                const std::string& address) {
  try {
    return std::make_unique<HttpExposer>(registry, address);
  } catch (const std::exception&) {
    return Error(Code::kUnavailable,
                 "cannot serve metrics on {}: the port is in use or the address is wrong; choose "
                 "another with --metrics-listen",
                 address);
  }
}

}  // namespace mutuals::metrics

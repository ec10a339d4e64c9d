#include "metrics/exposition.h"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

namespace kh::metrics {
namespace {

prometheus::MetricFamily gauge(std::string name, std::string help, bool value,
                               std::vector<prometheus::ClientMetric::Label> labels = {}) {
  return {.name = std::move(name),
          .help = std::move(help),
          .type = prometheus::MetricType::Gauge,
          .metric = {{.label = std::move(labels), .gauge = {value ? 1.0 : 0.0}}}};
}

}  // namespace

std::string draw(const khstate::Snapshot& snapshot) {
  return prometheus::TextSerializer().Serialize(
      {gauge("kuberhealthy_running", "1 while there is a master and the API server answers.", snapshot.running,
             {{"current_master", snapshot.master}}),
       gauge("kuberhealthy_cluster_state", "1 while the status page says OK.", snapshot.ok())});
}

}  // namespace kh::metrics

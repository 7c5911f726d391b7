#include "io/exposition.h"

#include <prometheus/text_serializer.h>

#include <algorithm>

#include "common/version.h"

namespace adit {

Exposition::Labels Exposition::Join(Labels first, const Labels& more) {
  first.insert(first.end(), more.begin(), more.end());
  return first;
}

Exposition::Exposition() {
  Add({prometheus::MetricType::Gauge, "adit_build_info", "Always 1; the label gives Adit's version."},
      {{"version", std::string(kVersion)}}, 1);
}

void Exposition::Add(const Metric& metric, Labels labels, double value) {
  prometheus::ClientMetric& series = NewSeries(metric);
  series.label = std::move(labels);
  (metric.type == prometheus::MetricType::Counter ? series.counter.value : series.gauge.value) = value;
}

void Exposition::Add(const Metric& metric, prometheus::ClientMetric::Histogram histogram) {
  NewSeries(metric).histogram = std::move(histogram);
}

std::string Exposition::Text() const { return prometheus::TextSerializer().Serialize(families_); }

prometheus::ClientMetric& Exposition::NewSeries(const Metric& metric) {
  auto family = std::ranges::find(families_, metric.name, &prometheus::MetricFamily::name);
  if (family == families_.end()) {
    family = families_.insert(family, {std::string(metric.name), std::string(metric.help), metric.type, {}});
  }
  return family->metric.emplace_back();
}

}  // namespace adit

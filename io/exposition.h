// Prometheus' text format, written afresh for each scrape: no series is kept as an object.
#pragma once

#include <prometheus/metric_family.h>

#include <string>
#include <string_view>
#include <vector>

namespace adit {

inline constexpr std::string_view kExpositionType = "text/plain; version=0.0.4; charset=utf-8";

struct Metric {
  prometheus::MetricType type;
  std::string_view name;
  std::string_view help;
};

class Exposition {
 public:
  using Labels = std::vector<prometheus::ClientMetric::Label>;

  static Labels Join(Labels first, const Labels& more);

  Exposition();  // starts with adit_build_info

  void Add(const Metric& metric, Labels labels, double value);
  void Add(const Metric& metric, prometheus::ClientMetric::Histogram histogram);
  std::string Text() const;

 private:
  prometheus::ClientMetric& NewSeries(const Metric& metric);

  std::vector<prometheus::MetricFamily> families_;
};

}  // namespace adit

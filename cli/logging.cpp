#include "cli/logging.h"

#include <absl/strings/ascii.h>
#include <absl/time/time.h>
#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <cstdlib>
#include <memory>

#include "common/text.h"
#include "io/json.h"

namespace adit::cli {
namespace {

// In the environment, so that the processes that Adit starts follow them too.
constexpr const char* kFormatVariable = "ADIT_LOG_FORMAT";
constexpr const char* kNoColourVariable = "NO_COLOR";

std::string_view Variable(const char* name) {
  const char* const value = secure_getenv(name);
  return value == nullptr ? "" : value;
}

class Message final : public spdlog::custom_flag_formatter {
 public:
  explicit Message(bool json) : json_(json) {}

  void format(const spdlog::details::log_msg& entry, const std::tm& /*time*/, spdlog::memory_buf_t& line) override {
    constexpr std::size_t kLongest = 64 << 10;
    const std::string text = Printable({entry.payload.data(), entry.payload.size()}, kLongest);
    line.append(json_ ? WriteJson(text) : text);
  }
  std::unique_ptr<custom_flag_formatter> clone() const override { return std::make_unique<Message>(json_); }

 private:
  bool json_;
};

void Restyle() {
  const bool json = LogsJson();
  auto formatter = std::make_unique<spdlog::pattern_formatter>(json ? spdlog::pattern_time_type::utc
                                                                    : spdlog::pattern_time_type::local);
  formatter->add_flag<Message>('*', json).set_pattern(json ? R"({"time":"%Y-%m-%dT%T.%eZ","level":"%l","message":%*})"
                                                           : "%Y-%m-%d %T %^%-7l%$ %*");
  const auto sink = std::make_shared<spdlog::sinks::stderr_color_sink_mt>(AllowsColour() ? spdlog::color_mode::automatic
                                                                                         : spdlog::color_mode::never);
  sink->set_formatter(std::move(formatter));
  spdlog::default_logger()->sinks() = {sink};
}

Status Choose(const char* variable, const std::string& value) {
  setenv(variable, value.c_str(), 1);  // NOLINT(concurrency-mt-unsafe): no thread runs yet
  Restyle();
  return OkStatus();
}

Status ChooseFormat(const std::string& text) {
  ADIT_TRY(CheckLogFormat(text));
  return Choose(kFormatVariable, absl::AsciiStrToLower(text));
}

auto AtLevel(spdlog::level::level_enum level) {
  return [level](const std::string& /*text*/) {
    spdlog::set_level(level);
    return OkStatus();
  };
}

}  // namespace

void StartLog() { Restyle(); }

Flags LogFlags() {
  return {{"--verbose", "", "Log more", AtLevel(spdlog::level::debug)},
          {"-q,--quiet", "", "Log only problems", AtLevel(spdlog::level::warn)},
          {"--silent", "", "", AtLevel(spdlog::level::err)},  // for a demo's workers
          {"--log-format", "FORMAT", "text, or json for an object a line (default: text)", ChooseFormat},
          {"--no-color", "", "Use no colours, as NO_COLOR does",
           [](const std::string& /*text*/) { return Choose(kNoColourVariable, "1"); }}};
}

Status CheckLogFormat(const std::string& text) {
  const std::string format = absl::AsciiStrToLower(text);
  if (format == "text" || format == "json") return OkStatus();
  return Invalid("unknown format '{}': choose text or json", Printable(text));
}

void LogFailure(const Status& status) {
  const std::string text = WithoutKeys(Printable(Reason(status), 2000));
  if (LogsJson()) return spdlog::error("{}", text);
  fmt::print(stderr, "adit: {}\n", text);
}

bool LogsJson() { return Variable(kFormatVariable) == "json"; }

bool AllowsColour() { return Variable(kNoColourVariable).empty(); }

}  // namespace adit::cli

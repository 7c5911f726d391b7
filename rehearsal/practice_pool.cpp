#include "rehearsal/practice_pool.h"

#include <ctime>

#include "kernels/dataset/chain.h"

namespace adit::rehearsal {
namespace {

Status Check(const PracticeSettings& settings) {
  const dataset::Chain* const chain = settings.algorithm->chain;
  if (chain == nullptr) {
    if (!settings.dialect && !settings.start_height) return OkStatus();
    return Invalid("{} has no dialects or epochs: leave out --dialect and --start-height", settings.algorithm->name);
  }
  if (chain->period_length > 0 && settings.dialect == Dialect::kEthereumStratum) {
    return Invalid("{} needs a height, which that dialect's jobs lack: choose another", settings.algorithm->name);
  }
  return chain->CheckHeight(settings.start_height.value_or(0));
}

}  // namespace

std::unique_ptr<Rules> RulesFor(House& house) {
  const std::string_view name = house.algorithm.name;
  std::unique_ptr<Rules> rules = house.algorithm.chain != nullptr ? EthashRules(house)
                                 : name == "erc918"               ? TokenRules(house)
                                 : name == "vblake"               ? UcpRules(house)
                                                                  : StratumRules(house);
  rules->NewBlock();
  return rules;
}

PracticePool::PracticePool(EventLoop& loop, const PracticeSettings& settings)
    : house_{.algorithm = *settings.algorithm,
             .share_bits = settings.share_bits.value_or(settings.algorithm->chain != nullptr ? 8 : 18),
             .extranonce_size = settings.extranonce_size.value_or(settings.algorithm->chain != nullptr ? 5 : 4),
             .dialect = settings.dialect,
             .start_height = settings.start_height.value_or(1),
             .random = SystemRandom,
             .unix_time = [] { return static_cast<std::uint32_t>(std::time(nullptr)); },
             .send = [this](Client client, std::string_view line) { lines_->Send(client, line); },
             .in_background = std::bind_front(&EventLoop::InBackground, &loop)},
      rules_(RulesFor(house_)) {}

StatusOr<std::unique_ptr<PracticePool>> PracticePool::Start(EventLoop& loop, const PracticeSettings& settings) {
  ADIT_TRY(Check(settings));
  auto pool = std::make_unique<PracticePool>(loop, settings);
  Rules* const rules = pool->rules_.get();
  if (rules->scheme() == "http") {
    const auto answer = [&loop, rules](const HttpServer::Request& request) {
      HttpServer::Response response{503, "stopping\n"};
      loop.Ask([&] { response = rules->Answer(request); });
      return response;
    };
    ADIT_ASSIGN(pool->http_, HttpServer::Start(settings.listen, "--listen", answer));
  } else {
    const LineServer::Handlers handlers = {std::bind_front(&Rules::OnOpen, rules),
                                           std::bind_front(&Rules::OnLine, rules),
                                           std::bind_front(&Rules::OnClose, rules)};
    ADIT_ASSIGN(pool->lines_, LineServer::Start(loop, settings.listen, "--listen", handlers));
  }
  pool->blocks_ = loop.Every(settings.block_time, [rules] { rules->NewBlock(); });
  return pool;
}

Url PracticePool::url() const {
  return {.scheme = std::string(rules_->scheme()), .address = http_ ? http_->address() : lines_->address()};
}

}  // namespace adit::rehearsal

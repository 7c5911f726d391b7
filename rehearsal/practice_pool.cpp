#include "rehearsal/practice_pool.h"

#include <ctime>

namespace adit::rehearsal {

std::unique_ptr<Rules> RulesFor(House& house) {
  const std::string_view name = house.algorithm.name;
  std::unique_ptr<Rules> rules = name == "erc918"   ? TokenRules(house)
                                 : name == "vblake" ? UcpRules(house)
                                                    : StratumRules(house);
  rules->NewBlock();
  return rules;
}

PracticePool::PracticePool(const PracticeSettings& settings)
    : house_{.algorithm = *settings.algorithm,
             .share_bits = settings.share_bits,
             .extranonce_size = settings.extranonce_size,
             .random = SystemRandom,
             .unix_time = [] { return static_cast<std::uint32_t>(std::time(nullptr)); },
             .send = [this](Client client, std::string_view line) { lines_->Send(client, line); }},
      rules_(RulesFor(house_)) {}

StatusOr<std::unique_ptr<PracticePool>> PracticePool::Start(EventLoop& loop, const PracticeSettings& settings) {
  auto pool = std::make_unique<PracticePool>(settings);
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

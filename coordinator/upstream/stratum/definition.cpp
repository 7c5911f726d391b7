// Stratum v1: the order of its calls, and what the pool may ask of us.
#include <absl/strings/match.h>
#include <spdlog/spdlog.h>

#include "common/text.h"
#include "coordinator/upstream/json_rpc.h"
#include "coordinator/upstream/stratum/difficulty.h"
#include "coordinator/upstream/stratum/job_book.h"

namespace adit::stratum {
namespace {

constexpr std::uint32_t kWantedMask = 0x1fffe000;  // the bits that BIP 320 leaves to miners
constexpr Seconds kHangUpTime = 3s;
constexpr Seconds kPauseBetweenRemarks = 10s;

// In the pool's memory while an optional call is fresh. If it stays there, the pool has hung up on one.
struct MayHangUp {};

class StratumSession final : public Session {
 public:
  explicit StratumSession(const Context& context)
      : context_(context),
        user_(context.pool.user + (context.settings.farm_name.empty() ? "" : "." + context.settings.farm_name)),
        book_(context.settings, context.random),
        rpc_(context, [this] { Subscribe(); }, std::bind_front(&StratumSession::OnRequest, this)) {}

  void Submit(const Share& share, Settle settle) override {
    std::optional<Json> params = book_.Submission(share, user_);
    if (!params) return settle(Outcome::kStale, "the pool's terms have changed");
    rpc_.Call("mining.submit", *std::move(params), [this, settle](const Json* reply) {
      if (reply == nullptr) return settle(Outcome::kUnknown, "no reply");
      const Verdict verdict = Verdict::Of(*reply);
      settle(verdict.outcome, verdict.reason);
      if (verdict.logged_out) Fail(Failure("it has forgotten our login: {}", verdict.reason));
    });
    if (share.hardening > 0 && share.target() < suggested_ && context_.settings.difficulty.empty())
      Suggest(share.target());
  }

 private:
  void Subscribe() {
    makes_optional_calls_ = !std::exchange(context_.memory.notes, {}).has_value();
    if (context_.settings.algorithm->name == "sha256d") AskForVersionRolling();
    rpc_.Call("mining.subscribe", Json::array({UserAgent()}), [this](const Json* reply) {
      if (reply == nullptr) return context_.fail(Failure("it does not answer mining.subscribe"));
      if (const auto error = ErrorIn(*reply))
        return context_.fail(Failure("it refuses to subscribe us: {}", error->text));
      const Json& result = Field(*reply, "result");
      if (const Status status = SetExtranonce(Element(result, 1), Element(result, 2)); !status.ok())
        return Fail(status);
      Authorize();
    });
  }

  void Authorize() {
    const Json login = Json::array({user_, context_.pool.password.value_or("x")});
    rpc_.Call("mining.authorize", login, [this, login](const Json* reply) {
      if (reply == nullptr) return Fail(Failure("it does not answer the login"));
      if (const Verdict verdict = Verdict::Of(*reply); verdict.outcome != Outcome::kAccepted) {
        return Fail(Failure("it refuses the login ({}): check -u and -p", verdict.reason));
      }
      authorized_ = true;
      rpc_.ProbeWith("mining.authorize", login);
      if (!context_.settings.skip_extranonce_subscription) CallOptionally("mining.extranonce.subscribe", Json::array());
      if (const auto wanted = TargetOfDifficulty(context_.settings.difficulty)) Suggest(*wanted);
      context_.network.After(context_.settings.timeout, [this] {
        if (!book_.has_job()) Fail(Failure("it sends no job"));
      });
      Offer();
    });
  }

  void AskForVersionRolling() {
    const Json wishes = {{"version-rolling.mask", fmt::format("{:08x}", kWantedMask)},
                         {"version-rolling.min-bit-count", 2}};
    CallOptionally("mining.configure", Json::array({Json::array({"version-rolling"}), wishes}),
                   [this](const Json& result) {
                     if (Field(result, "version-rolling") == true)
                       SetVersionMask(Field(result, "version-rolling.mask"));
                   });
  }

  void Suggest(const Uint256& target) {
    suggested_ = target;
    const double difficulty = DifficultyOfTarget(target);  // ckpool reads only integers
    CallOptionally(
        "mining.suggest_difficulty",
        Json::array({difficulty < 1 || difficulty > 0x1p53 ? Json(difficulty) : Json(std::llround(difficulty))}));
  }

  // Pools answer these, refuse them, ignore them or hang up. Nothing waits for them, and after a hang-up the next
  // connection does without.
  void CallOptionally(std::string_view method, Json params, const std::function<void(const Json&)>& on_result = {}) {
    if (!makes_optional_calls_) return;
    context_.memory.notes = MayHangUp();
    context_.network.After(kHangUpTime, [this, call = ++optional_calls_] {
      if (call == optional_calls_) context_.memory.notes.reset();
    });
    const auto on_reply = [on_result](const Json* reply) {
      if (reply != nullptr && on_result) on_result(Field(*reply, "result"));
    };
    rpc_.Call(method, std::move(params), on_reply, /*optional=*/true);
  }

  void OnRequest(const std::string& method, const Json& request) {
    const Json& params = Field(request, "params");
    Status status;
    if (method == "mining.notify") status = Notify(params);
    if (method == "mining.set_difficulty") status = SetDifficulty(Element(params, 0));
    if (method == "mining.set_extranonce") status = SetExtranonce(Element(params, 0), Element(params, 1));
    if (method == "mining.set_version_mask" && rolling_agreed_) SetVersionMask(Element(params, 0));
    if (method == "client.reconnect") status = Reconnect(params);
    if (method == "client.show_message") Remark("says: " + TextOf(Element(params, 0)));
    if (method == "client.get_version") rpc_.Answer(request, UserAgent());
    if (method == "mining.ping") rpc_.Answer(request, "pong");
    status.ok() ? Offer() : Fail(status);
  }

  Status Notify(const Json& params) {
    ADIT_ASSIGN(early_notice_, Notice::Parse(params));
    if (book_.has_extranonce()) book_.Notify(*std::exchange(early_notice_, std::nullopt));
    return OkStatus();
  }

  Status SetExtranonce(const Json& prefix, const Json& size) {
    ADIT_ASSIGN(Extranonce extranonce, Extranonce::Parse(prefix, size));
    book_.SetExtranonce(std::move(extranonce));
    if (early_notice_) book_.Notify(*std::exchange(early_notice_, std::nullopt));
    return OkStatus();
  }

  Status SetDifficulty(const Json& difficulty) {
    const std::optional<Uint256> target = TargetOfDifficulty(TextOf(difficulty));
    if (!target || *target == Uint256()) return Malformed("difficulty", difficulty);
    book_.SetTarget(*target);
    return OkStatus();
  }

  void SetVersionMask(const Json& mask) {
    rolling_agreed_ = true;
    book_.SetVersionMask(WordIn(mask).value_or(0) & kWantedMask);
  }

  // A call to another host has been used to steal hash rate.
  Status Reconnect(const Json& params) {
    const Address& here = context_.pool.url.address;
    const Json& host = Element(params, 0);
    if (!host.is_null() && host != "" && !absl::EqualsIgnoreCase(TextOf(host), here.host)) {
      Remark(fmt::format("asks us to move to another host, which Adit never does: {}", TextOf(host)));
      return OkStatus();
    }
    const Uint256 port = NumberIn(Element(params, 1)).value_or(Uint256());
    const bool names_a_port = Uint256() < port && port <= Uint256(65535);
    context_.memory.redirect = {names_a_port ? static_cast<std::uint16_t>(port.low64()) : context_.port,
                                Seconds(NumberIn(Element(params, 2)).value_or(Uint256()).ToDouble())};
    return Failure("it asks us to reconnect");
  }

  void Remark(const std::string& text) {
    if (context_.network.Now() < next_remark_at_) return;
    next_remark_at_ = context_.network.Now() + kPauseBetweenRemarks;
    spdlog::info("{} {}", context_.pool.url.WithoutSecrets(), Printable(WithoutPassword(text, context_.pool)));
  }

  // A job may come before the login's reply, and counts only after it.
  void Offer() {
    if (!authorized_) return;
    if (std::optional<Job> job = book_.TakeNews()) context_.give_job(*std::move(job));
  }

  // For causes that no optional call is to blame for.
  void Fail(const Status& why) {
    context_.memory.notes.reset();
    context_.fail(why);
  }

  const Context& context_;
  const std::string user_;
  JobBook book_;
  LineRpc rpc_;
  std::optional<Notice> early_notice_;  // one that came before the extranonce
  bool authorized_ = false;
  bool rolling_agreed_ = false;
  bool makes_optional_calls_ = true;
  int optional_calls_ = 0;
  Uint256 suggested_ = Uint256::Max();
  Instant next_remark_at_;
};

Status Check(const UpstreamSettings& /*settings*/, const Pool& pool) {
  return pool.user.empty() ? Invalid("no wallet: give your address or your login at the pool with -u") : OkStatus();
}

}  // namespace

const Protocol& Definition() {
  static const Protocol protocol = {.algorithms = {"sha256d", "gostd"},
                                    .schemes = {"stratum+tcp", "stratum+ssl", "stratum+tls"},
                                    .is_usual = true,
                                    .check = Check,
                                    .open = OpenSession<StratumSession>};
  return protocol;
}

}  // namespace adit::stratum

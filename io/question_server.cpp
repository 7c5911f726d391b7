#include "io/question_server.h"

#include <fcntl.h>

#include <array>
#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/steady_timer.hpp>
#include <asio/write.hpp>
#include <thread>

#include "io/listen.h"

namespace adit {
namespace {

using asio::ip::tcp;

class TcpQuestionServer final : public QuestionServer {
 public:
  TcpQuestionServer(const Address& address, Answer answer)
      : answer_(std::move(answer)), listener_(context_, {asio::ip::make_address(address.host), address.port}) {
    fcntl(listener_.native_handle(), F_SETFD, FD_CLOEXEC);
    Accept();
    thread_ = std::jthread([this] { context_.run(); });
  }
  ~TcpQuestionServer() override { context_.stop(); }

 private:
  struct Client {
    tcp::socket socket;
    asio::steady_timer timer;
    std::shared_ptr<int> seat;
    std::array<char, kMaxQuestionBytes> question{};
    std::string answer;
  };

  void Accept() {
    listener_.async_accept([this](std::error_code error, tcp::socket socket) {
      if (error) std::this_thread::sleep_for(100ms);  // out of descriptors
      if (!error && seats_.use_count() <= kMaxClients) {
        Serve(std::make_shared<Client>(Client{std::move(socket), asio::steady_timer(context_), seats_}));
      }
      Accept();
    });
  }

  // The connection closes when the last handler lets go of it.
  void Serve(const std::shared_ptr<Client>& client) {
    client->timer.expires_after(std::chrono::ceil<std::chrono::seconds>(kPatience));
    client->timer.async_wait([weak = std::weak_ptr(client)](std::error_code /*only when dropped*/) {
      if (const auto slow = weak.lock()) slow->socket.cancel();
    });
    client->socket.async_read_some(asio::buffer(client->question),
                                   [this, client](std::error_code error, std::size_t size) {
                                     if (error) return;
                                     client->answer = answer_({client->question.data(), size});
                                     asio::async_write(client->socket, asio::buffer(client->answer),
                                                       [client](std::error_code /*error*/, std::size_t /*size*/) {});
                                   });
  }

  const Answer answer_;
  const std::shared_ptr<int> seats_ = std::make_shared<int>();
  asio::io_context context_;
  tcp::acceptor listener_;
  std::jthread thread_;
};

}  // namespace

StatusOr<std::unique_ptr<QuestionServer>> QuestionServer::Start(const Address& address, std::string_view flag,
                                                                Answer answer) {
  ADIT_ASSIGN(const Address numeric, Listenable(address, flag));
  return std::make_unique<TcpQuestionServer>(numeric, std::move(answer));
}

}  // namespace adit

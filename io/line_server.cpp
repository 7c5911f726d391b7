#include "io/line_server.h"

#include <array>
#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <map>

#include "io/listen.h"

namespace adit {
namespace {

using asio::ip::tcp;

// NOLINTBEGIN(bugprone-unused-return-value): Asio returns the very error that it has stored
class TcpLineServer final : public LineServer {
 public:
  TcpLineServer(EventLoop& loop, const Address& address, Handlers handlers)
      : loop_(loop),
        handlers_(std::move(handlers)),
        acceptor_(sockets_, {asio::ip::make_address(address.host), address.port}),
        address_{address.host, acceptor_.local_endpoint().port()},
        accepting_(loop.WhileReadable(acceptor_.native_handle(), [this] { Accept(); })) {
    acceptor_.non_blocking(true);
  }

  const Address& address() const override { return address_; }

  void Send(Client client, std::string_view line) override {
    const std::string whole = std::string(line) + '\n';
    std::error_code error;
    if (connections_.at(client).socket.write_some(asio::buffer(whole), error) < whole.size()) Close(client);
  }

  // Its next read finds the end.
  void Close(Client client) override {
    std::error_code gone;
    connections_.at(client).socket.shutdown(tcp::socket::shutdown_both, gone);
  }

 private:
  struct Connection {
    tcp::socket socket;
    Subscription reading;
    std::string unread;
  };

  void Accept() {
    std::error_code error;
    tcp::socket socket = acceptor_.accept(error);
    if (error || connections_.size() == kMaxClients) return;
    socket.non_blocking(true, error);
    socket.set_option(tcp::no_delay(true), error);
    const Client client = ++last_client_;
    Subscription reading = loop_.WhileReadable(socket.native_handle(), [this, client] { Read(client); });
    connections_.emplace(client, Connection{std::move(socket), std::move(reading)});
    handlers_.on_open(client);
  }

  void Read(Client client) {
    Connection& connection = connections_.at(client);
    std::array<char, kMaxLineBytes> buffer;
    std::error_code error;
    connection.unread.append(buffer.data(), connection.socket.read_some(asio::buffer(buffer), error));
    for (std::size_t end = 0; (end = connection.unread.find('\n')) != std::string::npos;) {
      handlers_.on_line(client, std::string_view(connection.unread).substr(0, end));
      connection.unread.erase(0, end + 1);
    }
    if ((error && error != asio::error::would_block) || connection.unread.size() > kMaxLineBytes) {
      connections_.erase(client);
      handlers_.on_close(client);
    }
  }

  EventLoop& loop_;
  const Handlers handlers_;
  asio::io_context sockets_;  // never run: the loop does the waiting
  tcp::acceptor acceptor_;
  const Address address_;
  const Subscription accepting_;
  std::map<Client, Connection> connections_;
  Client last_client_ = 0;
};
// NOLINTEND(bugprone-unused-return-value)

}  // namespace

StatusOr<std::unique_ptr<LineServer>> LineServer::Start(EventLoop& loop, const Address& address, std::string_view flag,
                                                        Handlers handlers) {
  ADIT_ASSIGN(const Address numeric, Listenable(address, flag));
  return std::make_unique<TcpLineServer>(loop, numeric, std::move(handlers));
}

}  // namespace adit

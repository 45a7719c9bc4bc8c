#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// These classes frame the messages on the socket between an adapter and its engine.
// gdb-python/symres/channel.py does the same in Python.
namespace symres::protocol {

// A working engine sends something at least this often; an adapter gives up after several misses.
inline constexpr std::chrono::milliseconds kHeartbeat{500};
inline constexpr std::chrono::milliseconds kSilenceLimit{5000};

// A message is a list of fields, which are bytes and need not be text. codec.hpp gives them their meaning.
using Message = std::vector<std::string>;

// The number of fields, then each one's length and bytes; numbers are 32 bits, little-endian.
std::string encode(const Message& message);

class MessageReader {
 public:
  void feed(std::string_view bytes) { pending_ += bytes; }
  // Nothing until a whole message has been fed, or ever after bytes that are no message.
  std::optional<Message> take();
  [[nodiscard]] bool is_broken() const { return broken_; }

 private:
  std::string pending_;
  bool broken_ = false;
};

// One end of a socket. It does not own the descriptor.
class Channel {
 public:
  explicit Channel(int socket) : socket_(socket) {}

  // False if the other end is gone, or has taken nothing for `timeout`.
  [[nodiscard]] bool send(const Message& message,
                          std::optional<std::chrono::milliseconds> timeout = {}) const;
  // Nothing if `timeout` runs out or the channel closes.
  std::optional<Message> receive(std::optional<std::chrono::milliseconds> timeout = {});
  [[nodiscard]] bool is_closed() const { return closed_ || reader_.is_broken(); }

 private:
  int socket_;
  MessageReader reader_;
  bool closed_ = false;
};

}  // namespace symres::protocol

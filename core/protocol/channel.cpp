#include "core/protocol/channel.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>

namespace symres::protocol {
namespace {

constexpr uint32_t kMaxFields = 1U << 20;
constexpr uint32_t kMaxFieldSize = 64U << 20;

void append_number(std::string& bytes, size_t number) {
  for (int shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(number >> shift);
}

std::optional<uint32_t> take_number(std::string_view& bytes) {
  if (bytes.size() < 4) return std::nullopt;
  uint32_t number = 0;
  for (int i = 3; i >= 0; --i) number = (number << 8) | static_cast<uint8_t>(bytes[i]);
  bytes.remove_prefix(4);
  return number;
}

bool wait_for(int socket, short event, std::optional<std::chrono::milliseconds> timeout) {
  pollfd waiting{.fd = socket, .events = event};
  int ready = 0;
  do {
    ready = ::poll(&waiting, 1, timeout ? static_cast<int>(timeout->count()) : -1);
  } while (ready < 0 && errno == EINTR);
  return ready != 0;
}

}  // namespace

std::string encode(const Message& message) {
  std::string bytes;
  append_number(bytes, message.size());
  for (const std::string& field : message) {
    append_number(bytes, field.size());
    bytes += field;
  }
  return bytes;
}

std::optional<Message> MessageReader::take() {
  std::string_view rest = pending_;
  const auto count = take_number(rest);
  broken_ |= count && (*count == 0 || *count > kMaxFields);
  if (!count || broken_) return std::nullopt;
  std::vector<std::string_view> fields;
  while (fields.size() < *count) {
    const auto size = take_number(rest);
    broken_ |= size && *size > kMaxFieldSize;
    if (!size || *size > rest.size()) return std::nullopt;
    fields.push_back(rest.substr(0, *size));
    rest.remove_prefix(*size);
  }
  Message message(fields.begin(), fields.end());
  pending_.erase(0, pending_.size() - rest.size());
  return message;
}

bool Channel::send(const Message& message, std::optional<std::chrono::milliseconds> timeout) const {
  const std::string bytes = encode(message);
  for (std::string_view rest = bytes; !rest.empty();) {
    // Without MSG_NOSIGNAL a dead engine would take the debugger with it.
    const ssize_t sent = ::send(socket_, rest.data(), rest.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent >= 0) {
      rest.remove_prefix(sent);
    } else if ((errno != EAGAIN && errno != EINTR) || !wait_for(socket_, POLLOUT, timeout)) {
      return false;
    }
  }
  return true;
}

std::optional<Message> Channel::receive(std::optional<std::chrono::milliseconds> timeout) {
  while (true) {
    if (auto message = reader_.take()) return message;
    if (is_closed() || !wait_for(socket_, POLLIN, timeout)) return std::nullopt;
    std::array<char, 65536> piece;
    const ssize_t count = ::recv(socket_, piece.data(), piece.size(), MSG_DONTWAIT);
    if (count > 0) reader_.feed({piece.data(), static_cast<size_t>(count)});
    closed_ = count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR);
  }
}

}  // namespace symres::protocol

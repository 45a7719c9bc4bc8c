#include "wine-support/debugger/adapter_link.hpp"

#include <fmt/core.h>

#include <cstdlib>

namespace symres::wine {

AdapterLink::AdapterLink(int socket, std::chrono::seconds timeout)
    : channel_(socket), timeout_(timeout), heartbeat_([this] { send_heartbeats(); }) {}

AdapterLink::~AdapterLink() {
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  wake_.notify_one();
  heartbeat_.join();
}

void AdapterLink::send_or_exit(const protocol::Message& message) {
  if (!channel_.send(message)) std::_Exit(EXIT_SUCCESS);
}

void AdapterLink::send_message(const protocol::Message& message) {
  const std::scoped_lock lock(mutex_);
  beats_without_progress_ = 0;
  send_or_exit(message);
}

protocol::Message AdapterLink::receive() {
  auto message = channel_.receive();
  if (!message) std::_Exit(EXIT_SUCCESS);
  return std::move(*message);
}

void AdapterLink::set_busy(bool busy) {
  const std::scoped_lock lock(mutex_);
  busy_ = busy;
  beats_without_progress_ = 0;
  wake_.notify_one();
}

void AdapterLink::send_heartbeats() {
  std::unique_lock lock(mutex_);
  while (!closing_) {
    wake_.wait(lock, [&] { return busy_ || closing_; });
    if (wake_.wait_for(lock, protocol::kHeartbeat) != std::cv_status::timeout || !busy_) continue;
    if (timeout_.count() != 0 && ++beats_without_progress_ * protocol::kHeartbeat > timeout_) {
      send_or_exit(protocol::to_message(protocol::Diagnostic{
          fmt::format("symres: the command made no progress for {} s; SYMRES_TIMEOUT sets that limit\n",
                      timeout_.count())}));
      std::_Exit(EXIT_FAILURE);
    }
    send_or_exit(protocol::to_message(protocol::Alive()));
  }
}

}  // namespace symres::wine

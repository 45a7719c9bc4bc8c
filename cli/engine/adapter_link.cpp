#include "cli/engine/adapter_link.hpp"

#include <fmt/core.h>

#include <cstdlib>

namespace symres::cli {

AdapterLink::AdapterLink(int socket, std::chrono::seconds patience)
    : channel_(socket), patience_(patience), watcher_([this] { watch(); }) {}

AdapterLink::~AdapterLink() {
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  wake_.notify_one();
  watcher_.join();
}

void AdapterLink::send_or_exit(const protocol::Message& message) {
  if (!channel_.send(message)) std::_Exit(EXIT_SUCCESS);
}

void AdapterLink::send(const protocol::Message& message) {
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

void AdapterLink::watch() {
  std::unique_lock lock(mutex_);
  while (!closing_) {
    wake_.wait(lock, [&] { return busy_ || closing_; });
    if (wake_.wait_for(lock, protocol::kHeartbeat) != std::cv_status::timeout || !busy_) continue;
    if (patience_.count() != 0 && ++beats_without_progress_ * protocol::kHeartbeat > patience_) {
      send_or_exit(
          {"err",
           fmt::format("symres: the command made no progress for {} s; SYMRES_TIMEOUT sets that limit\n",
                       patience_.count())});
      std::_Exit(EXIT_FAILURE);
    }
    send_or_exit({"alive"});
  }
}

}  // namespace symres::cli

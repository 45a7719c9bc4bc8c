#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "core/protocol/messages.hpp"

namespace symres::wine {

// Manages the engine's end of the socket. While a request runs, a second thread tells the adapter that the
// engine is alive, and ends the process if the request shows no progress for `timeout`; zero waits for ever.
// The process also ends as soon as the adapter is gone.
class AdapterLink {
 public:
  AdapterLink(int socket, std::chrono::seconds timeout);
  AdapterLink(const AdapterLink&) = delete;
  AdapterLink& operator=(const AdapterLink&) = delete;
  ~AdapterLink();

  void send(const protocol::Record auto& record) { send_message(protocol::to_message(record)); }
  protocol::Message receive();
  // Says whether the engine is working, as opposed to waiting for the adapter.
  void set_busy(bool busy);

 private:
  void send_message(const protocol::Message& message);
  void send_heartbeats();
  void send_or_exit(const protocol::Message& message);

  protocol::Channel channel_;
  std::chrono::seconds timeout_;
  std::mutex mutex_;
  std::condition_variable wake_;
  bool busy_ = false;
  bool closing_ = false;
  // Beats are counted rather than timed, so that a suspended machine or debugger does not look like a hang.
  int64_t beats_without_progress_ = 0;
  std::thread heartbeat_;
};

}  // namespace symres::wine

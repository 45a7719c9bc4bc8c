#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "protocol/channel.hpp"

namespace symres::cli {

// The engine's end of the socket. While a command runs, a second thread tells the adapter that the
// engine lives, and ends the process if the command has shown no progress for `patience` (zero waits
// for ever). The process also ends as soon as the adapter is gone.
class AdapterLink {
 public:
  AdapterLink(int socket, std::chrono::seconds patience);
  AdapterLink(const AdapterLink&) = delete;
  AdapterLink& operator=(const AdapterLink&) = delete;
  ~AdapterLink();

  void send(const protocol::Message& message);
  protocol::Message receive();
  void set_busy(bool busy);

 private:
  void watch();
  void send_or_exit(const protocol::Message& message);

  protocol::Channel channel_;
  std::chrono::seconds patience_;
  std::mutex mutex_;
  std::condition_variable wake_;
  bool busy_ = false;
  bool closing_ = false;
  // Counted, not timed, so that a suspended machine or debugger is no hang.
  int64_t beats_without_progress_ = 0;
  std::thread watcher_;
};

}  // namespace symres::cli

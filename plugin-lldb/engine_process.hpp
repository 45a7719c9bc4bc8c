#pragma once

#include <sys/types.h>

#include <functional>

#include "core/protocol/messages.hpp"

namespace symres::plugin {

// Runs the `symres engine` child. It starts on first use, and again after it died, hung or was cancelled.
class EngineProcess {
 public:
  struct Client {
    // Takes a message from the engine, and returns the reply if it is a query.
    std::function<std::optional<protocol::Message>(const protocol::Message&)> take;
    std::function<bool()> is_interrupted;
  };

  explicit EngineProcess(std::string program) : program_(std::move(program)) {}
  EngineProcess(const EngineProcess&) = delete;
  EngineProcess& operator=(const EngineProcess&) = delete;
  ~EngineProcess() { stop(); }

  // Sends a request, and returns whether it succeeded.
  bool run(const protocol::Context& context, const protocol::Message& request, const Client& client);

 private:
  // These throw std::runtime_error when the engine is of no more use.
  void start(const Client& client);
  void send(const protocol::Message& message);
  protocol::Message receive(const Client& client);
  bool exchange_messages(const protocol::Context& context, const protocol::Message& request,
                         const Client& client);

  void stop();

  std::string program_;
  pid_t pid_ = 0;
  int socket_ = -1;
  std::optional<protocol::Channel> channel_;
};

}  // namespace symres::plugin

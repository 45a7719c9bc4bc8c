#pragma once

#include <sys/types.h>

#include <functional>

#include "protocol/channel.hpp"

namespace symres::plugin {

// The `symres engine` child: started on first use, and again after it died, hung or was cancelled.
class EngineProcess {
 public:
  struct Client {
    std::function<void(const protocol::Message&)> take;  // Whatever needs no reply
    std::function<protocol::Message(const protocol::Message&)> answer;
    std::function<bool()> is_interrupted;
  };

  explicit EngineProcess(std::string program) : program_(std::move(program)) {}
  EngineProcess(const EngineProcess&) = delete;
  EngineProcess& operator=(const EngineProcess&) = delete;
  ~EngineProcess() { stop(); }

  // Whether the command succeeded.
  bool run(const protocol::Message& request, const Client& client);

 private:
  // These throw std::runtime_error when the engine is of no more use.
  void start(const Client& client);
  void send(const protocol::Message& message);
  protocol::Message receive(const Client& client);
  bool converse(const protocol::Message& request, const Client& client);

  void stop();

  std::string program_;
  pid_t pid_ = 0;
  int socket_ = -1;
  std::optional<protocol::Channel> channel_;
};

}  // namespace symres::plugin

#pragma once

#include "tests/support/support.hpp"

namespace symres::test {

// Talks to lldb-dap as an editor does.
class DapClient {
 public:
  // Starts a Windows program with the manual's launch configuration. It runs once configure() is called.
  DapClient(const std::string& machine, const Strings& program);

  // Sends a request, and returns the body of its response.
  Json request(const std::string& command, const Json& arguments = Json::object());
  // Returns the body of the next event of this name.
  Json await_event(const std::string& name);
  // Ends the configuration, and returns the first "stopped" event.
  Json configure();

 private:
  void send(const std::string& command, const Json& arguments);
  Json receive();

  Conversation server_;
  int count_ = 0;
  std::vector<Json> events_;  // Those that have come and have not been awaited
};

}  // namespace symres::test

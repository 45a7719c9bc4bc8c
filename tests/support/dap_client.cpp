#include "tests/support/dap_client.hpp"

#include "tests/support/debugging.hpp"

namespace symres::test {

DapClient::DapClient(const std::string& machine, const Strings& program)
    : server_(replaced(lldb_program(), "lldb", "lldb-dap")) {
  request("initialize", {{"adapterID", "lldb-dap"}, {"linesStartAt1", true}, {"pathFormat", "path"}});
  send("launch", {{"program", loader_for(machine)},
                  {"args", program},
                  {"env", Strings{"WINEPREFIX=" + environment("WINEPREFIX")}},
                  {"initCommands", Strings{std::string(trim(must("symres setup --print lldb"))),
                                           "symres set stop-at unhandled"}},
                  {"preRunCommands", Strings{"symres load"}}});
  await_event("initialized");
}

void DapClient::send(const std::string& command, const Json& arguments) {
  const std::string body =
      Json{{"seq", ++count_}, {"type", "request"}, {"command", command}, {"arguments", arguments}}.dump();
  server_.say(fmt::format("Content-Length: {}\r\n\r\n{}", body.size(), body));
}

Json DapClient::receive() {
  server_.await("Content-Length: ");
  Json message = Json::parse(server_.take(std::stoul(server_.await("\r\n\r\n"))));
  if (message["type"] == "event") events_.push_back(message);
  return message;
}

Json DapClient::request(const std::string& command, const Json& arguments) {
  send(command, arguments);
  Json message = receive();
  while (message.value("request_seq", 0) != count_) message = receive();
  BOOST_TEST(message["success"] == true, message);
  return message["body"];
}

Json DapClient::await_event(const std::string& name) {
  const auto has_name = [&](const Json& event) { return event["event"] == name; };
  while (std::ranges::none_of(events_, has_name)) receive();
  const auto found = std::ranges::find_if(events_, has_name);
  Json body = (*found)["body"];
  events_.erase(found);
  return body;
}

Json DapClient::configure() {
  request("configurationDone");
  return await_event("stopped");
}

}  // namespace symres::test

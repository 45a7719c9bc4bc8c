#include "cli/engine/adapter.hpp"

#include <algorithm>
#include <array>

#include "core/base/text.hpp"
#include "core/process/maps.hpp"

namespace symres::cli {

Result<protocol::Message> AdapterDebugger::ask(protocol::Message question, size_t count) {
  question.insert(question.begin(), "ask");
  link_.set_busy(false);  // The debugger may take as long as it likes.
  link_.send(question);
  protocol::Message reply = link_.receive();
  link_.set_busy(true);
  if (reply.front() == "refuse" && reply.size() == 2)
    return fail("{}", trim(std::string_view(reply[1]).substr(0, reply[1].find('\n'))));
  if (reply.front() != "answer" || reply.size() != count + 1) return fail("the debugger gave no answer");
  reply.erase(reply.begin());
  return reply;
}

Debugger::Target AdapterDebugger::target() {
  const auto answer = ask({"target"}, 3);
  if (!answer) return {};
  constexpr std::array<std::string_view, 5> kKinds = {"none", "program", "local", "remote", "core"};
  const auto* const kind = std::ranges::find(kKinds, answer->at(0));
  if (kind == kKinds.end()) return {};
  return {static_cast<Target::Kind>(kind - kKinds.begin()), parse_decimal(answer->at(1)).value_or(0),
          answer->at(2)};
}

Result<RuntimeAddress> AdapterDebugger::evaluate(const std::string& expression) {
  return ask({"evaluate", expression}, 1).map([](const protocol::Message& answer) {
    return RuntimeAddress{parse_decimal(answer[0]).value_or(0)};
  });
}

Result<FrameAddress> AdapterDebugger::program_counter() {
  return ask({"pc"}, 2).map([](const protocol::Message& answer) {
    const RuntimeAddress address{parse_decimal(answer[0]).value_or(0)};
    return answer[1] == "1" ? FrameAddress::return_address(address) : FrameAddress::program_counter(address);
  });
}

std::string AdapterDebugger::read_memory(RuntimeAddress address, uint64_t size) {
  auto answer = ask({"read", std::to_string(address.value), std::to_string(size)}, 1);
  return answer && answer->front().size() == size ? std::move(answer->front()) : "";
}

Result<std::vector<Mapping>> AdapterDebugger::mappings() {
  const auto answer = ask({"mappings"}, 1);
  std::vector<Mapping> mappings = answer ? parse_gdb_mappings(answer->front()) : std::vector<Mapping>();
  if (mappings.empty())
    return fail(
        "the debugger cannot list this remote process's mappings; name its modules with -e FILE@BASE");
  return mappings;
}

}  // namespace symres::cli

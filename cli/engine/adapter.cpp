#include "cli/engine/adapter.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "core/base/text.hpp"
#include "core/process/maps.hpp"

namespace symres::cli {
namespace {

// `values` are words such as rip=4198400, for those of the registers that the debugger could read.
void read_registers(std::string_view values, Thread& thread) {
  std::map<std::string_view, std::optional<uint64_t>> value_of;
  for (const std::string_view word : split(values, " ")) {
    if (const size_t sign = word.find('='); sign != std::string_view::npos)
      value_of[word.substr(0, sign)] = parse_decimal(word.substr(sign + 1));
  }
  Registers registers(value_of.contains("rip"));
  for (unsigned i = 0; i < kRegisterCount; ++i) {
    const auto name = static_cast<Register>(i);
    registers.set(name, value_of[name_of(name, registers.is_wide())]);
  }
  if (const auto base = value_of["gs_base"]; registers.is_wide() && base.value_or(0) != 0)
    thread.thread_block = {*base};
  if (value_of["cs"] == kNarrowCodeSegment) registers.set_wide(false);
  thread.registers = registers;
  if (!registers.place_a_frame()) thread.registers = fail("it is running, or is not x86 or x86-64 code");
}

}  // namespace

Result<protocol::Message> AdapterDebugger::ask(protocol::Message question, std::optional<size_t> count) {
  question.insert(question.begin(), "ask");
  link_.set_busy(false);  // The debugger may take as long as it likes.
  link_.send(question);
  protocol::Message reply = link_.receive();
  link_.set_busy(true);
  if (reply.front() == "refuse" && reply.size() == 2)
    return fail("{}", trim(std::string_view(reply[1]).substr(0, reply[1].find('\n'))));
  if (reply.front() != "answer" || (count && reply.size() != *count + 1))
    return fail("the debugger gave no answer");
  reply.erase(reply.begin());
  return reply;
}

Debugger::Target AdapterDebugger::target() {
  const auto answer = ask({"target"}, 4);
  if (!answer) return {};
  constexpr std::array<std::string_view, 5> kKinds = {"none", "program", "local", "remote", "core"};
  const auto* const kind = std::ranges::find(kKinds, answer->at(0));
  if (kind == kKinds.end()) return {};
  return {static_cast<Target::Kind>(kind - kKinds.begin()), parse_decimal(answer->at(1)).value_or(0),
          answer->at(2), parse_decimal(answer->at(3)).value_or(0)};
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

Result<std::vector<Thread>> AdapterDebugger::threads(bool all) {
  protocol::Message question = {"threads", all ? "1" : "0", "cs", "gs_base"};
  for (const bool wide : {true, false}) {
    for (unsigned column = 0; const auto name = register_numbered(column, wide); ++column)
      question.emplace_back(name_of(*name, wide));
  }
  const auto answer = ask(std::move(question), std::nullopt);
  if (!answer) return failure_of(answer);
  std::vector<Thread> threads;
  for (size_t i = 0; i + 3 <= answer->size(); i += 3)
    read_registers(answer->at(i + 2), threads.emplace_back(Thread{.id = parse_decimal(answer->at(i)),
                                                                  .name = answer->at(i + 1)}));
  if (threads.empty()) return fail("the process has no thread");
  return threads;
}

std::vector<bool> AdapterDebugger::has_modules_at(std::span<const RuntimeAddress> addresses) {
  protocol::Message question = {"modules-at"};
  for (const RuntimeAddress address : addresses) question.push_back(std::to_string(address.value));
  const auto answer = addresses.empty() ? fail("") : ask(std::move(question), addresses.size());
  std::vector<bool> known(addresses.size());
  for (size_t i = 0; answer && i < known.size(); ++i) known[i] = answer->at(i) == "1";
  return known;
}

// Each item is a word and three fields.
void AdapterDebugger::teach(const Lesson& lesson) {
  protocol::Message items = {"lesson"};
  const auto add = [&](const char* kind, std::string first, std::string second = "", std::string third = "") {
    items.insert(items.end(), {kind, std::move(first), std::move(second), std::move(third)});
  };
  const auto number = [](auto position) { return std::to_string(position.value); };
  if (lesson.is_starting) add("starting", "");
  if (lesson.has_both_widths) add("both-widths", "");
  for (const RuntimeAddress address : lesson.replaced) add("replace", number(address));
  for (const auto& [path, slide, probe] : lesson.files)
    add("file", path, std::to_string(slide), number(probe));
  for (const RuntimeAddress address : lesson.watches) add("watch", number(address));
  for (const auto& [module, function, address] : lesson.early_watches)
    add("early-watch", module, function, number(address));
  for (const RuntimeRange range : lesson.assisted) add("assist", number(range.begin), number(range.end));
  if (lesson.stack_switch) add("stack-switch", number(*lesson.stack_switch));
  for (const auto& [from, to] : lesson.source_paths) add("source", from, to);
  for (const std::string& signal : lesson.passed_signals) add("pass", signal);
  if (lesson.exception) add("exception", lesson.exception->description, number(lesson.exception->frame));
  link_.send(items);
}

}  // namespace symres::cli

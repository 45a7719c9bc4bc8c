#pragma once

#include "cli/debugger.hpp"
#include "cli/engine/adapter_link.hpp"
#include "cli/output/console.hpp"

// The debugger as the engine sees it, through the adapter.
namespace symres::cli {

class AdapterConsole final : public Console {
 public:
  explicit AdapterConsole(AdapterLink& link) : link_(link) {}

  void set_terminal(bool terminal) { terminal_ = terminal; }
  [[nodiscard]] bool is_terminal() const override { return terminal_; }

 private:
  void write_result(std::string_view text) override { link_.send({"out", std::string(text)}); }
  void write_diagnostic(std::string_view text) override { link_.send({"err", std::string(text)}); }
  void write_progress(std::string_view text) override { link_.send({"progress", std::string(text)}); }

  AdapterLink& link_;
  bool terminal_ = false;
};

class AdapterDebugger final : public Debugger {
 public:
  AdapterDebugger(AdapterLink& link, bool is_lldb) : link_(link), is_lldb_(is_lldb) {}

  Target target() override;
  Result<RuntimeAddress> evaluate(const std::string& expression) override;
  Result<FrameAddress> program_counter() override;
  std::string read_memory(RuntimeAddress address, uint64_t size) override;
  Result<std::vector<Mapping>> mappings() override;
  Result<std::vector<Thread>> threads(bool all) override;
  [[nodiscard]] bool is_lldb() const override { return is_lldb_; }
  std::vector<bool> has_modules_at(std::span<const RuntimeAddress> addresses) override;
  void teach(const Lesson& lesson) override;

 private:
  // The answer's fields, of which there are `count` if that is given.
  Result<protocol::Message> ask(protocol::Message question, std::optional<size_t> count);

  AdapterLink& link_;
  bool is_lldb_;
};

}  // namespace symres::cli

#include "wine-support/logs/dialects/table.hpp"
#include "wine-support/logs/text/scan.hpp"

namespace symres::wine {
namespace {

// Reads the calls in a +relay trace:
// 0120:0124:Call KERNEL32.Sleep(0000000a) ret=00412f3a
// 0120:0124:Call PE DLL (proc=0000000180001350,module=...)
class RelayDialect final : public Dialect {
 public:
  using Dialect::Dialect;

  bool read_trace(const TraceLine& trace) override {
    if (!trace.level.empty()) return false;  // It is a message about the tracing itself.
    // A return says again what its call said.
    if (trace.message.front() == 'R') return true;
    // Arguments can hold any text, so only the end counts.
    constexpr size_t kTail = 32;
    const std::string_view tail =
        trace.message.substr(trace.message.size() - std::min(trace.message.size(), kTail));
    if (const size_t at = tail.rfind(" ret="); at != std::string_view::npos) {
      std::string_view digits = tail.substr(at + 5);
      const auto address = take_hex(digits, 8);
      if (address && trim(digits).empty()) add(trace, *address, AddressKind::return_address);
      return address.has_value();
    }
    const auto entry = entry_point_in(trace.message);
    if (entry) add(trace, *entry, AddressKind::instruction);
    return entry.has_value();
  }

 private:
  static std::optional<uint64_t> entry_point_in(std::string_view message) {
    for (const std::string_view marker : {"(proc=", " proc ", "entryproc="}) {
      if (const auto address = hex_after(message, marker, 6)) return address;
    }
    return std::nullopt;
  }

  void add(const TraceLine& trace, uint64_t address, AddressKind kind) {
    const ModulePointer module = log_.processes().find(trace.thread, {address}).module;
    if (module && module->builtin && !log_.wants_every_call()) return;
    LogAddress logged{.line = log_.line(),
                      .kind = kind,
                      .policy = ReportPolicy::if_any,
                      .thread = trace.thread,
                      .address = RuntimeAddress{address}};
    logged.place_in(module);
    log_.add(std::move(logged));
  }
};

}  // namespace

DialectInfo relay_dialect() {
  return {.name = "+relay traces",
          .priority = 120,
          .prefilter = {.trace_channels = {"relay"}},
          .make = make_dialect<RelayDialect>};
}

}  // namespace symres::wine

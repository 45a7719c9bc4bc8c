#include "wine-support/debugging/watch_points.hpp"

#include "core/process/register_records.hpp"
#include "core/x86/decoder.hpp"
#include "wine-support/files/installation.hpp"
#include "wine-support/logs/crashes.hpp"

namespace symres::wine {
namespace {

constexpr std::string_view kUnmapFunction = "NtUnmapViewOfSection";

bool is_wide_image(const Image& image) { return image.architecture().machine == Machine::x86_64; }

const Image* image_of(const PlacedModule& placed) {
  return placed.open() ? &placed.open()->module->image() : nullptr;
}

std::optional<ModuleOffset> export_of(const Image& image, std::string_view name) {
  SymbolClaims claims;
  image.claim_loader_tables(claims);
  const auto found = std::ranges::find_if(claims.symbols, [&](const RawSymbol& claim) {
    return claim.name.text == name && claim.kind == SymbolKind::function &&
           image.layout().is_code(claim.start);
  });
  return found == claims.symbols.end() ? std::nullopt : std::optional(found->start);
}

// Every `ret` from `start` on, up to `size` bytes.
std::vector<ModuleOffset> returns_in(const Image& image, ModuleOffset start, uint64_t size) {
  std::vector<ModuleOffset> returns;
  for (ModuleOffset at = start; at < start + size;) {
    const auto instruction = x86::decode(image.bytes_at(at), at.value, is_wide_image(image));
    if (!instruction) break;
    if (instruction->flow == x86::Flow::ret) returns.push_back(at);
    at = at + instruction->size;
  }
  return returns;
}

// Under WoW64, its system call stubs serve both widths.
const PlacedModule* widest_ntdll(const AddressSpace& space) {
  const PlacedModule* widest = nullptr;
  for (const PlacedModule* placed : space.named("ntdll.dll")) {
    if (image_of(*placed) != nullptr && (widest == nullptr || is_wide_image(*image_of(*placed))))
      widest = placed;
  }
  return widest;
}

class WatchList {
 public:
  explicit WatchList(const AddressSpace& space) : space_(space) {}

  // Each returns whether it found anything.
  bool add_entry(const PlacedModule& placed, std::string_view function) {
    const auto offset = image_of(placed) != nullptr ? export_of(*image_of(placed), function) : std::nullopt;
    if (offset) addresses_.push_back(placed.address_of(*offset));
    return offset.has_value();
  }

  bool add_returns_of_system_calls() {
    const PlacedModule* widest = widest_ntdll(space_);
    if (widest == nullptr) return false;
    const Image& image = *image_of(*widest);
    for (const std::string_view call : {kMapFunction, kUnmapFunction}) {
      const auto stub = export_of(image, call);
      if (!stub) continue;
      for (const ModuleOffset end : returns_in(image, *stub, is_wide_image(image) ? 32 : 16))
        addresses_.push_back(widest->address_of(end));
    }
    return true;
  }

  void add_dynamic_linker() {
    for (const PlacedModule& placed : space_.modules()) {
      if (placed.description().name.starts_with("ld-") && add_entry(placed, "_dl_debug_state")) return;
    }
    for (const PlacedModule& placed : space_.modules()) {
      const Image* image = is_preloader(placed.description().name) ? image_of(placed) : nullptr;
      if (const auto end = image != nullptr ? end_of_preloader(*image) : std::nullopt)
        addresses_.push_back(placed.address_of(image->layout().offset_of(*end)));
    }
  }

  std::vector<RuntimeAddress> take() { return std::move(addresses_); }

 private:
  const AddressSpace& space_;
  std::vector<RuntimeAddress> addresses_;
};

}  // namespace

bool holds_watch_points(std::string_view module) {
  const std::string name = to_lower(module);
  return name.starts_with("ntdll.") || name == "kernelbase.dll" || name.starts_with("ld-") ||
         is_preloader(name);
}

bool has_preloader(const AddressSpace& space) {
  return std::ranges::any_of(
      space.modules(), [](const PlacedModule& placed) { return is_preloader(placed.description().name); });
}

std::optional<LinkAddress> end_of_preloader(const Image& preloader) {
  constexpr uint64_t kEntryField = 24;
  constexpr uint64_t kLongestStart = 256;
  const LinkAddress entry{preloader.file().integer(kEntryField, preloader.architecture().address_size)};
  const auto returns = returns_in(preloader, preloader.layout().offset_of(entry), kLongestStart);
  return returns.empty() ? std::nullopt : std::optional(preloader.layout().link_address_of(returns.front()));
}

std::vector<RuntimeAddress> load_watch_points(const AddressSpace& space) {
  WatchList list(space);
  if (has_preloader(space)) list.add_dynamic_linker();
  if (!list.add_returns_of_system_calls()) {
    for (const PlacedModule* placed : space.named(kUnixLibrary)) list.add_entry(*placed, kMapFunction);
  }
  return list.take();
}

std::optional<UnmapWatch> unmap_watch_point(const AddressSpace& space) {
  const PlacedModule* ntdll = widest_ntdll(space);
  const auto stub = ntdll != nullptr ? export_of(*image_of(*ntdll), kUnmapFunction) : std::nullopt;
  if (!stub) return std::nullopt;
  return UnmapWatch{ntdll->address_of(*stub), is_wide_image(*image_of(*ntdll))};
}

std::optional<RuntimeAddress> read_unmapping(const UnmapWatch& watch, const Registers& registers,
                                             Process& process) {
  if (registers.pc() != watch.address) return std::nullopt;
  // The second argument
  const auto base = watch.wide ? registers.get(Register::dx) : process.read_integer(registers.sp() + 8, 4);
  return base ? std::optional(RuntimeAddress{*base}) : std::nullopt;
}

std::vector<ExceptionWatch> exception_watch_points(const AddressSpace& space, ExceptionStops stops) {
  using enum ExceptionWatch::Kind;
  std::vector<ExceptionWatch> watches;
  const auto add = [&](std::string_view module, std::string_view function, ExceptionWatch::Kind kind) {
    for (const PlacedModule* placed : space.named(module)) {
      const auto offset =
          image_of(*placed) != nullptr ? export_of(*image_of(*placed), function) : std::nullopt;
      if (offset) watches.push_back({placed->address_of(*offset), kind, is_wide_image(*image_of(*placed))});
    }
  };
  if (stops != ExceptionStops::none) add("kernelbase.dll", "UnhandledExceptionFilter", unhandled);
  if (stops == ExceptionStops::first_chance) {
    add("ntdll.dll", "KiUserExceptionDispatcher", dispatched);
    add("ntdll.dll", "RtlRaiseException", raised);
  }
  // Under WoW64 a fault of 32-bit code passes through both dispatchers.
  if (!std::ranges::all_of(watches, &ExceptionWatch::wide))
    std::erase_if(watches, [](const ExceptionWatch& watch) { return watch.wide; });
  return watches;
}

std::optional<CaughtException> read_exception(const ExceptionWatch& watch, const Registers& registers,
                                              Process& process) {
  using enum ExceptionWatch::Kind;
  constexpr uint64_t kRecordAboveWideContext = 0x4f0;
  const unsigned word = watch.wide ? 8 : 4;
  const auto read = [&](uint64_t address) { return process.read_integer({address}, word).value_or(0); };
  const uint64_t stack = registers.sp().value;
  uint64_t record = watch.wide ? registers.get(Register::cx).value_or(0) : read(stack + word);
  uint64_t context = 0;
  if (watch.kind == dispatched && watch.wide) {
    std::tie(record, context) = std::pair(stack + kRecordAboveWideContext, stack);
  } else if (watch.kind != raised) {
    const uint64_t pointers = watch.kind == dispatched ? stack : record;
    std::tie(record, context) = std::pair(read(pointers), read(pointers + word));
  }
  const auto interrupted = read_windows_context(Bytes(process.read({context}, kContextSize)), watch.wide);

  // A code, flags, a link, an address, a count, and the parameters
  Exception exception{.code = static_cast<uint32_t>(read(record)),
                      .address = interrupted ? interrupted->pc() : RuntimeAddress{read(stack)}};
  if (watch.kind != unhandled && is_message_to_debugger(*exception.code)) return std::nullopt;
  const uint64_t count = std::min<uint64_t>(read(record + 8 + (2 * word)) & UINT32_MAX, 15);
  for (uint64_t i = 0; i < count; ++i) exception.parameters.push_back(read(record + 8 + ((3 + i) * word)));
  return CaughtException{
      fmt::format("{} exception: {}", watch.kind == unhandled ? "Unhandled" : "First-chance",
                  describe(exception)),
      *exception.address};
}

std::vector<std::string> routine_signals(bool faults) {
  // Wine suspends and ends threads by signals, Proton traps system calls, and --wait-for wakes the process.
  std::vector<std::string> names = {"SIGUSR1", "SIGUSR2", "SIGQUIT", "SIGSYS",
                                    "SIGPIPE", "SIGCHLD", "SIGCONT"};
  if (faults) names.insert(names.end(), {"SIGSEGV", "SIGBUS", "SIGILL", "SIGFPE"});
  return names;
}

}  // namespace symres::wine

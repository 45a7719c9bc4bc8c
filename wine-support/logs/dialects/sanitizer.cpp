#include "wine-support/logs/dialects/stack_run.hpp"
#include "wine-support/logs/dialects/table.hpp"
#include "wine-support/logs/dialects/tool_wording.hpp"
#include "wine-support/logs/text/scan.hpp"

namespace symres::wine {
namespace {

// Reads a sanitizer's report:
// ==500==ERROR: AddressSanitizer: access-violation on unknown address 0x000000000008 (pc 0x7ffb11121020 ...
//     #0 0x7ffb11121020  (C:\apps\loom.dll+0x180001020)
//     #1 0x7f00c000112b in run (/opt/app/libz.so+0x112b) (BuildId: 0a1b...)
//     #2 0x7ffb11123456 in weave C:\src\loom.cpp:40:3
//
// The number after the path is a link address, and every frame but a faulting one is already stepped back.
class SanitizerDialect final : public Dialect {
 public:
  explicit SanitizerDialect(LogState& log) : Dialect(log), stack_(log) {}

  bool read_line(std::string_view line) override {
    if (const auto text = contains(line, "ERROR: ") ? after(line, "Sanitizer: ") : std::nullopt)
      return read_heading(after(line, "ERROR: ").value_or(""), *text);
    note_access(line);
    if (const auto access = fault_ ? after(line, "The signal is caused by a ") : std::nullopt) {
      if (access->starts_with("READ")) fault_->kind = FaultState::Kind::read;
      if (access->starts_with("WRITE")) fault_->kind = FaultState::Kind::write;
      return true;
    }
    auto text = after(line, "#");
    const auto number = text ? take_decimal(*text) : std::nullopt;
    const auto address = number && take(*text, "0x") ? take_hex(*text) : std::nullopt;
    return address && read_frame(number == 0, {*address}, *text);
  }

 private:
  static constexpr uint64_t kLinesToFrame = 5;

  struct Place {
    std::string_view path;
    LinkAddress address;
    std::string_view build_id;
  };

  // Returns the words that name the error, which come before its address or size.
  static std::string kind_in(std::string_view text) {
    take(text, "attempting ");
    std::vector<std::string> words;
    for (const std::string_view word : split(text.substr(0, text.find_first_of(":(")), " ")) {
      if (word == "on" || is_digit(word.front())) break;
      words.push_back(to_lower(word));
    }
    return words == std::vector<std::string>{"free"} ? "bad-free" : join(words, "-");
  }

  static CrashCause cause_in(std::string_view tool, std::string_view text) {
    text = trim(text.substr(0, std::min(text.find(" (pc "), text.find(" at pc "))));
    if (text.ends_with(':')) text.remove_suffix(1);
    const std::string kind = kind_in(text);
    if (kind.empty()) return cause::Quoted{fmt::format("an error that {} found", tool)};
    if (kind == "stack-overflow") return cause::StackOverflow();
    return cause::SanitizerError{std::string(tool), kind, std::string(text)};
  }

  bool read_heading(std::string_view from_tool, std::string_view text) {
    const auto pc = hex_after(text, "(pc ");
    fault_pc_ = pc ? std::optional(RuntimeAddress{*pc}) : std::nullopt;
    // The kind of fault stays unknown until a later line gives it, since the address may be a guess.
    fault_ = pc ? std::make_shared<FaultState>() : nullptr;
    stack_.begin_crash(cause_in(from_tool.substr(0, from_tool.find(':')), text), fault_pc_);
    if (from_tool.starts_with("Leak"))
      stack_.leave_unconfirmed(
          "A leak is no crash. This is the stack of the first leak that the report lists.");
    want_lines(kLinesToFrame);
    return true;
  }

  // Notes a line such as "READ of size 4 at 0x1200 thread T0".
  void note_access(std::string_view line) {
    const size_t start = std::min(line.find("READ "), line.find("WRITE "));
    LoggedException* crash = start != std::string_view::npos && wants_next_line() ? stack_.crash() : nullptr;
    if (crash == nullptr || !crash->stack.empty()) return;
    line = line.substr(start);
    crash->remark =
        fmt::format("The access was a {}.",
                    to_lower(line.substr(0, std::min(line.find(" at "), line.find(" memory access")))));
  }

  // Parses the bracketed path and address of a frame. A path may hold brackets of its own, as "Program Files
  // (x86)" does.
  static std::optional<Place> parse_place(std::string_view text) {
    Place place;
    if (const auto id = after(text, "(BuildId: ")) place.build_id = id->substr(0, id->find(')'));
    const size_t plus = text.rfind("+0x");
    if (plus == std::string_view::npos) return std::nullopt;
    std::string_view rest = text.substr(plus + 1);
    const auto address = take_hex(rest);
    if (!address || !rest.starts_with(')')) return std::nullopt;
    size_t start = plus;
    for (int depth = 1; depth != 0;
         depth += static_cast<int>(text[start] == ')') - static_cast<int>(text[start] == '(')) {
      if (start-- == 0) return std::nullopt;
    }
    place.path = text.substr(start + 1, plus - start - 1);
    place.address = {*address};
    return base_name(place.path).empty() ? std::nullopt : std::optional(place);
  }

  // Returns the base that the module was linked for, which only a file can tell unless it is the default one.
  std::optional<LinkAddress> link_base_of(const Place& place, RuntimeAddress address) {
    constexpr uint64_t kLargestImage = uint64_t{1} << 30;
    const FileRequest request{.names = {std::string(base_name(place.path))}, .path = std::string(place.path)};
    for (const CandidateFile& file : log_.files().candidates(request)) {
      const Layout& layout = file.module->image().layout();
      if (layout.offset_of(place.address).value < layout.size) return layout.base.address;
    }
    if (place.path.starts_with('/'))
      return address.value != place.address.value ? std::optional(LinkAddress()) : std::nullopt;
    for (const uint64_t base : {uint64_t{0x140000000}, uint64_t{0x180000000}}) {
      if (place.address.value - base < kLargestImage) return LinkAddress{base};
    }
    return std::nullopt;
  }

  ModulePointer module_of(const Place& place, RuntimeAddress address) {
    constexpr size_t kMaxKnownModules = 4096;
    const uint64_t slide = address.value - place.address.value;
    if (modules_.size() >= kMaxKnownModules) modules_.clear();
    const auto [entry, added] = modules_.try_emplace({std::string(place.path), slide});
    const auto link_base = added && slide % kPageSize == 0 ? link_base_of(place, address) : std::nullopt;
    if (!link_base) return entry->second;
    entry->second = log_.make_module(base_name(place.path), RuntimeAddress{link_base->value + slide});
    entry->second->request.path = place.path;
    entry->second->add(clue::LinkBase{*link_base});
    if (!place.build_id.empty()) entry->second->add(clue::BuildId{std::string(place.build_id)});
    return entry->second;
  }

  // Reads a frame that has a source position in place of a module. GDB writes much the same, so it counts
  // only inside a report.
  bool read_named_frame(bool is_first, RuntimeAddress address, std::string_view text) {
    if (!wants_next_line() || !take(text, "in ")) return false;
    want_lines(kLinesToFrame);
    const size_t drive = text.find(":\\");
    const size_t space = text.rfind(' ', std::min(drive, text.find(" /")));
    StatedFrame frame{.address = address, .name = trim(text), .kind = AddressKind::inside_call};
    if (space != std::string_view::npos && read_position(text.substr(space), ":", frame)) {
      read_position(frame.file, ":", frame);  // If this succeeds, the first number was a column.
      frame.name = trim(text.substr(0, space));
    }
    if (is_first) stack_.begin();
    if (is_first && address == std::exchange(fault_pc_, std::nullopt)) frame.kind = AddressKind::instruction;
    stack_.add(frame);
    return true;
  }

  bool read_frame(bool is_first, RuntimeAddress address, std::string_view text) {
    const auto place = parse_place(text);
    if (!place) return read_named_frame(is_first, address, text);
    if (wants_next_line()) want_lines(kLinesToFrame);
    if (is_first) stack_.begin();
    LogAddress frame = stack_.next_frame(address);
    frame.kind = is_first ? AddressKind::code_offset : AddressKind::inside_call;
    if (is_first && address == std::exchange(fault_pc_, std::nullopt)) {
      frame.kind = AddressKind::instruction;
      frame.fault = fault_;
    }
    const ModulePointer module = module_of(*place, address);
    if (module && module->may_hold(address)) frame.place_in(module);
    if (frame.module) frame.module->note_holds(frame.offset);
    frame.why_no_module =
        "the number is a link address, and no file of that name has it; pass the file with -s";
    stack_.add(std::move(frame));
    return true;
  }

  StackRun stack_;
  std::optional<RuntimeAddress> fault_pc_;
  std::shared_ptr<FaultState> fault_;
  std::map<std::pair<std::string, uint64_t>, ModulePointer> modules_;  // By path and by how far it was moved
};

}  // namespace

DialectInfo sanitizer_dialect() {
  return {.name = "Sanitizer reports",
          .priority = 60,
          .prefilter = {.markers = {"#", "Sanitizer: ", "The signal is caused by"}},
          .make = make_dialect<SanitizerDialect>};
}

}  // namespace symres::wine

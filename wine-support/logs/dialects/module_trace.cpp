#include "wine-support/logs/dialects/table.hpp"
#include "wine-support/logs/text/scan.hpp"

namespace symres::wine {
namespace {

// Reads Wine's traces of loading and unloading modules:
// +loaddll:  Loaded L"C:\\game\\core.dll" at 00006FFFFC120000: native
//            Unloaded module L"C:\\game\\core.dll" : native
// +module:   mapping PE file L"\\??\\C:\\game\\core.dll" at 0x180000000-0x180042000
//            mapping L"..." section .text at 0x180001000 off 400 size 2a000 virt 29e10 flags 60000020
class ModuleTraceDialect final : public Dialect {
 public:
  using Dialect::Dialect;

  bool read_trace(const TraceLine& trace) override {
    thread_ = trace.thread;
    return read_message(trace.message);
  }

  // The first line of a paste may have lost its ids and its channel.
  bool read_line(std::string_view line) override {
    const size_t start = line.find("Loaded L\"");
    thread_ = {};
    return start != std::string_view::npos && read_message(line.substr(start));
  }

 private:
  bool read_message(std::string_view text) {
    if (take(text, "Loaded")) {
      const bool has_kind = !take(text, "module");
      return read_load(text, has_kind);
    }
    if (take(text, "Unloaded module")) {
      const auto path = take_wide_string(text);
      if (path) log_.processes().of(thread_).unload(*path);
      return path.has_value();
    }
    if (take(text, "mapping PE file")) return read_mapping(text);
    return take(text, "mapping") && read_section(text);
  }

  bool read_load(std::string_view text, bool has_kind) {
    const auto path = take_wide_string(text);
    take(text, "...");
    if (!path || !take(text, "at")) return false;
    skip_blanks(text);
    const size_t digits = text.starts_with("0x") ? 0 : std::min(text.find(':'), text.size());
    const auto base = take_hex(text);
    if (!base || (has_kind && !contains(text, "native") && !contains(text, "builtin"))) return false;

    LoggedProcess& process = log_.processes().of(thread_);
    ModulePointer module = process.based_at({*base});
    const std::string_view name = base_name(*path);
    // +module reports one load up to three times.
    const bool again = module && module->is_named(name);
    if (again && module->is_loaded && has_kind && is_loaded_first(name)) restart(process);
    if (!again || (module->is_loaded && has_kind)) module = new_module(*path, {*base});
    module->logged_as = *path;
    module->is_loaded |= has_kind;
    if (has_kind) {
      module->builtin = contains(text, "builtin");
      // Only PE code pads a pointer to its width. Before Wine 6 a builtin's base is that of a PE
      // header inside an ELF file, which the log does not place.
      module->add(clue::FileType{Format::pe, module->builtin,
                                 digits == 8 || digits == 16 ? static_cast<unsigned>(digits / 2) : 0});
    }
    if (process.program.empty() && to_lower(name).ends_with(".exe"))
      process.program = module->request.program = *path;
    process.load(module);
    return true;
  }

  static bool is_loaded_first(std::string_view name) { return equal_ignoring_case(name, "kernelbase.dll"); }

  // Starts a new process under the same id. A second kernelbase.dll shows that there is one, and its program
  // was loaded just before.
  void restart(LoggedProcess& process) {
    ModulePointer program;
    for (const auto& [base, module] : process.modules()) {
      if (to_lower(module->name()).ends_with(".exe") &&
          (!program || module->first_line > program->first_line))
        program = module;
    }
    if (!program) return;
    process.forget_before(program->first_line);
    process.program = program->logged_as;
  }

  bool read_mapping(std::string_view text) {
    const auto path = take_wide_string(text);
    const auto begin = path && take(text, "at") ? take_hex(text) : std::nullopt;
    const auto end = begin && take(text, "-") ? take_hex(text) : std::nullopt;
    if (!path || !begin || !end || *end <= *begin || *end % kPageSize != 0) return false;
    const ModulePointer module = new_module(*path, {*begin});
    module->set_size(*end - *begin, std::nullopt);
    log_.processes().of(thread_).load(module);
    return true;
  }

  bool read_section(std::string_view text) {
    const auto path = take_wide_string(text);
    if (!path || !take(text, "section")) return false;
    skip_blanks(text);
    const auto start = hex_after(text, " at ");
    const auto size = contains(text, " flags") ? hex_after(text, " virt ") : std::nullopt;
    if (!start || !size || *size == 0) return false;
    const ModulePointer& module = log_.processes().of(thread_).at({*start});
    if (!module || !module->is_named(base_name(*path))) return false;
    const ModuleOffset offset{RuntimeAddress{*start} - module->base().value_or(RuntimeAddress())};
    module->add(
        clue::Section{std::string(text.substr(0, text.find(' '))), OffsetRange::of_size(offset, *size)});
    return true;
  }

  ModulePointer new_module(const std::string& path, RuntimeAddress base) {
    ModulePointer module = log_.make_module(base_name(path), base);
    module->logged_as = module->request.path = path;
    module->request.program = log_.processes().of(thread_).program;
    return module;
  }

  ThreadId thread_;
};

}  // namespace

DialectInfo module_trace_dialect() {
  return {.name = "+loaddll and +module traces",
          .priority = 90,
          .prefilter = {.trace_channels = {"loaddll", "module"}, .markers = {"Loaded L\""}},
          .make = make_dialect<ModuleTraceDialect>};
}

}  // namespace symres::wine

#include "cli/compat/symbolizer_syntax.hpp"
#include "cli/compat/tools.hpp"
#include "cli/output/batch_printer.hpp"
#include "cli/output/json.hpp"
#include "core/model/names.hpp"
#include "core/names/demangle.hpp"

namespace symres::cli {
namespace {

class Symbolizer {
 public:
  using Kind = SymbolizerRequest::Kind;
  using Style = SymbolizerOptions::Style;

  Symbolizer(const SymbolizerOptions& options, Console& console, ModuleCache& cache)
      : options_(options), console_(console), cache_(cache), batch_(console) {}

  void answer(std::span<const std::string_view> lines) {
    std::vector<SymbolizerRequest> requests;
    std::vector<uint64_t> addresses;
    std::map<Module*, std::vector<ModuleOffset>> wanted;
    requests.reserve(lines.size());
    for (const std::string_view line : lines) {
      const SymbolizerRequest& request = requests.emplace_back(parse_symbolizer_request(line, options_.file));
      addresses.push_back(request.address.value_or(0));
      if (!request.address && !trim(line).empty())
        console_.error(
            fmt::format("llvm-symbolizer: '{}': expected a file and an address", line.substr(0, 200)));
      if (request.address && open(request.file))
        wanted[open(request.file)->get()].push_back(offset_in(**open(request.file), *request.address));
    }
    for (const auto& [module, offsets] : wanted) module->prepare(offsets);
    // Answers to the command line are one JSON array.
    const bool is_array = options_.style == Style::json && !options_.requests.empty();
    batch_.print(addresses, [&](size_t i, std::string& out) {
      if (is_array) out += i == 0 ? '[' : ',';
      add_answer(out, requests[i]);
      if (is_array) out.pop_back();
    });
    if (is_array) console_.print("]\n");
  }

 private:
  const Result<std::shared_ptr<Module>>& open(std::string_view file) {
    if (const auto known = modules_.find(file); known != modules_.end()) return known->second;
    const auto& module = modules_.emplace(file, cache_.open(std::string(file))).first->second;
    if (!module && options_.style != Style::json)
      console_.error(fmt::format("llvm-symbolizer: {}: {}", file, module.error().message));
    return module;
  }

  // Converts a request's address to an offset. Only a PE has an image base to count from.
  [[nodiscard]] ModuleOffset offset_in(const Module& module, uint64_t address) const {
    address -= options_.adjustment;
    const bool is_offset = options_.relative && module.image().format() == Format::pe;
    return is_offset ? ModuleOffset{address} : module.image().layout().offset_of(LinkAddress{address});
  }

  // Looks up a request. The result has at least one frame, and has a symbol only if that has a name.
  void look_up(const SymbolizerRequest& request) {
    location_.symbol = nullptr;
    location_.frames.clear();
    if (request.address && request.kind != Kind::frame && open(request.file)) {
      Module& module = **open(request.file);
      const ModuleOffset offset = offset_in(module, *request.address);
      const bool is_short = options_.functions == SymbolizerOptions::Functions::short_names;
      module.explain(offset, options_.demangle || is_short ? NameStyle::as_llvm : NameStyle::undecorated,
                     location_);
      if (location_.has_name()) start_ = *request.address - (offset - location_.symbol->start);
      for (Frame& frame : is_short ? std::span(location_.frames) : std::span<Frame>())
        frame.function = split_qualified(without_parameters(frame.function)).back();
    }
    if (!location_.has_name()) location_.symbol = nullptr;
    if (location_.frames.empty()) location_.frames.emplace_back();
    if (!options_.inlines) {
      location_.frames.front().function = location_.frames.back().function;
      location_.frames.resize(1);
    }
    for (Frame& frame : location_.frames) {
      if (options_.basenames) frame.file = base_name(frame.file);
      if (options_.functions == SymbolizerOptions::Functions::none) frame.function = {};
    }
  }

  void add_answer(std::string& out, const SymbolizerRequest& request) {
    look_up(request);
    if (options_.style == Style::json) {
      out += JsonObject::line([&](JsonObject& json) { write_json(json, request); });
      return;
    }
    if (options_.addresses && request.address) {
      append_hex(out, *request.address);
      out += options_.pretty ? ": " : "\n";
    }
    if (request.kind == Kind::code) {
      for (const Frame& frame : location_.frames) add_frame(out, frame);
    } else if (location_.symbol != nullptr) {
      out += fmt::format("{}\n{} {}\n??:?\n", printable(location_.symbol->name), start_,
                         location_.symbol->size.value_or(0));
    } else {
      out += request.kind == Kind::data ? "??\n0 0\n??:?\n" : "??\n";
    }
    if (options_.style == Style::llvm) out += '\n';
  }

  void add_frame(std::string& out, const Frame& frame) const {
    if (options_.pretty && &frame != location_.frames.data()) out += " (inlined by) ";
    if (options_.functions != SymbolizerOptions::Functions::none) {
      append_printable(out, frame.function.empty() ? "??" : frame.function);
      out += options_.pretty ? " at " : "\n";
    }
    append_printable(out, frame.file.empty() ? "??" : frame.file);
    append_decimal(out += ':', frame.line);
    if (options_.style == Style::llvm) append_decimal(out += ':', frame.column);
    out += '\n';
  }

  // Writes the answer as JSON. In this format an unknown value is an empty string or zero.
  void write_json(JsonObject& json, const SymbolizerRequest& request) {
    const Symbol* symbol = location_.symbol;
    if (request.address) json.hex("Address", request.address);
    const bool has_error = request.address && !open(request.file);
    if (has_error) {
      json.object("Error",
                  [&](JsonObject& error) { error.string("Message", open(request.file).error().message); });
    } else if (request.kind == Kind::frame) {
      json.texts("Frame", {});
    } else if (request.kind == Kind::data) {
      json.object("Data", [&](JsonObject& data) {
        data.string("Name", symbol == nullptr ? "" : symbol->name);
        data.hex("Size", symbol == nullptr ? 0 : symbol->size.value_or(0));
        data.hex("Start", symbol == nullptr ? 0 : start_);
      });
    }
    json.string("ModuleName", request.file);
    if (has_error || request.kind != Kind::code) return;
    json.objects("Symbol", location_.frames.size(), [&](JsonObject& item, size_t i) {
      const Frame& frame = location_.frames[i];
      item.number("Column", frame.column);
      item.number("Discriminator", 0);
      item.string("FileName", frame.file);
      item.string("FunctionName", frame.function);
      item.number("Line", frame.line);
      item.string("StartAddress", symbol != nullptr && i + 1 == location_.frames.size() ? hex(start_) : "");
      item.string("StartFileName", "");
      item.number("StartLine", 0);
    });
  }

  const SymbolizerOptions& options_;
  Console& console_;
  ModuleCache& cache_;
  BatchPrinter batch_;
  std::map<std::string, Result<std::shared_ptr<Module>>, std::less<>> modules_;
  Location location_;
  uint64_t start_ = 0;  // Of its symbol, in the request's terms
};

}  // namespace

int run_as_llvm_symbolizer(std::span<const std::string> words, Console& console, wine::Workspace& workspace) {
  const auto options = parse_symbolizer_options(words);
  if (!options) {
    console.error("llvm-symbolizer: " + options.error().message);
    return kUnusableInput;
  }
  if (options->help || options->version) {
    console.print(options->help ? symbolizer_help() : "llvm-symbolizer (symres) " SYMRES_VERSION "\n");
    return kSuccess;
  }
  workspace.begin_command({.symbols = options->debug_folders, .offline = options->offline},
                          DownloadPolicy::on_need);
  Symbolizer tool(*options, console, workspace.modules());
  return answer_requests(options->requests, console, [&](auto lines) { tool.answer(lines); })
             ? kSuccess
             : kUnusableInput;
}

}  // namespace symres::cli

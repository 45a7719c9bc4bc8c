#include "core/resolve/control_flow.hpp"

#include <set>

#include "core/x86/decoder.hpp"

namespace symres {
namespace {

// Decoding from the start of a function this long costs a few milliseconds.
constexpr uint64_t kLongestSweep = uint64_t{64} << 10;

// Returns nothing unless there is x86 or x86-64 code at `offset`.
std::optional<x86::Instruction> instruction_at(const Image& image, ModuleOffset offset) {
  const Machine machine = image.machine_at(offset);
  if (machine != Machine::x86 && machine != Machine::x86_64) return std::nullopt;
  return x86::decode(image.bytes_at(offset), offset.value, machine);
}

}  // namespace

std::optional<FunctionPart> function_at(Module& module, ModuleOffset offset) {
  Location location;
  if (module.image().layout().is_code(offset)) module.explain(offset, NameStyle::linkage, location);
  const Symbol* symbol = location.symbol;
  if (symbol == nullptr || symbol->kind == SymbolKind::data) return std::nullopt;
  return FunctionPart{OffsetRange::of_size(symbol->start, symbol->size.value_or(offset + 1 - symbol->start)),
                      symbol->entry, symbol->size.has_value()};
}

Agreement starts_instruction(Module& module, ModuleOffset offset) {
  const Image& image = module.image();
  if (image.machine_at(offset) == Machine::arm64)
    return offset.value % 4 == 0 ? Agreement::cannot_tell : Agreement::mismatch;
  const auto function = function_at(module, offset);
  if (!function || offset - function->range.begin > kLongestSweep) return Agreement::cannot_tell;
  ModuleOffset at = function->range.begin;
  while (at < offset) {
    const auto instruction = instruction_at(image, at);
    if (!instruction) return Agreement::cannot_tell;
    at = at + instruction->size;
  }
  if (at != offset) return Agreement::mismatch;
  return instruction_at(image, at) ? Agreement::match : Agreement::cannot_tell;
}

bool has_pushed_nothing(Module& module, ModuleOffset offset) {
  constexpr uint64_t kLongestLeafSweep = 512;
  const Image& image = module.image();
  const auto function = function_at(module, offset);
  if (!function || function->entry != function->range.begin || offset - function->entry > kLongestLeafSweep)
    return false;
  for (ModuleOffset at = function->entry; at < offset;) {
    const auto instruction = instruction_at(image, at);
    const auto disassembly =
        instruction ? x86::disassemble(image.bytes_at(at), image.machine_at(at)) : std::nullopt;
    if (!disassembly ||
        (instruction->flow != x86::Flow::next && instruction->flow != x86::Flow::conditional_jump))
      return false;
    const std::string_view text = trim(disassembly->text);
    if (text.starts_with("push") || text.starts_with("pop") || text.starts_with("enter") ||
        text.ends_with("sp"))
      return false;
    at = at + instruction->size;
  }
  return true;
}

bool may_reach(Module& module, ModuleOffset start, ModuleOffset goal, bool by_calls) {
  constexpr size_t kMostFunctions = 32;
  const auto wanted = function_at(module, goal);
  std::set<ModuleOffset> visited;
  for (std::vector pending = {start}; !pending.empty();) {
    const auto part = function_at(module, pending.back());
    pending.pop_back();
    if (!wanted || !part || !part->is_whole || part->entry == wanted->entry ||
        part->range.size() > kLongestSweep || visited.size() > kMostFunctions)
      return true;
    if (!visited.insert(part->range.begin).second) continue;
    bool runs_off_the_end = true;
    for (ModuleOffset at = part->range.begin; at < part->range.end;) {
      const auto instruction = instruction_at(module.image(), at);
      if (!instruction) return true;
      at = at + instruction->size;
      const x86::Flow flow = instruction->flow;
      if (!instruction->padding)
        runs_off_the_end = flow == x86::Flow::next || flow == x86::Flow::conditional_jump;
      if (flow != x86::Flow::jump && flow != x86::Flow::conditional_jump &&
          (flow != x86::Flow::call || !by_calls))
        continue;
      if (!instruction->target) return true;
      if (!part->range.contains({*instruction->target})) pending.push_back({*instruction->target});
    }
    if (runs_off_the_end) return true;
  }
  return false;
}

}  // namespace symres

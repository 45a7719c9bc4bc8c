#include "core/listings/kallsyms.hpp"

#include "core/base/bytes.hpp"
#include "core/base/radix_sort.hpp"

namespace symres::kallsyms {
namespace {

struct Row {
  RuntimeAddress address;
  char type = '?';
  std::string_view name;
  std::string_view module;

  // Returns whether the symbol marks the edge of a section, or is a label that tells code from data on ARM.
  [[nodiscard]] bool is_marker() const {
    constexpr std::array<std::string_view, 7> kEdges = {"_text",      "_stext", "_etext", "_sinittext",
                                                        "_einittext", "_edata", "_end"};
    return std::ranges::count(kEdges, name) != 0 || name.starts_with('$') ||
           (name.starts_with("__") && (name.ends_with("text_start") || name.ends_with("text_end")));
  }
  [[nodiscard]] bool is_function() const { return contains("tTwW", {&type, 1}) && !is_marker(); }
  [[nodiscard]] Binding binding() const {
    if (type == 't') return Binding::local;
    return type == 'T' ? Binding::global : Binding::weak;
  }
  [[nodiscard]] auto rank() const {
    return std::tuple(binding(), name.find_first_not_of('_'), name.size(), name);
  }
};

// Parses ADDRESS TYPE NAME, followed by [MODULE] unless the symbol is the kernel's own.
std::optional<Row> parse_row(std::string_view line) {
  const auto address = parse_hex(take_word(line));
  const std::string_view type = take_word(line);
  const std::string_view name = take_word(line);
  const std::string_view module = take_word(line);
  if (!address || type.size() != 1 || name.empty()) return std::nullopt;
  const bool in_module = module.size() > 2 && module.starts_with('[') && module.ends_with(']');
  return Row{{*address}, type.front(), name, in_module ? module.substr(1, module.size() - 2) : kKernel};
}

// Returns where a function ends. The list has every function, so the next symbol of the same module ends one.
RuntimeAddress end_of(const Row& row, const Row* next, const Extents& extents) {
  const RuntimeAddress following = next == nullptr ? RuntimeAddress{UINT64_MAX} : next->address;
  const auto module = extents.modules.find(row.module);
  if (module != extents.modules.end() && module->second.contains(row.address))
    return std::min(following, module->second.end);
  // Generated code has a page or less of its own, wherever there was room.
  const bool is_scattered = row.module == "bpf" || row.module.starts_with("__builtin__");
  if (next != nullptr && next->module == row.module && !is_scattered) return following;
  const auto segment =
      std::ranges::find_if(extents.segments, [&](RuntimeRange r) { return r.contains(row.address); });
  if (segment == extents.segments.end() && !is_scattered) return row.address + 1;
  const RuntimeAddress limit =
      segment == extents.segments.end() ? following : std::min(following, segment->end);
  return std::min(limit, RuntimeAddress{align_up(row.address.value + 1, kPageSize)});
}

}  // namespace

Listing parse(std::string_view text, const Extents& extents) {
  std::vector<Row> rows;
  for (const std::string_view line : split(text, "\r\n")) {
    if (const auto row = parse_row(line)) rows.push_back(*row);
  }
  Listing listing;
  listing.is_zeroed =
      !rows.empty() && std::ranges::all_of(rows, [](const Row& row) { return row.address.value == 0; });
  if (listing.is_zeroed) return listing;
  radix_sort(rows, [](const Row& row) { return row.address.value; });
  std::map<std::string_view, RuntimeAddress> bases;
  for (const auto& [name, range] : extents.modules) bases[name] = range.begin;
  for (auto first = rows.begin(); first != rows.end();) {
    const auto next =
        std::find_if(first, rows.end(), [&](const Row& row) { return row.address != first->address; });
    std::sort(first, next, [](const Row& a, const Row& b) { return a.rank() < b.rank(); });
    for (; first != next; ++first) {
      if (first->is_marker() && first->module == kKernel)
        listing.section_markers[first->name] = first->address;
      if (first->name == "_text") bases[kKernel] = first->address;
      if (!first->is_function() || first->address.value == 0) continue;
      RuntimeAddress& base = bases.try_emplace(first->module, first->address).first->second;
      base = std::min(base, first->address);
      listing.functions.push_back(
          {{first->address, end_of(*first, next == rows.end() ? nullptr : &*next, extents)},
           first->name,
           first->module,
           base,
           first->binding()});
    }
  }
  return listing;
}

// Parses lines of the form NAME SIZE USERS DEPENDENCIES STATE ADDRESS.
std::map<std::string_view, RuntimeRange> parse_modules(std::string_view text) {
  std::map<std::string_view, RuntimeRange> modules;
  for (const std::string_view line : split(text, "\r\n")) {
    const std::vector<std::string_view> words = split(line, " ");
    const auto size = words.size() >= 6 ? parse_decimal(words[1]) : std::nullopt;
    if (const auto address = size ? parse_hex(words[5]) : std::nullopt; address.value_or(0) != 0)
      modules[words[0]] = RuntimeRange::of_size({*address}, *size);
  }
  return modules;
}

}  // namespace symres::kallsyms

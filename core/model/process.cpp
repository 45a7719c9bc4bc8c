#include "core/model/process.hpp"

namespace symres {

const Mapping* mapping_at(std::span<const Mapping> mappings, RuntimeAddress address) {
  const auto found =
      std::ranges::partition_point(mappings, [&](const Mapping& m) { return m.range.end <= address; });
  return found != mappings.end() && found->range.contains(address) ? &*found : nullptr;
}

std::optional<uint64_t> Process::read_integer(RuntimeAddress address, unsigned width) {
  const std::string bytes = read(address, width);
  return bytes.size() == width ? std::optional(Bytes(bytes).integer(0, width)) : std::nullopt;
}

}  // namespace symres

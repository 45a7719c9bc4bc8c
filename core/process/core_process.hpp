#pragma once

#include <memory>

#include "core/elf/headers.hpp"
#include "core/model/process.hpp"

namespace symres {

// A process as an ELF core dump has it. The file is mapped, not read.
class CoreProcess final : public Process {
 public:
  static Result<std::unique_ptr<CoreProcess>> open(const std::string& path, const Warn& warn);

  CoreProcess(Blob file, elf::Headers headers);

  Result<std::vector<Mapping>> mappings() override { return mappings_; }
  std::string read(RuntimeAddress address, uint64_t size) override;
  std::vector<std::string> paths_to(const Mapping& /*mapping*/) override { return {}; }

 private:
  void read_file_note(Bytes note);
  void add_anonymous_segments(std::optional<RuntimeAddress> vdso);

  Blob file_;
  elf::Headers headers_;
  std::vector<elf::Segment> memory_;  // By address
  std::vector<Mapping> mappings_;
};

}  // namespace symres

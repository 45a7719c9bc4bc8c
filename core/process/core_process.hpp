#pragma once

#include <memory>

#include "core/elf/notes.hpp"
#include "core/model/process.hpp"
#include "core/process/memory_pieces.hpp"

namespace symres {

// A process as an ELF core dump has it. The file is mapped, not read.
class CoreProcess final : public Process {
 public:
  // Errors and warnings give the cause alone.
  static Result<std::unique_ptr<CoreProcess>> open(const Blob& file, const Warn& warn);

  CoreProcess(Blob file, elf::Headers headers);

  Result<std::vector<Mapping>> mappings() override { return mappings_; }
  std::string read(RuntimeAddress address, uint64_t size) override { return memory_.read(address, size); }
  std::vector<std::string> paths_to(const Mapping& /*mapping*/) override { return {}; }
  Result<std::vector<Thread>> threads(bool all) override;

 private:
  void read_file_note(Bytes note);
  [[nodiscard]] std::optional<RuntimeAddress> vdso_address() const;
  void add_anonymous_segments();

  Blob file_;
  elf::Headers headers_;
  std::vector<elf::Note> notes_;
  MemoryPieces memory_;
  std::vector<Mapping> mappings_;
};

}  // namespace symres

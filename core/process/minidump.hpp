#pragma once

#include <map>
#include <memory>

#include "core/base/file.hpp"
#include "core/model/identity.hpp"
#include "core/process/memory_pieces.hpp"
#include "core/process/process.hpp"

namespace symres {

// Describes a module as a minidump lists it.
struct DumpedModule {
  std::string path;  // As Windows spells it
  RuntimeRange range;
  Identity identity;
  std::string pdb_path;
  uint32_t checksum = 0;
};

// Presents a minidump as a process. A truncated dump gives what it still holds.
class Minidump final : public Process {
 public:
  static bool has_magic(Bytes file) { return file.starts_with("MDMP"); }
  // Opens a minidump. Errors and warnings give the cause without the path.
  static Result<std::unique_ptr<Minidump>> open(const Blob& file, const Warn& warn);

  explicit Minidump(Blob file) : file_(std::move(file)) {}

  // Returns the dump's modules, the program first.
  [[nodiscard]] const std::vector<DumpedModule>& modules() const { return modules_; }

  // Returns the mappings. Only a dump that was made with memory information has any.
  Result<std::vector<Mapping>> mappings() override;
  std::string read(RuntimeAddress address, uint64_t size) override { return memory_.read(address, size); }
  Result<std::vector<Thread>> threads(bool all) override;

 private:
  Result<void> read_directory();
  void read_modules();
  void read_memory();
  Bytes part(uint64_t offset, uint64_t size);
  [[nodiscard]] Bytes stream(uint32_t type) const;
  [[nodiscard]] std::string string_at(uint64_t offset) const;

  Blob file_;
  uint64_t expected_size_ = 0;
  std::map<uint32_t, Bytes> streams_;
  std::vector<DumpedModule> modules_;
  MemoryPieces memory_;
};

}  // namespace symres

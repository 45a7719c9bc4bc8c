#pragma once

#include <fmt/core.h>

#include <boost/test/unit_test.hpp>
#include <functional>
#include <map>
#include <nlohmann/json.hpp>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "core/base/file.hpp"
#include "core/base/text.hpp"

namespace symres::test {

using Json = nlohmann::json;
using Strings = std::vector<std::string>;

// ---- Commands. They run in bash, with the built `symres` on PATH and $SRC naming tests/fixtures.

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

Outcome run(const std::string& command, const std::string& input = "");
// Its output. The test ends if it fails, as it does if a tool is missing.
std::string must(const std::string& command, const std::string& input = "");
std::string quote(std::string_view word);

// The test ends if the condition has not come true within 90 s.
void wait_until(const std::string& what, const std::function<bool()>& is_so);
// Waits until a command succeeds.
void wait_until(const std::string& command);
// Waits until no thread of the process runs, and one of them is in a system call of one of these numbers.
void wait_until_blocked(int pid, const std::set<uint64_t>& system_calls);

// A command that the test talks to while it runs.
class Conversation {
 public:
  explicit Conversation(const std::string& command);
  Conversation(const Conversation&) = delete;
  Conversation& operator=(const Conversation&) = delete;
  ~Conversation();

  void say(std::string_view text) const;
  // The output up to and with the next `marker`. The test ends if that does not come.
  std::string await(std::string_view marker);
  std::string take(size_t size);
  [[nodiscard]] int pid() const { return pid_; }

 private:
  void read_more(std::string_view wanted);

  int pid_ = 0;
  FileDescriptor input_;
  FileDescriptor output_;
  std::string unread_;
};

// A fixture that runs each test case in an empty folder of its own.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

 private:
  std::string folder_;
};

std::string contents_of(const std::string& path);
void write_file(const std::string& path, std::string_view contents);
void patch_file(const std::string& path, uint64_t offset, uint64_t value, unsigned width);
std::string replaced(std::string text, std::string_view from, std::string_view to);
// Where the phrase is, other than as part of a longer name or number: "a.c:1" is not in "a.c:15" or
// "data.c:1".
size_t find_whole(std::string_view text, std::string_view phrase, size_t from = 0);
bool contains_whole(std::string_view text, std::string_view phrase);

// ---- Answers.

// Every line that is a JSON object, whatever lies between them.
std::vector<Json> objects_in(std::string_view text);
// `symres addr --json OPTIONS` for each address.
std::vector<Json> look_up(const std::string& options, const std::vector<uint64_t>& addresses);
Json look_up(const std::string& options, uint64_t address);
uint64_t number_in(const Json& hex_text);
// The symbol and its aliases.
std::set<std::string> names_in(const Json& location);
// "eng::fetch mesh.hpp:12 < eng::sum eng.cpp:25": innermost first, without signatures or folders.
std::string chain_of(const Json& location);

// Returns the warnings.
Strings write_companion(const std::string& module, const std::string& path, bool as_x64,
                        bool for_lldb = false);
// Checks the DWARF of the module's companion with llvm-dwarfdump and llvm-symbolizer.
void check_written_dwarf(const std::string& module, bool as_x64);

// Checks the size and the members' offsets of each class in the module's PDB against llvm-pdbutil, and
// returns how many classes there are.
int check_class_layouts(const std::string& module);

// Every byte of its code, with an empty cache and with an index.
void check_index_changes_nothing(const std::string& module);
// Random addresses, each in a run of its own and all in one.
void check_lone_addresses(const std::string& module, int count);

// ---- Oracles.

// "eng::sum eng.cpp:25", for the line of a fixture's source that is marked with the function's last name.
std::string marked(const std::string& function, const std::string& source);
// The number of the line that has this mark.
int marked_line(const std::string& mark, const std::string& source);
// Of the game's DLL, where it reads through a null pointer.
std::string crash_chain();

// `machine` is x86_64 or i686.
std::string game_file(const std::string& machine, const std::string& name);

// By GNU nm or LLVM's, without x86's leading underscore if `undecorate`.
std::map<std::string, uint64_t> symbols_by(const std::string& nm, const std::string& file,
                                           bool undecorate = false);

struct Disassembled {
  uint64_t address = 0;
  uint64_t next = 0;
  std::string function;
  std::string text;

  [[nodiscard]] bool is_call() const;
  [[nodiscard]] uint64_t target() const;
};
std::vector<Disassembled> disassemble(const std::string& objdump, const std::string& file);
Disassembled first_call_in(const std::vector<Disassembled>& code, std::string_view function);

// Checks every x64 .pdata entry of the files against llvm-readobj, and returns how many there are.
size_t check_pdata_of(const Strings& files);

struct CodeRange {
  uint64_t start = 0;
  uint64_t size = 0;
};
CodeRange text_section_of(const std::string& file);
std::vector<uint64_t> every_address(CodeRange range);

}  // namespace symres::test

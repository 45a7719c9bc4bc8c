#pragma once

#include <optional>
#include <span>
#include <string>
#include <variant>

#include "core/model/address.hpp"

namespace symres::wine {

namespace cause {

struct Unknown {};

// A Windows exception of which only the code is known.
struct Exception {
  uint32_t code = 0;
};

// A Unix signal.
struct Signal {
  uint32_t number = 0;
};

// A cause that symres has no type for, in the words of whatever reported it.
struct Quoted {
  std::string text;
};

struct AccessViolation {
  enum class Access : uint8_t { read, write, execute };
  Access access = Access::read;
  uint64_t address = 0;
};

struct DivideByZero {};

struct StackOverflow {};

// A C++ exception that nothing caught.
struct CppException {
  std::string type;
  std::string what;  // Empty if it has none, or that is not known
};

// A failed assertion. Whatever is not known of it is empty.
struct Assertion {
  std::string expression;
  std::string file;
  uint32_t line = 0;
};

// The C runtime has ended the program.
struct Abort {
  enum class Reason : uint8_t {
    called,
    pure_virtual_call,
    invalid_parameter,
    runtime_error,
    raised_signal,
    terminate
  };
  Reason reason = Reason::called;
};

// The program has ended itself at once, by `int 0x29` or RaiseFailFastException.
struct FastFail {
  std::optional<uint64_t> code;
};

// A call to a function that Wine lacks.
struct Unimplemented {
  std::string module;
  std::string function;
};

// A panic, or an engine's fatal error. `place` is where in the source, if the message says so.
struct FatalError {
  std::string text;
  std::string place;
};

// An exception of .NET, Mono or Java that nothing caught.
struct ManagedException {
  std::string type;
  std::string message;
};

// The loader has not found a DLL.
struct MissingModule {
  std::string name;
  bool is_unusable = false;  // A file of that name was found, and could not be loaded
};

// A DLL's entry point has failed.
struct ModuleInit {
  std::string name;  // Empty if it is not known
};

struct DeviceLost {
  std::string text;  // Of the first failure
};

// The heap has refused to free a block.
struct BadFree {};

// An error that AddressSanitizer or one of its kin has found.
struct SanitizerError {
  std::string tool;
  std::string kind;  // Such as "heap-use-after-free"
  std::string text;
};

// The program did not end, or the user asked what it waits for.
struct Hang {
  bool is_deadlock = false;
};

}  // namespace cause

// Says why a thread stopped.
using CrashCause =
    std::variant<cause::Unknown, cause::Exception, cause::Signal, cause::Quoted, cause::AccessViolation,
                 cause::DivideByZero, cause::StackOverflow, cause::CppException, cause::Assertion,
                 cause::Abort, cause::FastFail, cause::Unimplemented, cause::BadFree, cause::Hang,
                 cause::FatalError, cause::ManagedException, cause::MissingModule, cause::ModuleInit,
                 cause::DeviceLost, cause::SanitizerError>;

// Returns the cause that an exception record stands for. `pc` is where the exception was raised.
CrashCause cause_of_exception(uint32_t code, std::span<const uint64_t> parameters = {},
                              std::optional<RuntimeAddress> pc = {});
// Returns the access violation. An access to the instruction's own address is an attempt to run it, whatever
// the system calls it.
cause::AccessViolation access_violation(cause::AccessViolation::Access access, uint64_t address,
                                        std::optional<RuntimeAddress> pc);

// Whether the program has tried to run what is not code.
bool is_stray_call(const CrashCause& cause);

// Of two accounts of one crash, returns the one that says more. The later one wins a tie.
CrashCause more_specific(const CrashCause& earlier, const CrashCause& later);

// Returns words such as "access violation (page fault): read from 0x18, through a null pointer".
std::string describe(const CrashCause& cause);
// Returns the word for the kind of cause, as docs/json.md lists them.
std::string_view word_for(const CrashCause& cause);
// Returns what the program or Wine said, such as an assertion's text. It is empty if the cause holds no such
// words.
std::string message_of(const CrashCause& cause);

}  // namespace symres::wine

#pragma once

#include "core/model/process.hpp"
#include "core/resolve/address_space.hpp"

// Where a debugger has to break to follow what Wine does.
namespace symres::wine {

// The preloader keeps a debugger from seeing any ELF library.
bool has_preloader(const AddressSpace& space);

// The last instruction of a preloader, by which it has mapped the dynamic linker.
std::optional<LinkAddress> end_of_preloader(const Image& preloader);

inline constexpr std::string_view kUnixLibrary = "ntdll.so";
// Its first call comes when the program and ntdll.dll are mapped, and before any of their code has run.
inline constexpr std::string_view kMapFunction = "NtMapViewOfSection";

// Whether the watch points depend on a module of this name.
bool holds_watch_points(std::string_view module);

// Places at which the set of modules may just have changed. As Wine starts, each leads to the next.
std::vector<RuntimeAddress> load_watch_points(const AddressSpace& space);

// The last moment at which a module is still mapped.
struct UnmapWatch {
  RuntimeAddress address;
  bool wide = true;
};
std::optional<UnmapWatch> unmap_watch_point(const AddressSpace& space);
// What a thread is about to unmap, if it is at `watch`.
std::optional<RuntimeAddress> read_unmapping(const UnmapWatch& watch, const Registers& registers,
                                             Process& process);

enum class ExceptionStops : uint8_t { none, unhandled, first_chance };

struct ExceptionWatch {
  enum class Kind : uint8_t { unhandled, dispatched, raised };
  RuntimeAddress address;
  Kind kind = Kind::unhandled;
  bool wide = true;
};
std::vector<ExceptionWatch> exception_watch_points(const AddressSpace& space, ExceptionStops stops);

struct CaughtException {
  std::string description;
  RuntimeAddress frame;  // The program counter of the frame to show
};
// For a thread that is at `watch`. Nothing for an exception that only talks to debuggers.
std::optional<CaughtException> read_exception(const ExceptionWatch& watch, const Registers& registers,
                                              Process& process);

// The signals that are part of Wine's routine. With `faults`, also those that it turns into exceptions.
std::vector<std::string> routine_signals(bool faults);

}  // namespace symres::wine

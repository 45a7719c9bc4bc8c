#pragma once

#include <span>

#include "core/base/result.hpp"
#include "core/base/text.hpp"

// This header parses what llvm-symbolizer takes on its command line and its standard input.
namespace symres::cli {

struct SymbolizerOptions {
  enum class Style : uint8_t { llvm, gnu, json };
  enum class Functions : uint8_t { none, short_names, linkage };

  std::string file;
  std::vector<std::string> requests;
  std::vector<std::string> debug_folders;
  Style style = Style::llvm;
  Functions functions = Functions::linkage;
  uint64_t adjustment = 0;
  bool inlines = true;
  bool demangle = true;
  bool addresses = false;
  bool pretty = false;
  bool basenames = false;
  bool relative = false;
  bool offline = false;
  bool help = false;
  bool version = false;
};

Result<SymbolizerOptions> parse_symbolizer_options(std::span<const std::string> words);
std::string_view symbolizer_help();

// Holds one request, which has the form `[CODE|DATA|FRAME] [FILE] ADDRESS`.
struct SymbolizerRequest {
  enum class Kind : uint8_t { code, data, frame };
  Kind kind = Kind::code;
  std::string_view file;
  std::optional<uint64_t> address;  // Nothing if the line is malformed
};

// Parses one request. `file` is the one that the command line names, if any.
SymbolizerRequest parse_symbolizer_request(std::string_view line, std::string_view file);

}  // namespace symres::cli

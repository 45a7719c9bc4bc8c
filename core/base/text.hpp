#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace symres {

// Returns `value` in hexadecimal, with 0x before it.
std::string hex(uint64_t value);
void append_hex(std::string& out, uint64_t value);
void append_decimal(std::string& out, uint64_t value);
// Returns two hexadecimal digits for each byte.
std::string hex_bytes(std::string_view bytes);

// Parses hexadecimal digits, with or without 0x. Returns nothing for other text, or if the value needs more
// than 64 bits.
std::optional<uint64_t> parse_hex(std::string_view text);
std::optional<uint64_t> parse_decimal(std::string_view text);

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
std::string to_lower(std::string_view text);
std::string to_upper(std::string_view text);
bool equal_ignoring_case(std::string_view left, std::string_view right);
bool contains(std::string_view text, std::string_view part);
// Returns whether `word` is among `words`, which are separated by spaces.
bool is_one_of(std::string_view word, std::string_view words);
bool matches_glob(const std::string& pattern, const std::string& text);
std::string_view trim(std::string_view text);

// Removes the blanks and the word that start `text`, and returns the word.
std::string_view take_word(std::string_view& text);
// Returns the non-empty pieces between any of the separators.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);
std::string join(const std::vector<std::string>& parts, std::string_view separator);

// The path functions below accept Unix and Windows separators alike.
std::string_view base_name(std::string_view path);
std::string_view folder_of(std::string_view path);
std::string_view without_extension(std::string_view name);
bool is_absolute(std::string_view path);
std::string join_path(std::string_view folder, std::string_view name);

// Escapes untrusted text for a terminal: control characters, characters that reorder a line and bytes that
// are not UTF-8 become \xNN.
std::string printable(std::string_view text);
void append_printable(std::string& out, std::string_view text);

// Returns whether printable() leaves the text as it is.
bool is_printable(std::string_view text);
// Overwrites each byte that could act on a terminal with '?', for text whose length must stay.
void mask_controls(std::span<char> text);
std::string with_controls_masked(std::string_view text);
// These also overwrite the letters of old code pages, which only a path may need. LLVM's hash of a name,
// which LLDB computes too, overruns its stack on text that is not UTF-8.
void mask_name(std::span<char> name);
std::string masked_name(std::string_view name);

// Returns the value of an environment variable, or an empty string if it is unset.
std::string environment(const char* name);

// Owns strings that were made rather than found in a file. Views stay valid when the pool moves.
class StringPool {
 public:
  std::string_view keep(std::string text) { return strings_.emplace_back(std::move(text)); }

 private:
  std::deque<std::string> strings_;
};

}  // namespace symres

#include "core/names/debugger_spelling.hpp"

#include <algorithm>
#include <cctype>
#include <vector>

#include <utility>
#include "core/base/text.hpp"

namespace symres {
namespace {

bool is_word_byte(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return std::isalnum(byte) != 0 || c == '_' || c == '$' || byte >= 0x80;
}

class Respeller {
 public:
  explicit Respeller(std::string_view name) : rest_(name) { out_.reserve(name.size() + 8); }

  std::string run() {
    while (!rest_.empty()) {
      if (take("`anonymous namespace'") || take("`anonymous-namespace'") || take(kAnonymousNamespace)) {
        out_ += kAnonymousNamespace;
      } else if (is_word_byte(rest_.front())) {
        add_word();
      } else if (rest_.front() == '`') {
        copy(std::min(rest_.find('\''), rest_.size() - 1) + 1);
      } else {
        add_sign();
      }
    }
    end_type_name();
    return std::move(out_);
  }

 private:
  bool take(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  void copy(size_t count) {
    out_ += rest_.substr(0, count);
    rest_.remove_prefix(count);
  }

  [[nodiscard]] bool is_at_start_of_type() const {
    return out_.empty() || out_.back() == '<' || out_.back() == '(' || out_.back() == ' ';
  }

  void add_word() {
    const auto length = static_cast<size_t>(std::ranges::find_if_not(rest_, is_word_byte) - rest_.begin());
    const std::string_view word = rest_.substr(0, length);
    // The name of an operator holds signs that would be taken for brackets.
    if (word == "operator" && qualifiers_.size() == 1) {
      copy(rest_.size());
      return;
    }
    rest_.remove_prefix(length);
    if (is_one_of(word,
                  "class struct union enum __cdecl __stdcall __fastcall __thiscall __vectorcall __ptr64"))
      return;
    if (word == "void" && out_.ends_with('(') && rest_.starts_with(')')) return;
    if ((word == "const" || word == "volatile") && is_at_start_of_type()) {
      qualifiers_.back().append(" ").append(word);
      return;
    }
    if (!out_.empty() && (is_word_byte(out_.back()) || contains(">*&)", {&out_.back(), 1}))) out_ += ' ';
    out_ += word == "__int64" ? "long long" : word;
  }

  // Writes the qualifiers that stood before the name of a type, which belong after it.
  void end_type_name() { out_ += std::exchange(qualifiers_.back(), {}); }

  void add_sign() {
    const char sign = rest_.front();
    rest_.remove_prefix(1);
    if (sign == ' ') return;
    if (contains(",>)*&([", {&sign, 1})) end_type_name();
    if (sign == '>' && out_.ends_with('>')) out_ += ' ';
    if ((sign == '(' || sign == '[') && !is_at_start_of_type() && !out_.ends_with(')') &&
        !out_.ends_with(']'))
      out_ += ' ';
    out_ += sign;
    if (sign == ',') out_ += ' ';
    if (sign == '<' || sign == '(') qualifiers_.emplace_back();
    if ((sign == '>' || sign == ')') && qualifiers_.size() > 1) qualifiers_.pop_back();
  }

  std::string_view rest_;
  std::string out_;
  std::vector<std::string> qualifiers_ = {""};  // For each open bracket
};

}  // namespace

std::string debugger_spelling(std::string_view name) {
  return name.find_first_of("<`") == std::string_view::npos ? std::string(name) : Respeller(name).run();
}

}  // namespace symres

#pragma once

#include <algorithm>
#include <charconv>
#include <stdexcept>
#include <tuple>

#include "core/protocol/channel.hpp"

// These templates turn records into messages and back. A message is the record's type, then a name and a
// value for each member. A number is written in decimal, a record inside another as an encoded message, a
// list as one pair per item, and an absent value not at all.
namespace symres::protocol {

// Makes a struct a record. Its arguments are the struct's name and all its members.
#define SYMRES_RECORD(Type, ...)                                                        \
  static constexpr std::string_view kType = #Type;                                      \
  static constexpr std::string_view kFieldNames{#__VA_ARGS__, sizeof #__VA_ARGS__ - 1}; \
  auto fields() { return std::tie(__VA_ARGS__); }                                       \
  [[nodiscard]] auto fields() const { return std::tie(__VA_ARGS__); }

template <typename T>
concept Record = requires { T::kFieldNames; };

// Is thrown for a message that is not the record that was expected.
class BadMessage : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <Record T>
Message to_message(const T& record);
// Throws BadMessage if the message is of another type, or has a field that the record lacks.
template <Record T>
T from_message(const Message& message);

template <Record T>
bool holds(const Message& message) {
  return message.front() == T::kType;
}

namespace detail {

// Calls `visit(name, member)` for each member of a record.
template <typename T, typename Visit>
void for_each_field(T& record, Visit visit) {
  std::string_view names = T::kFieldNames;
  const auto next_name = [&] {
    const std::string_view name = names.substr(0, names.find(','));
    names.remove_prefix(std::min(name.size() + 2, names.size()));
    return name;
  };
  std::apply([&](auto&... members) { (visit(next_name(), members), ...); }, record.fields());
}

template <typename T>
void add_field(Message& message, std::string_view name, const T& value) {
  if constexpr (requires { value.has_value(); }) {
    if (value) add_field(message, name, *value);
  } else if constexpr (std::is_same_v<T, std::string>) {
    message.emplace_back(name);
    message.push_back(value);
  } else if constexpr (std::ranges::range<T>) {
    for (const auto& item : value) add_field(message, name, item);
  } else if constexpr (Record<T>) {
    add_field(message, name, encode(to_message(value)));
  } else {
    add_field(message, name, std::to_string(static_cast<uint64_t>(value)));
  }
}

template <typename T>
void read_field(const std::string& text, T& value) {
  if constexpr (requires { value.has_value(); }) {
    read_field(text, value.emplace());
  } else if constexpr (std::is_same_v<T, std::string>) {
    value = text;
  } else if constexpr (std::ranges::range<T>) {
    read_field(text, value.emplace_back());
  } else if constexpr (Record<T>) {
    MessageReader reader;
    reader.feed(text);
    value = from_message<T>(reader.take().value_or(Message{"nothing"}));
  } else {
    uint64_t number = 0;
    if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc())
      throw BadMessage("a message has text where it should have a number");
    value = static_cast<T>(number);
  }
}

}  // namespace detail

template <Record T>
Message to_message(const T& record) {
  Message message = {std::string(T::kType)};
  detail::for_each_field(
      record, [&](std::string_view name, const auto& member) { detail::add_field(message, name, member); });
  return message;
}

template <Record T>
T from_message(const Message& message) {
  if (!holds<T>(message) || message.size() % 2 == 0)
    throw BadMessage("expected the message " + std::string(T::kType) + ", and got " + message.front());
  T record{};
  for (size_t at = 1; at < message.size(); at += 2) {
    bool is_known = false;
    detail::for_each_field(record, [&](std::string_view name, auto& member) {
      if (name != message[at]) return;
      detail::read_field(message[at + 1], member);
      is_known = true;
    });
    if (!is_known) throw BadMessage(message.front() + " has no field " + message[at]);
  }
  return record;
}

}  // namespace symres::protocol

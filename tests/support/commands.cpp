#include <poll.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <filesystem>
#include <fstream>

#include "core/base/child_process.hpp"
#include "tests/support/support.hpp"

namespace symres::test {
namespace {

#ifdef __SANITIZE_ADDRESS__  // That build is not optimised either.
constexpr int kSecondsForACommand = 900;
#else
constexpr int kSecondsForACommand = 240;
#endif

Launch in_bash(const std::string& command) {
  return {.words = {"/bin/bash", "-o", "pipefail", "-c", command}};
}

}  // namespace

Outcome run(const std::string& command, const std::string& input) {
  // Files, because Wine's services would hold a pipe open.
  const std::string stem =
      (std::filesystem::temp_directory_path() / fmt::format("symres-test-{}", ::getpid())).string();
  write_file(stem + ".in", input);
  const std::string redirected =
      fmt::format("timeout -k 5 {2} bash -o pipefail -c {0} <{1}.in >{1}.out 2>{1}.err", quote(command), stem,
                  kSecondsForACommand);
  const int status = wait_for_exit(start(in_bash(redirected)).value(), true).value_or(-1);
  Outcome outcome{status, contents_of(stem + ".out"), contents_of(stem + ".err")};
  for (const char* ending : {".in", ".out", ".err"}) std::filesystem::remove(stem + ending);
  // Not every caller looks at the status.
  BOOST_CHECK_MESSAGE(!contains(outcome.err, "Sanitizer:") && !contains(outcome.err, ": runtime error: "),
                      command << "\n"
                              << outcome.err);
  return outcome;
}

std::string must(const std::string& command, const std::string& input) {
  Outcome outcome = run("set -e; " + command, input);
  BOOST_REQUIRE_MESSAGE(outcome.status == 0, command << "\nexited with " << outcome.status << ":\n"
                                                     << outcome.err << outcome.out.substr(0, 2000));
  return std::move(outcome.out);
}

std::string quote(std::string_view word) { return "'" + replaced(std::string(word), "'", R"('\'')") + "'"; }

void wait_until(const std::string& what, const std::function<bool()>& is_so) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(90);
  while (!is_so()) {
    BOOST_REQUIRE_MESSAGE(std::chrono::steady_clock::now() < deadline, "waited in vain for " << what);
    ::usleep(10'000);
  }
}

void wait_until(const std::string& command) {
  wait_until(command, [&] { return run(command).status == 0; });
}

void wait_until_blocked(int pid, const std::set<uint64_t>& system_calls) {
  const std::string threads = fmt::format("/proc/{}/task", pid);
  wait_until(fmt::format("process {} to block", pid), [&] {
    bool is_there = false;
    for (const std::string& thread : list_folder(threads)) {
      const std::string state = contents_of(fmt::format("{}/{}/syscall", threads, thread));
      const auto number = parse_decimal(split(state, " \n").at(0));
      if (!number) return false;
      is_there = is_there || system_calls.contains(*number);
    }
    return is_there;
  });
}

Conversation::Conversation(const std::string& command) {
  Pipe input = make_pipe().value();
  Pipe output = make_pipe().value();
  Launch launch = in_bash("exec " + command);
  launch.input = input.read_end.get();
  launch.output = launch.error = output.write_end.get();
  pid_ = start(launch).value();
  input_ = std::move(input.write_end);
  output_ = std::move(output.read_end);
}

Conversation::~Conversation() {
  input_ = FileDescriptor();
  for (int waited = 0; !wait_for_exit(pid_, false); ++waited) {
    if (waited == 200) ::kill(pid_, SIGKILL);
    ::usleep(20'000);
  }
}

void Conversation::say(std::string_view text) const { BOOST_REQUIRE(write_all(input_.get(), text)); }

void Conversation::read_more(std::string_view wanted) {
  pollfd waiting{.fd = output_.get(), .events = POLLIN};
  std::array<char, 4096> piece = {};
  const ssize_t count =
      ::poll(&waiting, 1, 90'000) > 0 ? ::read(output_.get(), piece.data(), piece.size()) : 0;
  BOOST_REQUIRE_MESSAGE(count > 0, "no '" << wanted << "' in:\n" << unread_);
  unread_.append(piece.data(), count);
}

std::string Conversation::await(std::string_view marker) {
  while (!contains(unread_, marker)) read_more(marker);
  return take(unread_.find(marker) + marker.size());
}

std::string Conversation::take(size_t size) {
  while (unread_.size() < size) read_more("end");
  const std::string heard = unread_.substr(0, size);
  unread_.erase(0, size);
  return heard;
}

Scratch::Scratch() : folder_(std::filesystem::temp_directory_path() / "symres-test-XXXXXX") {
  BOOST_REQUIRE(::mkdtemp(folder_.data()) != nullptr);
  std::filesystem::current_path(folder_);
  ::setenv("XDG_CONFIG_HOME", (folder_ + "/.config").c_str(), 1);
  ::setenv("DEBUGINFOD_CACHE_PATH", (folder_ + "/.debuginfod").c_str(), 1);
  // Tests under Wine share a cache, which goes with their prefix.
  const std::string prefix = environment("WINEPREFIX");
  ::setenv("SYMRES_CACHE", ((is_folder(prefix) ? prefix : folder_) + "/.cache").c_str(), 1);
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::current_path("/", ignored);
  std::filesystem::remove_all(folder_, ignored);
}

std::string contents_of(const std::string& path) {
  const auto contents = read_file(path);
  BOOST_REQUIRE_MESSAGE(contents.has_value(), "cannot read " << path);
  return *contents;
}

void write_file(const std::string& path, std::string_view contents) {
  std::ofstream(path, std::ios::binary) << contents;
}

void patch_file(const std::string& path, uint64_t offset, uint64_t value, unsigned width) {
  std::string contents = contents_of(path);
  for (unsigned i = 0; i < width; ++i) contents.at(offset + i) = static_cast<char>(value >> (8 * i));
  write_file(path, contents);
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

size_t find_whole(std::string_view text, std::string_view phrase, size_t from) {
  const auto is_word = [](char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; };
  const auto is_boundary = [&](size_t at) {
    return at == 0 || at == text.size() || !is_word(text[at - 1]) || !is_word(text[at]);
  };
  size_t at = text.find(phrase, from);
  while (at != std::string_view::npos && !(is_boundary(at) && is_boundary(at + phrase.size())))
    at = text.find(phrase, at + 1);
  return at;
}

bool contains_whole(std::string_view text, std::string_view phrase) {
  return find_whole(text, phrase) != std::string_view::npos;
}

}  // namespace symres::test

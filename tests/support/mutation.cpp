#include "tests/support/mutation.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace symres::test {
namespace {

constexpr uint64_t kMutatedBlock = 256;

}  // namespace

Mutator::Mutator(const std::string& path, unsigned seed)
    : file_(::open(path.c_str(), O_RDWR)), random_(seed) {
  const Blob contents = Blob::map(path).value();
  const std::string zeros(kMutatedBlock, '\0');
  size_ = contents.bytes().size();
  for (uint64_t at = 0; at < size_; at += kMutatedBlock) {
    if (!zeros.starts_with(contents.bytes().slice(at, kMutatedBlock).text())) used_blocks_.push_back(at);
  }
}

// Headers, directories and a core's notes are at the ends, and matter most.
uint64_t Mutator::pick_position() {
  const uint64_t count = used_blocks_.size();
  const uint64_t depth = random_() % std::min(count, uint64_t{4} << (random_() % 8));
  const std::array<uint64_t, 4> blocks = {depth, count - 1 - depth, random_() % count, random_() % count};
  return std::min(used_blocks_[blocks.at(random_() % 4)] + (random_() % kMutatedBlock), size_ - 4);
}

void Mutator::restore() {
  for (; !originals_.empty(); originals_.pop_back()) {
    const auto& [position, bytes] = originals_.back();
    BOOST_REQUIRE(::pwrite(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(position)) > 0);
  }
}

void Mutator::mutate() {
  restore();
  for (uint64_t changes = 1 + (random_() % 12); changes != 0; --changes) {
    const bool is_word = random_() % 4 == 0;
    const uint64_t position = align_down(pick_position(), is_word ? 4 : 1);
    const std::array<uint64_t, 4> words = {0, UINT32_MAX, INT32_MAX, random_()};
    const uint64_t value = is_word ? words.at(random_() % 4) : random_();
    std::string& original = originals_.emplace_back(position, std::string(is_word ? 4 : 1, '\0')).second;
    BOOST_REQUIRE(::pread(file_.get(), original.data(), original.size(), static_cast<off_t>(position)) > 0);
    BOOST_REQUIRE(::pwrite(file_.get(), &value, original.size(), static_cast<off_t>(position)) > 0);
  }
}

void Mutator::truncate(double share) {
  restore();
  const auto last = static_cast<size_t>(share * static_cast<double>(used_blocks_.size() - 1));
  size_ = std::min(size_ - 1, used_blocks_[last] + (random_() % kMutatedBlock));
  BOOST_REQUIRE(::ftruncate(file_.get(), static_cast<off_t>(size_)) == 0);
  size_ = std::max<uint64_t>(size_, 1);
}

unsigned mutant_count() {
  return static_cast<unsigned>(parse_decimal(environment("SYMRES_TEST_MUTANTS")).value_or(150));
}

std::string fault_under_limits(const Strings& words) {
  std::vector<const char*> arguments = {"symres"};
  for (const std::string& word : words) arguments.push_back(word.c_str());
  arguments.push_back(nullptr);
  const pid_t child = ::fork();
  if (child == 0) {
#ifdef __SANITIZE_ADDRESS__  // It reserves terabytes, so its own allocator has to keep the limit.
    ::setenv("ASAN_OPTIONS", (environment("ASAN_OPTIONS") + ":max_allocation_size_mb=2048").c_str(), 1);
#else
    const rlimit memory = {uint64_t{2} << 30, uint64_t{2} << 30};
    ::setrlimit(RLIMIT_AS, &memory);
#endif
    ::alarm(5);
    ::dup2(::open("/dev/null", O_WRONLY), STDOUT_FILENO);
    ::dup2(::open("errors", O_WRONLY | O_CREAT | O_TRUNC, 0644), STDERR_FILENO);
    ::execvp("symres", const_cast<char**>(arguments.data()));
    std::_Exit(127);
  }
  int status = 0;
  BOOST_REQUIRE(::waitpid(child, &status, 0) == child);
  const std::string errors = contents_of("errors");
  if (WIFSIGNALED(status)) return fmt::format("signal {}: {}", WTERMSIG(status), errors);
  const bool is_clean = WEXITSTATUS(status) <= 1 && !contains(errors, "out of memory") &&
                        !contains(errors, "Sanitizer") && !contains(errors, "runtime error");
  return is_clean ? "" : fmt::format("status {}: {}", WEXITSTATUS(status), errors);
}

}  // namespace symres::test

#include "wine-support/unwind/server_waits.hpp"

#include <unistd.h>

#include <array>
#include <set>

#include "core/base/byte_writer.hpp"
#include "core/process/strings.hpp"

namespace symres::wine {
namespace {

// These are offsets in the records of a 64-bit wineserver, the same from Wine 8 to Wine 11.
namespace server {
constexpr uint64_t kObjectOperations = 8;  // They start with the object's size and its type
constexpr uint64_t kObjectName = 32;
constexpr uint64_t kObjectHeader = 48;
constexpr uint64_t kNameObject = 16;
constexpr uint64_t kNameSize = 32;
constexpr uint64_t kNameText = 36;
constexpr uint64_t kWaitThread = 8;
constexpr uint64_t kWaitCount = 16;
constexpr uint64_t kWaitFlags = 20;
constexpr uint64_t kWaitOperation = 28;
constexpr uint64_t kWaitDeadline = 48;
constexpr uint64_t kWaitEntries = 72;
constexpr uint64_t kEntryObject = 16;
constexpr uint64_t kEntryWait = 24;
constexpr uint64_t kEntrySize = 32;
constexpr uint64_t kWaitForAll = 2;
constexpr uint64_t kLargestRecord = 1024;
}  // namespace server

// Pairs a thread's Linux id with the ids by which the wineserver knows it. They differ in a container.
struct ServerThreadId {
  uint64_t id = 0;
  uint32_t inner_process = 0;
  uint32_t inner_thread = 0;
};

class ServerReader {
 public:
  explicit ServerReader(Memory& memory) : memory_(memory) {}

  // Finds the threads' records, in which their two Linux ids stand side by side.
  void find_threads(RuntimeRange heap, std::span<const ServerThreadId> threads) {
    constexpr uint64_t kStep = uint64_t{256} << 10;
    if (threads.empty()) return;
    heap_ = heap;
    const std::string process = ByteWriter().integer(threads.front().inner_process, 4).take();
    for (RuntimeAddress start = heap.begin; start < heap.end; start = start + kStep) {
      const std::string copy = memory_.read(start, std::min(kStep + 4, heap.end - start));
      for (size_t at = copy.find(process); at != std::string::npos; at = copy.find(process, at + 1)) {
        const auto thread =
            std::ranges::find(threads, Bytes(copy).u32(at + 4), &ServerThreadId::inner_thread);
        if (thread != threads.end()) add_thread((start + at).value, thread->id);
      }
      if (threads_.size() == threads.size()) return;
    }
  }

  ServerWaits waits() {
    ServerWaits all;
    for (const auto& [record, id] : threads_) {
      const std::string fields = memory_.read({record}, ids_offset_);
      for (uint64_t at = server::kObjectHeader; at < fields.size() && !all.contains(id); at += 8) {
        const uint64_t pointer = Bytes(fields).u64(at);
        // The head of an empty list points at itself.
        if (!heap_.contains({pointer}) || pointer - record < fields.size()) continue;
        if (auto wait = read_wait(pointer, record)) all.emplace(id, std::move(*wait));
      }
    }
    return all;
  }

 private:
  uint64_t word(uint64_t address, unsigned width = 8) {
    return address < kImageAlignment ? 0 : memory_.read_integer({address}, width).value_or(0);
  }

  uint64_t size_of(uint64_t object) {
    return std::min(word(word(object + server::kObjectOperations)), server::kLargestRecord);
  }

  // A type starts with its name's address and size.
  std::string type_of(uint64_t object) {
    constexpr uint64_t kLongestName = 64;
    const uint64_t type = word(word(object + server::kObjectOperations) + 8);
    return from_utf16(memory_.read({word(type)}, std::min(word(type + 8, 4), kLongestName)));
  }

  void add_thread(uint64_t ids, uint64_t id) {
    for (uint64_t record = align_down(ids, 8); ids_offset_ == 0 && ids - record < server::kLargestRecord;
         record -= 8) {
      if (type_of(record) == "Thread" && ids - record < size_of(record)) ids_offset_ = ids - record;
    }
    if (ids_offset_ != 0 && type_of(ids - ids_offset_) == "Thread") threads_[ids - ids_offset_] = id;
  }

  std::optional<ThreadWait> read_wait(uint64_t wait, uint64_t thread) {
    constexpr uint64_t kMostObjects = 64;
    if (word(wait + server::kWaitThread) != thread) return std::nullopt;
    const uint64_t count = word(wait + server::kWaitCount, 4);
    if (count == 0 || count > kMostObjects) return std::nullopt;
    ThreadWait result{
        .needs_all = count == 1 || word(wait + server::kWaitOperation, 4) == server::kWaitForAll,
        .has_timeout = word(wait + server::kWaitDeadline) != INT64_MAX,
        .is_alertable = (word(wait + server::kWaitFlags, 4) & 1) != 0};
    for (uint64_t i = 0; i < count; ++i) {
      const uint64_t entry = wait + server::kWaitEntries + (i * server::kEntrySize);
      if (word(entry + server::kEntryWait) != wait) return std::nullopt;
      result.objects.push_back(read_object(word(entry + server::kEntryObject)));
    }
    return result;
  }

  [[nodiscard]] std::optional<uint64_t> thread_at(uint64_t record) const {
    const auto found = threads_.find(record);
    return found == threads_.end() ? std::nullopt : std::optional(found->second);
  }

  // The only thread that a mutex points at is its owner.
  std::optional<uint64_t> thread_named_by(uint64_t object) {
    const uint64_t size = size_of(object);
    for (uint64_t at = server::kObjectHeader; at + 8 <= size; at += 8) {
      if (const auto thread = thread_at(word(object + at))) return thread;
    }
    return std::nullopt;
  }

  Awaited read_object(uint64_t record) {
    using enum Awaited::Kind;
    constexpr auto kKinds =
        std::to_array<std::pair<std::string_view, Awaited::Kind>>({{"Mutant", mutex},
                                                                   {"Thread", thread},
                                                                   {"Process", process},
                                                                   {"Event", event},
                                                                   {"Semaphore", semaphore},
                                                                   {"Timer", timer}});
    const std::string type = type_of(record);
    Awaited awaited;
    for (const auto& [name, kind] : kKinds) awaited.kind = name == type ? kind : awaited.kind;
    if (const uint64_t name = word(record + server::kObjectName); word(name + server::kNameObject) == record)
      awaited.name = from_utf16(memory_.read({name + server::kNameText}, word(name + server::kNameSize, 2)));
    if (awaited.kind == thread) awaited.owner = thread_at(record);
    if (awaited.kind != mutex) return awaited;
    awaited.owner = thread_named_by(record);
    // In Wine 11, a mutex is only a header and a pointer to the object that has its state.
    if (const uint64_t state = word(record + size_of(record) - 8); !awaited.owner && is_idle_object(state))
      awaited.owner = thread_named_by(state);
    return awaited;
  }

  // Whether an object without handles or a type is at the address.
  bool is_idle_object(uint64_t object) {
    return word(object, 4) != 0 && word(object + 4, 4) == 0 && size_of(object) > server::kObjectHeader &&
           type_of(object).empty();
  }

  Memory& memory_;
  RuntimeRange heap_;
  uint64_t ids_offset_ = 0;               // In a thread's record
  std::map<uint64_t, uint64_t> threads_;  // From each record to its thread's Linux id
};

// Returns the pipes that a process has open, other than as its standard streams.
std::set<std::string> pipes_of(const std::string& pid) {
  std::set<std::string> pipes;
  for (const std::string& number : list_folder(fmt::format("/proc/{}/fd", pid))) {
    std::array<char, 32> text = {};  // This holds the name of any pipe.
    const ssize_t size =
        ::readlink(fmt::format("/proc/{}/fd/{}", pid, number).c_str(), text.data(), text.size());
    const std::string_view link(text.data(), std::max<ssize_t>(size, 0));
    if (parse_decimal(number) > 2 && link.starts_with("pipe:")) pipes.emplace(link);
  }
  return pipes;
}

// Returns the last number in a line of /proc/PID/status, which is the id in the innermost namespace.
uint32_t inner_id(std::string_view status, std::string_view key) {
  std::string_view line = status.substr(std::min(status.find(key), status.size()));
  line = line.substr(0, line.find('\n'));
  return static_cast<uint32_t>(parse_decimal(line.substr(line.rfind('\t') + 1)).value_or(0));
}

std::vector<ServerThreadId> server_ids_of(uint64_t pid) {
  const std::string process = read_file(fmt::format("/proc/{}/status", pid)).value_or("");
  const uint32_t inner_process = inner_id(process, "NStgid:");
  std::vector<ServerThreadId> ids;
  for (const std::string& name : list_folder(fmt::format("/proc/{}/task", pid))) {
    const uint64_t id = parse_decimal(name).value_or(0);
    const auto path = fmt::format("/proc/{}/status", id);
    ids.push_back({id, inner_process,
                   inner_process == pid ? static_cast<uint32_t>(id)
                                        : inner_id(read_file(path).value_or(""), "NSpid:")});
  }
  return ids;
}

}  // namespace

std::unique_ptr<LiveProcess> open_wineserver_of(uint64_t pid) {
  // Each thread sends its requests through a pipe, whose other end only its own server has.
  const std::set<std::string> own = pipes_of(std::to_string(pid));
  std::string best;
  ptrdiff_t most_shared = 0;
  for (const std::string& other : own.empty() ? std::vector<std::string>() : list_folder("/proc")) {
    if (!is_digit(other[0]) || !read_file("/proc/" + other + "/comm").value_or("").starts_with("wineserver"))
      continue;
    const auto shared =
        std::ranges::count_if(pipes_of(other), [&](const std::string& pipe) { return own.contains(pipe); });
    if (shared > most_shared) std::tie(best, most_shared) = std::pair(other, shared);
  }
  return best.empty() ? nullptr : LiveProcess::open(*parse_decimal(best), nullptr).value_or(nullptr);
}

ServerWaits read_server_waits(LiveProcess& server, uint64_t pid) {
  RuntimeRange heap;
  for (const Mapping& mapping : server.mappings().value_or(std::vector<Mapping>())) {
    if (mapping.path == "[heap]") heap = {heap.empty() ? mapping.range.begin : heap.begin, mapping.range.end};
  }
  ServerReader reader(server);
  reader.find_threads(heap, server_ids_of(pid));
  return reader.waits();
}

}  // namespace symres::wine

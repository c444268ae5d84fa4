#include "graph/npy/input_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <cerrno>
#include <cstring>
#include <string_view>

#include "graph/npy/error.hpp"

namespace samebits::graph {
namespace {

bool same_time(const timespec& a, const timespec& b) { return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec; }

// Independent lanes make this twice as fast as std::hash alone, and it is most of the time of a large sum.
std::size_t checksum_of(std::string_view bytes) {
  constexpr std::uint64_t kOddMultiplier = 0x9e3779b97f4a7c15;
  std::uint64_t lanes[8] = {};
  while (bytes.size() >= sizeof lanes) {
#pragma GCC unroll 8
    for (std::uint64_t& lane : lanes) {
      std::uint64_t word = 0;
      std::memcpy(&word, bytes.data(), sizeof word);
      bytes.remove_prefix(sizeof word);
      lane = (lane ^ word) * kOddMultiplier;
      lane ^= lane >> 29;  // Otherwise two changed sign bits would cancel.
    }
  }
  return std::hash<std::string>()(std::string(reinterpret_cast<const char*>(lanes), sizeof lanes).append(bytes));
}

}  // namespace

InputFile::InputFile(const std::string& path)
    : path_(path),
      name_(path == "-" ? "standard input" : "'" + path + "'"),
      file_(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                        : open(path.c_str(), O_RDONLY | O_NOCTTY | O_CLOEXEC)) {
  if (!file_.is_open() || fstat(file_.number(), &opened_) != 0) refuse_with_errno("open", name_);
  if (isatty(file_.number()) == 1) throw FileError(name_ + " is a terminal; name a file, or pipe one in");
}

std::string InputFile::read(std::size_t bytes) {
  std::string data(bytes, '\0');
  std::size_t filled = 0;
  while (filled < bytes) {
    const ssize_t count = ::read(file_.number(), data.data() + filled, bytes - filled);
    if (count == 0) break;
    if (count > 0) {
      filled += count;
    } else if (errno != EINTR) {
      refuse_with_errno("read", name_);
    }
  }
  data.resize(filled);
  return data;
}

std::optional<std::int64_t> InputFile::bytes_left() const {
  if (!S_ISREG(opened_.st_mode)) return std::nullopt;
  return opened_.st_size - lseek(file_.number(), 0, SEEK_CUR);
}

const void* InputFile::map_rest(std::size_t alignment) {
  const off_t position = lseek(file_.number(), 0, SEEK_CUR);
  if (!S_ISREG(opened_.st_mode) || position % alignment != 0) return nullptr;
  const std::size_t length = opened_.st_size;
  void* const start = mmap(nullptr, length, PROT_READ, MAP_PRIVATE, file_.number(), 0);
  if (start == MAP_FAILED) return nullptr;
  mapping_.reset(static_cast<const char*>(start), [=](const char*) { munmap(start, length); });
  return mapping_.get() + position;
}

void InputFile::take_checksum() {
  if (mapping_ && !checksum_) checksum_ = mapped_checksum();
}

// The times miss a write through another program's mapping, or within one tick of the file system's clock. The checksum
// misses a write that was undone again. Each covers for the other.
void InputFile::confirm_unchanged() const {
  if (S_ISREG(opened_.st_mode) && (was_written() || (mapping_ && mapped_checksum() != checksum_))) {
    throw FileError(name_ + " changed while it was in use; run again when nothing is writing to it");
  }
}

bool InputFile::was_written() const {
  struct stat now {};
  if (fstat(file_.number(), &now) != 0) refuse_with_errno("read", name_);
  if (now.st_size != opened_.st_size || !same_time(now.st_mtim, opened_.st_mtim)) return true;
  // `cp -p` sets the modification time back, and cannot do so with the change time. That one also moves when the file
  // is renamed, linked, deleted or given another mode, which does no harm.
  struct stat named {};
  const bool renamed = path_ != "-" && (stat(path_.c_str(), &named) != 0 || !is_same_file(named, now));
  const bool explained = renamed || now.st_nlink != opened_.st_nlink || now.st_mode != opened_.st_mode;
  return !explained && !same_time(now.st_ctim, opened_.st_ctim);
}

std::size_t InputFile::mapped_checksum() const {
  return checksum_of({mapping_.get(), static_cast<std::size_t>(opened_.st_size)});
}

}  // namespace samebits::graph

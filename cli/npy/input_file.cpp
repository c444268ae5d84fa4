#include "cli/npy/input_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <cerrno>

#include "cli/support/refusal.hpp"

namespace samebits::cli {

InputFile::InputFile(const std::string& path)
    : name_(path == "-" ? "standard input" : "'" + path + "'"),
      file_(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_NOCTTY)) {
  if (!file_.is_open()) refuse_with_errno("open", name_);
  if (isatty(file_.number()) == 1) throw Refusal(name_ + " is a terminal; name a .npy file, or pipe one in");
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
  struct stat status {};
  if (fstat(file_.number(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return status.st_size - lseek(file_.number(), 0, SEEK_CUR);
}

std::shared_ptr<const float> InputFile::map_floats() const {
  const std::optional<std::int64_t> left = bytes_left();
  const off_t position = lseek(file_.number(), 0, SEEK_CUR);
  if (!left || position % sizeof(float) != 0) return nullptr;
  const std::size_t length = position + *left;
  void* const start = mmap(nullptr, length, PROT_READ, MAP_PRIVATE, file_.number(), 0);
  if (start == MAP_FAILED) return nullptr;
  return {static_cast<const float*>(start) + position / sizeof(float), [=](const float*) { munmap(start, length); }};
}

}  // namespace samebits::cli

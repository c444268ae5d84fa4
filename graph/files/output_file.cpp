#include "graph/files/output_file.hpp"

#include <fcntl.h>

#include <cerrno>
#include <filesystem>

#include "graph/npy/error.hpp"

namespace samebits::graph {
namespace {

namespace fs = std::filesystem;

bool is_behind_standard_output(const struct stat& file) {
  struct stat output {};
  return fstat(STDOUT_FILENO, &output) == 0 && is_same_file(output, file);
}

// Renaming onto a symbolic link would replace the link. Its target need not exist yet.
std::string with_links_followed(fs::path path) {
  std::error_code error;
  while (fs::is_symlink(path, error)) path = path.parent_path() / fs::read_symlink(path);
  return fs::weakly_canonical(fs::absolute(path));
}

void write_array(int file, const ArrayBytes& array, const std::string& name) {
  for (std::string_view bytes : {std::string_view(array.header), array.elements}) {
    while (!bytes.empty()) {
      const ssize_t count = write(file, bytes.data(), bytes.size());
      if (count >= 0) {
        bytes.remove_prefix(count);
      } else if (errno != EINTR) {
        refuse_with_errno("write", name);
      }
    }
  }
}

}  // namespace

OutputFile::OutputFile(const std::string& path)
    : name_(path == "-" ? "standard output" : "'" + path + "'"), target_(path) {
  struct stat old {};
  const bool exists = path != "-" && stat(path.c_str(), &old) == 0;
  if (path == "-" || (exists && is_behind_standard_output(old))) {
    if (isatty(STDOUT_FILENO) == 1) throw FileError(name_ + " is a terminal; name a file, or redirect it");
    kind_ = Kind::standard_output;
    return;
  }
  if (exists ? access(path.c_str(), W_OK) != 0 : errno != ENOENT) refuse_with_errno("write", name_);
  if (fs::path(path).filename().empty() || (exists && S_ISDIR(old.st_mode))) {
    throw FileError("cannot write " + name_ + ": an output needs the name of a file");
  }
  // Behind /dev/fd there may be a file with no name to replace.
  if (exists && (!S_ISREG(old.st_mode) || old.st_nlink == 0)) {
    kind_ = Kind::stream;
    return;
  }
  target_ = with_links_followed(path);
  const Replacement trial(target_, name_);
}

bool OutputFile::has_the_target_of(const OutputFile& other) const {
  return !is_stream() && !other.is_stream() && target_ == other.target_;
}

void OutputFile::write(const ArrayBytes& array) {
  if (kind_ == Kind::standard_output) {
    write_array(STDOUT_FILENO, array, name_);
  } else if (kind_ == Kind::stream) {
    // It is opened this late because opening a pipe waits for its reader, who may first be reading another output.
    const Descriptor stream(open(target_.c_str(), O_WRONLY | O_TRUNC | O_NOCTTY | O_CLOEXEC));
    if (!stream.is_open()) refuse_with_errno("write", name_);
    write_array(stream.number(), array, name_);
  } else {
    const int file = replacement_.emplace(target_, name_).file().number();
    write_array(file, array, name_);
    if (fsync(file) != 0 && errno != EINVAL) refuse_with_errno("write", name_);
  }
}

}  // namespace samebits::graph

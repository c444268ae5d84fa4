#include "cli/npy/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <filesystem>
#include <random>

#include "cli/support/refusal.hpp"

namespace samebits::cli {
namespace {

namespace fs = std::filesystem;

constexpr mode_t kNewFileMode = 0666;

bool is_behind_standard_output(const struct stat& file) {
  struct stat output {};
  return fstat(STDOUT_FILENO, &output) == 0 && output.st_dev == file.st_dev && output.st_ino == file.st_ino;
}

// Renaming onto a symbolic link would replace the link. Its target need not exist yet.
std::string with_links_followed(fs::path path) {
  std::error_code error;
  while (fs::is_symlink(path, error)) path = path.parent_path() / fs::read_symlink(path);
  return fs::weakly_canonical(fs::absolute(path));
}

std::string temporary_name_beside(const std::string& target) {
  std::random_device random;
  return fs::path(target).replace_filename(".samebits-" + std::to_string(random()) + std::to_string(random()));
}

std::string path_of(const Descriptor& file) { return "/proc/self/fd/" + std::to_string(file.number()); }

// A file with no name leaves nothing behind when the process is killed. Not every file system has them.
Descriptor open_unnamed([[maybe_unused]] const fs::path& directory) {
#ifdef O_TMPFILE
  Descriptor file(open(directory.c_str(), O_TMPFILE | O_WRONLY, kNewFileMode));
  if (file.is_open() && access(path_of(file).c_str(), F_OK) == 0) return file;
#endif
  return Descriptor();
}

}  // namespace

OutputFile::OutputFile(const std::string& path)
    : name_(path == "-" ? "standard output" : "'" + path + "'"), target_(path) {
  struct stat old {};
  const bool exists = path != "-" && stat(path.c_str(), &old) == 0;
  standard_output_ = path == "-" || (exists && is_behind_standard_output(old));
  if (standard_output_) {
    if (isatty(STDOUT_FILENO) == 1) throw Refusal(name_ + " is a terminal; name a file, or redirect it");
    in_place_ = true;
    file_ = Descriptor(dup(STDOUT_FILENO));
    if (!file_.is_open()) refuse_with_errno("write", name_);
    return;
  }
  if (exists ? access(path.c_str(), W_OK) != 0 : errno != ENOENT) refuse_with_errno("write", name_);
  if (fs::path(path).filename().empty() || (exists && S_ISDIR(old.st_mode))) {
    throw Refusal("cannot write " + name_ + ": an output needs the name of a file");
  }
  // Behind /dev/fd there may be a file with no name to replace.
  in_place_ = exists && (!S_ISREG(old.st_mode) || old.st_nlink == 0);
  if (in_place_) return;
  target_ = with_links_followed(path);
  open_beside_target();
  if (exists) {
    // Only root may give a file away, and some file systems have no modes. The result is good without either.
    [[maybe_unused]] const int owner_status = fchown(file_.number(), old.st_uid, old.st_gid);
    fchmod(file_.number(), old.st_mode & ACCESSPERMS);
  }
}

OutputFile::~OutputFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void OutputFile::open_beside_target() {
  file_ = open_unnamed(fs::path(target_).parent_path());
  if (file_.is_open()) return;
  temporary_ = temporary_name_beside(target_);
  file_ = Descriptor(open(temporary_.c_str(), O_CREAT | O_EXCL | O_WRONLY, kNewFileMode));
  if (!file_.is_open()) refuse_with_errno("write", name_);
}

bool OutputFile::has_the_target_of(const OutputFile& other) const {
  return !in_place_ && !other.in_place_ && target_ == other.target_;
}

void OutputFile::write(std::string_view bytes) {
  // Opening a pipe waits for its reader, who may first be reading our other output.
  if (!file_.is_open()) file_ = Descriptor(open(target_.c_str(), O_WRONLY | O_TRUNC | O_NOCTTY));
  if (!file_.is_open()) refuse_with_errno("write", name_);
  while (!bytes.empty()) {
    const ssize_t count = ::write(file_.number(), bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (errno != EINTR) {
      refuse_with_errno("write", name_);
    }
  }
}

void OutputFile::finish() {
  if (in_place_) {
    file_ = Descriptor();
  } else if (fsync(file_.number()) != 0 && errno != EINVAL) {
    refuse_with_errno("write", name_);
  }
}

void OutputFile::commit() {
  if (in_place_) return;
  if (temporary_.empty()) {
    temporary_ = temporary_name_beside(target_);
    if (linkat(AT_FDCWD, path_of(file_).c_str(), AT_FDCWD, temporary_.c_str(), AT_SYMLINK_FOLLOW) != 0) {
      refuse_with_errno("write", name_);
    }
  }
  if (rename(temporary_.c_str(), target_.c_str()) != 0) refuse_with_errno("replace", name_);
  temporary_.clear();
}

}  // namespace samebits::cli

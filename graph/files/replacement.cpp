#include "graph/files/replacement.hpp"

#include <fcntl.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <random>

#include "graph/files/access.hpp"
#include "graph/npy/error.hpp"

namespace samebits::graph {
namespace {

namespace fs = std::filesystem;

std::string hidden_name_beside(const std::string& target) {
  std::random_device random;
  return fs::path(target).replace_filename(".samebits-" + std::to_string(random()) + std::to_string(random()));
}

std::string path_of(const Descriptor& file) { return "/proc/self/fd/" + std::to_string(file.number()); }

}  // namespace

Replacement::Replacement(std::string target, std::string name) : target_(std::move(target)), name_(std::move(name)) {
  // Nobody else may open the successor of a file before it has that file's permissions.
  const mode_t mode = access(target_.c_str(), F_OK) == 0 ? 0600 : 0666;
  // A file with no name leaves nothing behind when the process is killed. Not every file system has them.
  file_ = Descriptor(open(fs::path(target_).parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode));
  if (file_.is_open() && access(path_of(file_).c_str(), F_OK) == 0) return;
  new_path_ = hidden_name_beside(target_);
  file_ = Descriptor(open(new_path_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode));
  if (!file_.is_open()) refuse_with_errno("write", name_);
}

Replacement::~Replacement() {
  if (!new_path_.empty()) unlink(new_path_.c_str());
  if (!old_path_.empty()) unlink(old_path_.c_str());
}

void Replacement::install() {
  struct stat old {};
  const bool exists = lstat(target_.c_str(), &old) == 0;
  if (!exists && errno != ENOENT) refuse_with_errno("replace", name_);
  if (exists && !S_ISREG(old.st_mode)) throw FileError("cannot replace " + name_ + ": it is no longer a regular file");
  if (exists) copy_access(target_, old, file_, name_);
  if (new_path_.empty()) give_file_a_name();
  if (exists) {
    if (renameat2(AT_FDCWD, new_path_.c_str(), AT_FDCWD, target_.c_str(), RENAME_EXCHANGE) == 0) {
      old_path_.swap(new_path_);
      target_changed_ = true;
      return;
    }
    if (errno != EINVAL && errno != ENOSYS && errno != ENOTSUP) refuse_with_errno("replace", name_);
    keep_old_file();
  }
  if (rename(new_path_.c_str(), target_.c_str()) != 0) refuse_with_errno("replace", name_);
  new_path_.clear();
  target_changed_ = true;
}

void Replacement::undo() {
  if (!std::exchange(target_changed_, false)) return;
  const std::string old_path = std::exchange(old_path_, {});
  if (old_path.empty()) {
    if (unlink(target_.c_str()) != 0 && errno != ENOENT) refuse_with_errno("remove", name_);
  } else if (rename(old_path.c_str(), target_.c_str()) != 0) {
    refuse_with_errno("restore", name_ + " from '" + old_path + "'");
  }
}

void Replacement::give_file_a_name() {
  std::string path = hidden_name_beside(target_);
  if (linkat(AT_FDCWD, path_of(file_).c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) != 0) {
    refuse_with_errno("write", name_);
  }
  new_path_ = std::move(path);
}

// For file systems that cannot exchange two names, such as NFS. Those without hard links lack the target for a moment.
void Replacement::keep_old_file() {
  std::string path = hidden_name_beside(target_);
  if (link(target_.c_str(), path.c_str()) != 0) {
    if (rename(target_.c_str(), path.c_str()) != 0) refuse_with_errno("replace", name_);
    target_changed_ = true;
  }
  old_path_ = std::move(path);
}

}  // namespace samebits::graph

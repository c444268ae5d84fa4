#include "graph/files/access.hpp"

#include <fcntl.h>
#include <linux/limits.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/xattr.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <vector>

#include "graph/npy/error.hpp"

namespace samebits::graph {
namespace {

constexpr const char* kAclAttribute = "system.posix_acl_access";
constexpr unsigned kEveryRight = ACL_READ | ACL_WRITE | ACL_EXECUTE;

// A POSIX access control list. A plain mode is the list of its three classes: owner, group and others.
class Acl {
 public:
  Acl(const std::string& path, mode_t mode, const std::string& name) {
    std::string bytes(XATTR_SIZE_MAX, '\0');
    const ssize_t size = getxattr(path.c_str(), kAclAttribute, bytes.data(), bytes.size());
    if (size >= 0) {
      entries_.resize((size - sizeof kHeader) / sizeof(Entry));
      std::memcpy(entries_.data(), bytes.data() + sizeof kHeader, size - sizeof kHeader);
    } else if (errno == ENODATA || errno == ENOTSUP) {
      entries_ = {{ACL_USER_OBJ, kEveryRight, 0}, {ACL_GROUP_OBJ, kEveryRight, 0}, {ACL_OTHER, kEveryRight, 0}};
      limit(ACL_USER_OBJ, mode >> 6);
      limit(ACL_GROUP_OBJ, mode >> 3);
      limit(ACL_OTHER, mode);
    } else {
      refuse_with_errno("read the permissions of", name);
    }
  }

  // The rights that all entries have whose tag is among the bits of `tags`.
  unsigned common_rights(unsigned tags) const {
    unsigned rights = kEveryRight;
    for (const Entry& entry : entries_) rights &= (entry.e_tag & tags) != 0 ? entry.e_perm : kEveryRight;
    return rights;
  }

  void limit(unsigned tags, unsigned rights) {
    for (Entry& entry : entries_) entry.e_perm &= (entry.e_tag & tags) != 0 ? rights : kEveryRight;
  }

  bool apply_to(int file) const {
    if (std::ranges::any_of(entries_, [](const Entry& entry) { return entry.e_tag == ACL_MASK; })) {
      std::string bytes(reinterpret_cast<const char*>(&kHeader), sizeof kHeader);
      bytes.append(reinterpret_cast<const char*>(entries_.data()), entries_.size() * sizeof(Entry));
      return fsetxattr(file, kAclAttribute, bytes.data(), bytes.size(), 0) == 0;
    }
    // A new file inherits its directory's default ACL, which the mode's group bits would switch on.
    if (fgetxattr(file, kAclAttribute, nullptr, 0) >= 0 && fremovexattr(file, kAclAttribute) != 0) return false;
    // This fails on a file system without modes, where all files have the same one.
    fchmod(file, common_rights(ACL_USER_OBJ) << 6 | common_rights(ACL_GROUP_OBJ) << 3 | common_rights(ACL_OTHER));
    return true;
  }

 private:
  using Entry = posix_acl_xattr_entry;
  static constexpr posix_acl_xattr_header kHeader{POSIX_ACL_XATTR_VERSION};

  std::vector<Entry> entries_;
};

unsigned own_rights_to(const std::string& path) {
  static_assert(R_OK == ACL_READ && W_OK == ACL_WRITE && X_OK == ACL_EXECUTE);
  unsigned rights = 0;
  for (const int right : {R_OK, W_OK, X_OK}) rights |= access(path.c_str(), right) == 0 ? right : 0;
  return rights;
}

}  // namespace

void copy_access(const std::string& path, const struct stat& old, const Descriptor& file, const std::string& name) {
  Acl acl(path, old.st_mode, name);
  // Two calls, because any member may give a file to a group, while only root may give it to a user.
  const bool group_kept = fchown(file.number(), -1, old.st_gid) == 0;
  const bool owner_kept = fchown(file.number(), old.st_uid, -1) == 0;
  if (!group_kept) {
    // The old group's members become others, and the new group's were others or in any of the groups.
    const unsigned of_old_group = acl.common_rights(ACL_GROUP_OBJ | ACL_MASK);
    acl.limit(ACL_GROUP_OBJ, acl.common_rights(ACL_GROUP | ACL_OTHER));
    acl.limit(ACL_OTHER, of_old_group);
  }
  if (!owner_kept) {
    // The old owner falls under any other entry, and we become the owner. The mask stays: Linux ignores a list whose
    // mask is empty, even its entries that deny.
    acl.limit(ACL_USER | ACL_GROUP_OBJ | ACL_GROUP | ACL_OTHER, acl.common_rights(ACL_USER_OBJ));
    acl.limit(ACL_USER_OBJ, own_rights_to(path));
  }
  if (!acl.apply_to(file.number())) refuse_with_errno("keep the permissions of", name);
}

}  // namespace samebits::graph

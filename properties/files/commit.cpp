// Failures at moments that a test of the whole command cannot choose, and on file systems that it cannot mount.
#include <functional>
#include <sstream>

#include "cli/files/files.hpp"
#include "cli/files/process.hpp"
#include "graph/npy/error.hpp"
#include "properties/files/scratch.hpp"

namespace {

// Each lacks what the one before it lacks.
enum class FileSystem { complete, without_unnamed_files, without_exchange, without_links };
FileSystem file_system = FileSystem::complete;

int fail_with(int error) {
  errno = error;
  return -1;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's --wrap sets these names.
extern "C" {
int __real_access(const char*, int);
int __real_renameat2(int, const char*, int, const char*, unsigned);
int __real_link(const char*, const char*);

int __wrap_access(const char* path, int mode) {
  const bool hidden = file_system >= FileSystem::without_unnamed_files && std::string_view(path).starts_with("/proc/");
  return hidden ? fail_with(ENOENT) : __real_access(path, mode);
}
int __wrap_renameat2(int from_directory, const char* from, int to_directory, const char* to, unsigned flags) {
  if (file_system >= FileSystem::without_exchange) return fail_with(EINVAL);
  return __real_renameat2(from_directory, from, to_directory, to, flags);
}
int __wrap_link(const char* from, const char* to) {
  return file_system >= FileSystem::without_links ? fail_with(EPERM) : __real_link(from, to);
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace samebits::cli {
namespace {

using graph::FileError;
using graph::Replacement;
namespace fs = std::filesystem;

// Takes the report, and calls `on_flush`, which says whether that succeeded.
struct ReportBuffer : std::stringbuf {
  std::function<bool()> on_flush;

  int sync() override { return on_flush() ? 0 : -1; }
};

class Commit : public InScratchDirectory, public testing::WithParamInterface<FileSystem> {
 protected:
  void SetUp() override {
    InScratchDirectory::SetUp();
    file_system = GetParam();
    save("a", "old a");
    save("c", "old c");
    for (const char* name : {"a", "b", "c"}) files_.add_output("-o", name);
  }

  void commit(std::function<bool()> on_report) {
    report_.on_flush = std::move(on_report);
    std::ostream out(&report_);
    files_.commit({{"new ", "a"}, {"new ", "b"}, {"new ", "c"}}, "report", out);
  }

  const Contents old_{{"a", "old a"}, {"c", "old c"}};
  const Contents new_{{"a", "new a"}, {"b", "new b"}, {"c", "new c"}};
  Files files_;
  ReportBuffer report_;
};

TEST_P(Commit, NothingShowsBeforeItAndEveryOutputBeforeTheReport) {
  EXPECT_EQ(contents(), old_);
  commit([] { return contents()["a"] == "new a" && contents()["c"] == "new c"; });
  EXPECT_EQ(contents(), new_);
  EXPECT_EQ(report_.str(), "report");
}

TEST_P(Commit, AFailedReportRestoresEveryFile) {
  EXPECT_THROW(commit([] { return false; }), FileError);
  EXPECT_EQ(contents(), old_);
}

TEST_P(Commit, AFailedLastOutputRestoresTheOthers) {
  fs::remove("c");
  fs::create_directory("c");
  EXPECT_THROW(commit([] { return true; }), FileError);
  EXPECT_EQ(contents(), (Contents{{"a", "old a"}}));
  EXPECT_TRUE(fs::is_directory("c"));
  EXPECT_EQ(report_.str(), "");
}

TEST_P(Commit, AnOldFileThatCannotBePutBackIsKeptAndNamed) {
  try {
    commit([] { return !(fs::remove("a") && fs::create_directory("a")); });
    FAIL() << "the commit succeeded";
  } catch (const NotRestored& error) {
    const std::string hidden = contents().begin()->first;
    EXPECT_EQ(contents(), (Contents{{hidden, "old a"}, {"c", "old c"}}));
    EXPECT_NE(std::string(error.what()).find(hidden), std::string::npos) << error.what();
  }
}

TEST_P(Commit, ASignalWaitsUntilTheOldFilesAreGone) {
  static Contents at_signal;
  at_signal.clear();
  const auto before = std::signal(SIGTERM, [](int) { at_signal = contents(); });
  commit([] { return raise(SIGTERM) == 0; });
  std::signal(SIGTERM, before);
  EXPECT_EQ(at_signal, new_);
}

TEST_P(Commit, OnlyItsWriterCanOpenAReplacementUntilItIsInstalled) {
  const Replacement replacement(fs::absolute("a"), "a");
  struct stat status {};
  ASSERT_EQ(fstat(replacement.file().number(), &status), 0);
  EXPECT_EQ(status.st_mode & 077, 0U);
}

INSTANTIATE_TEST_SUITE_P(On, Commit,
                         testing::Values(FileSystem::complete, FileSystem::without_unnamed_files,
                                         FileSystem::without_exchange, FileSystem::without_links));

}  // namespace
}  // namespace samebits::cli

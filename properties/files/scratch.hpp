#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <string>

namespace samebits::cli {

// Runs a test in an empty directory of its own.
class InScratchDirectory : public testing::Test {
 protected:
  using Contents = std::map<std::string, std::string>;

  void SetUp() override {
    ASSERT_NE(mkdtemp(directory_.data()), nullptr);
    std::filesystem::current_path(directory_);
  }
  void TearDown() override {
    std::filesystem::current_path(before_);
    std::filesystem::remove_all(directory_);
  }

  static void save(const std::string& name, const std::string& bytes) { std::ofstream(name) << bytes; }

  // The bytes of every regular file.
  static Contents contents() {
    Contents files;
    for (const auto& entry : std::filesystem::directory_iterator(".")) {
      if (!entry.is_regular_file()) continue;
      std::ifstream file(entry.path());
      files[entry.path().filename()].assign(std::istreambuf_iterator<char>(file), {});
    }
    return files;
  }

 private:
  std::filesystem::path before_ = std::filesystem::current_path();
  std::string directory_ = std::filesystem::temp_directory_path() / "samebits-XXXXXX";
};

}  // namespace samebits::cli

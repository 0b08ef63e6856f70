#include "base/file.h"

#include <gtest/gtest.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>

namespace hornbeam {
namespace {

namespace fs = std::filesystem;

class Files : public ::testing::Test {
 protected:
  void SetUp() override { fs::create_directory(folder_); }
  void TearDown() override { fs::remove_all(folder_); }

  static std::string contents(const fs::path& path) {
    std::string bytes;
    InputFile(path).read_up_to(UINT64_MAX, bytes);
    return bytes;
  }

  const fs::path folder_ =
      fs::temp_directory_path() / ("hornbeam-test-" + std::to_string(getpid()));
  const fs::path path_ = folder_ / "model";
};

TEST_F(Files, ReplacingKeepsLinksAndPermissions) {
  write_file_atomically(path_, "old");
  fs::permissions(path_, fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink(path_, folder_ / "link");
  write_file_atomically(folder_ / "link", "new");
  EXPECT_EQ(contents(path_), "new");
  EXPECT_TRUE(fs::is_symlink(folder_ / "link"));
  EXPECT_EQ(fs::status(path_).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(Files, AFailedWriteLeavesTheOldFileAndNoOther) {
  write_file_atomically(path_, "old");
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit tiny{100, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tiny);
  EXPECT_THROW(write_file_atomically(path_, std::string(5000, 'x')), fs::filesystem_error);
  setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);
  EXPECT_EQ(contents(path_), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder_), {}), 1);
}

TEST_F(Files, FoldersAndAbsentPathsAreErrors) {
  EXPECT_THROW(contents(path_), fs::filesystem_error);
  EXPECT_THROW(contents(folder_), fs::filesystem_error);
  EXPECT_THROW(write_file_atomically(folder_, "x"), fs::filesystem_error);
  EXPECT_THROW(write_file_atomically(path_ / "below", "x"), fs::filesystem_error);
}

}  // namespace
}  // namespace hornbeam

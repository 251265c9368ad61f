#include "runtime/support/Paths.h"
#include "runtime/support/Process.h"
#include "test/runtime/Support.h"

namespace fs = std::filesystem;

namespace tilewright::test {
namespace {

class Files : public testing::Test {
protected:
  size_t countEntries() const {
    return std::distance(fs::directory_iterator(folder.path()), {});
  }

  TemporaryDirectory folder = std::move(*TemporaryDirectory::create());
  fs::path path = folder.path() / "file";
};

TEST_F(Files, AnUncommittedFileLeavesNoTrace) {
  ASSERT_TRUE(writeFile(path, asBytes("old")).ok());
  EXPECT_TRUE(AtomicFile::create(path)->append(asBytes("new")).ok());
  EXPECT_EQ(*readFile(path), "old");
  ASSERT_TRUE(writeFile(path, asBytes("new")).ok());
  EXPECT_EQ(*readFile(path), "new");
  EXPECT_EQ(countEntries(), 1U);
}

TEST_F(Files, AReplacedFileKeepsItsPermissions) {
  ASSERT_TRUE(writeFile(path, asBytes("old")).ok());
  fs::permissions(path, fs::perms::owner_all);
  ASSERT_TRUE(writeFile(path, asBytes("new")).ok());
  EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_all);
}

TEST_F(Files, ALinkIsFollowedOrReplaced) {
  fs::path link = folder.path() / "link";
  ASSERT_TRUE(writeFile(path, asBytes("old")).ok());
  fs::create_symlink(path, link);
  ASSERT_TRUE(writeFile(link, asBytes("followed")).ok());
  ASSERT_TRUE(writeFile(link, asBytes("replaced"), Links::Replace).ok());
  EXPECT_EQ(*readFile(path), "followed");
  EXPECT_EQ(*readFile(link), "replaced");
}

TEST_F(Files, TheCacheIsPrivate) {
  setenv("TILEWRIGHT_CACHE_DIR", folder.path().c_str(), 1);
  fs::create_directory(folder.path() / "kernels");
  EXPECT_EQ(fs::status(*cacheDirectory("kernels")).permissions(),
            fs::perms::owner_all);
  unsetenv("TILEWRIGHT_CACHE_DIR");
}

TEST(Process, PassesArgumentsEnvironmentAndStreams) {
  ProcessOptions options;
  options.environment = {{"GREETING", "hello"}};
  options.workingDirectory = "/";
  options.input = std::string(1 << 20, 'x');
  Result<ProcessResult> result = runProcess(
      {"sh", "-c", "cat; echo $GREETING \"$0\" $PWD >&2; exit 3", "a $b"},
      options);
  ASSERT_TRUE(result.ok());
  EXPECT_TRUE(result->output == options.input);
  EXPECT_EQ(result->errors, "hello a $b /\n");
  EXPECT_EQ(result->exitCode, 3);
}

TEST(Process, ReportsATimeoutAndAMissingProgram) {
  ProcessOptions options;
  options.timeoutSeconds = 0.05;
  EXPECT_TRUE(runProcess({"sleep", "1000"}, options)->timedOut);
  EXPECT_TRUE(failsWith(runProcess({"/no/such/program"}).status(),
                        "cannot run /no/such/program"));
}

} // namespace
} // namespace tilewright::test

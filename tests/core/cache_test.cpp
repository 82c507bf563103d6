#include "base/cache.h"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <random>
#include <thread>

#include "base/hash.h"

namespace anywarp {
namespace {

namespace fs = std::filesystem;

class CacheTest : public testing::Test {
 protected:
  static constexpr std::uint64_t kLimit = 1 << 20;

  static std::string key(int number) { return digest(std::to_string(number)); }
  static std::string payload(int number) { return std::string(50000 + number, static_cast<char>(number)); }

  [[nodiscard]] std::uint64_t bytes_on_disk() const {
    std::uint64_t total = 0;
    for (const auto& entry : fs::directory_iterator(cache.folder())) total += entry.file_size();
    return total;
  }

  TemporaryFolder folder;
  Cache cache{folder.path() / "with space", kLimit};
};

TEST_F(CacheTest, ReturnsWhatWasStored) {
  EXPECT_FALSE(cache.find(key(1)));
  cache.store(key(1), payload(1), "notes");
  const Cache::Entry entry = cache.find(key(1)).value_or(Cache::Entry());
  EXPECT_EQ(entry.payload, payload(1));
  EXPECT_EQ(entry.notes, "notes");
}

TEST_F(CacheTest, TakesAnyDamageForAbsence) {
  Dependencies files;
  files.add_stamp(folder.path() / "absent");
  const Path path = cache.store(key(1), "payload", "notes", files).value_or("");
  const std::string whole = read_file(path);
  for (std::size_t at = 0; at < whole.size(); ++at) {
    std::string changed = whole;
    changed[at] ^= 0x40;
    write_file(path, {changed});
    const auto entry = cache.find(key(1));
    // A size that points past the end is cut to fit, which can leave the entry whole.
    EXPECT_TRUE(!entry || (entry->payload == "payload" && entry->notes == "notes")) << at;
    write_file(path, {whole.substr(0, at)});
    EXPECT_FALSE(cache.find(key(1))) << at;
  }
}

TEST_F(CacheTest, NoticesAnEditThatKeepsSizeAndTime) {
  const Path header = folder.path() / "a.h";
  write_file(header, {"one"});
  Dependencies files;
  files.add_contents(header, "one");
  cache.store(key(1), "x", "", files);
  EXPECT_TRUE(cache.find(key(1)));
  const auto time = fs::last_write_time(header);
  write_file(header, {"two"});
  fs::last_write_time(header, time);
  EXPECT_FALSE(cache.find(key(1)));
}

TEST_F(CacheTest, StaysWithinItsLimitAndKeepsWhatIsUsed) {
  cache.store(key(0), payload(0));
  write_file(cache.folder() / "mine.txt", {"x"});
  for (int number = 1; number < 100; ++number) {
    cache.store(key(number), payload(number));
    ASSERT_TRUE(cache.find(key(0))) << number;
    ASSERT_LE(bytes_on_disk(), kLimit + 100);
  }
  EXPECT_FALSE(cache.find(key(1)));
  EXPECT_TRUE(cache.find(key(99)));
  EXPECT_TRUE(is_file(cache.folder() / "mine.txt"));
}

TEST_F(CacheTest, SurvivesWritersThatAreKilled) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a test should repeat
  for (int round = 0; round < 20; ++round) {
    std::array<pid_t, 2> writers{};
    for (pid_t& writer : writers) {
      writer = fork();
      if (writer != 0) continue;
      for (int number = round;; ++number) cache.store(key(number % 40), payload(number % 40));
    }
    std::this_thread::sleep_for(std::chrono::microseconds(2000 + (random() % 5000)));
    for (const pid_t writer : writers) {
      kill(writer, SIGKILL);
      waitpid(writer, nullptr, 0);
    }
    ASSERT_TRUE(cache.store(key(round), payload(round)));
    for (int number = 0; number < 40; ++number) {
      const auto entry = cache.find(key(number));
      EXPECT_EQ(entry.has_value(), is_file(cache.folder() / (key(number) + ".awc")));
      EXPECT_TRUE(!entry || entry->payload == payload(number));
    }
    EXPECT_LE(bytes_on_disk(), kLimit + 100);
  }
}

}  // namespace
}  // namespace anywarp

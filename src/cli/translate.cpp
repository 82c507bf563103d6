#include "hip/translate.h"

#include <map>

#include "base/fail.h"
#include "base/files.h"
#include "base/text.h"
#include "cli/verbs.h"

namespace anywarp::cli {
namespace {

constexpr const char* kUsage = R"(anywarp translate FILE [--to hip|cuda] [-o OUT]

Converts a source file between the CUDA and HIP spellings, by default to the one that it is not in. The result goes to
standard output, or to OUT, which must not exist. What has no twin, or assumes the size of a warp, is listed.
)";
constexpr std::uintmax_t kLargestFile = 16 << 20;

}  // namespace

int translate(const Words& words) {
  std::map<std::string, std::string> given;
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (*word == "--help" || *word == "-h") return std::fputs(kUsage, stdout), 0;
    const std::string name = word->starts_with('-') ? word->substr(0, word->find('=')) : "FILE";
    if (name != "FILE" && name != "--to" && name != "-o")
      fail(ErrorKind::invalid_argument, "translate: unknown option `{}`; it takes --to and -o", *word);
    if (name == *word && name != "FILE" && word + 1 == words.end())
      fail(ErrorKind::invalid_argument, "{} needs a value", name);
    const std::string value = name == "FILE" ? *word : name == *word ? *++word : word->substr(name.size() + 1);
    if (!given.emplace(name, value).second) fail(ErrorKind::invalid_argument, "translate: takes one {}", name);
  }
  const Path file = given["FILE"];
  const Path output = given["-o"];
  const std::string to = given["--to"];
  if (!is_file(file))
    fail(ErrorKind::invalid_argument, "translate: {}",
         file.empty() ? "no file was given" : file.string() + " is no file");
  if (!to.empty() && to != "hip" && to != "cuda")
    fail(ErrorKind::invalid_argument, "--to takes hip or cuda, not `{}`", to);
  if (std::filesystem::exists(std::filesystem::symlink_status(output)))
    fail(ErrorKind::invalid_argument, "-o {} exists already", output.string());
  if (std::filesystem::file_size(file) > kLargestFile)
    fail(ErrorKind::invalid_argument, "{} is larger than {}", file.string(), format_bytes(kLargestFile));
  const std::string source = read_file(file);
  if (source.find('\0') != std::string::npos)
    fail(ErrorKind::invalid_argument, "{} holds a zero byte; it must be UTF-8 text", file.string());

  const bool is_hip = file.extension() == ".hip" || hip::is_hip_source(source);
  const hip::Translation made = hip::translate(source, to.empty() ? !is_hip : to == "hip");
  if (output.empty()) {
    std::fwrite(made.source.data(), 1, made.source.size(), stdout);
  } else {
    write_file(output, {made.source});
  }
  for (const hip::Remark& remark : made.remarks)
    fmt::print(stderr, "{}:{}: note: {}\n", file.string(), remark.line, printable(remark.text));
  return 0;
}

}  // namespace anywarp::cli

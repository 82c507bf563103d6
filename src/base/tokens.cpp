#include "base/tokens.h"

#include <algorithm>
#include <cctype>
#include <string>

namespace anywarp {
namespace {

constexpr std::size_t npos = std::string_view::npos;

bool is_word(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) || letter == '_'; }

std::size_t past(std::string_view text, std::string_view end, std::size_t from) {
  const std::size_t at = text.find(end, from);
  return at == npos ? text.size() : at + end.size();
}

/// The length up to and including `end`, or to the end of the line, where a backslash escapes what follows it.
std::size_t escaped_length(std::string_view text, char end) {
  std::size_t length = 1;
  while (length < text.size() && text[length] != end && text[length] != '\n' && text[length] != '\r') {
    length += text.substr(length).starts_with("\\\r\n") ? 3 : text[length] == '\\' ? 2 : 1;
  }
  return std::min(length + 1, text.size());
}

}  // namespace

Token first_token(std::string_view text) {
  using enum Token::Kind;
  const char first = text.front();
  if (text.starts_with("//")) return {blank, text.substr(0, escaped_length(text, '\n'))};
  if (text.starts_with("/*")) return {blank, text.substr(0, past(text, "*/", 2))};
  if (std::isspace(static_cast<unsigned char>(first)) || first == '\\') return {blank, text.substr(0, 1)};
  if (first == '"' || first == '\'')
    return {first == '"' ? string : other, text.substr(0, escaped_length(text, first))};
  if (!is_word(first)) return {other, text.substr(0, 1)};
  const bool number = std::isdigit(static_cast<unsigned char>(first));
  std::size_t length = 1;
  while (length < text.size() && (is_word(text[length]) || (number && text[length] == '\''))) ++length;
  if (length <= 3 && text[length - 1] == 'R' && text.substr(length).starts_with('"')) {
    constexpr std::size_t longest_delimiter = 16;
    const std::string_view opening = text.substr(length + 1, longest_delimiter + 1);
    return {string, text.substr(0, past(text, ")" + std::string(opening.substr(0, opening.find('('))) + "\"", length))};
  }
  return {word, text.substr(0, length)};
}

}  // namespace anywarp

#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace anywarp {

/// The pieces of `text` between any of `separators`, without the empty ones.
std::vector<std::string> split(std::string_view text, std::string_view separators);
std::string join(const std::vector<std::string>& pieces, std::string_view separator);
std::string_view trim(std::string_view text);
std::string replace_all(std::string text, std::string_view from, std::string_view to);

/// "; did you mean `x`?" for the candidate nearest to a misspelt `word`, or nothing if none is near.
std::string suggestion(std::string_view word, const std::vector<std::string>& candidates);

/// Control characters become spaces, as they would move text about or command a terminal.
std::string printable(std::string_view text);
/// For an element's contents, not for an attribute.
std::string escape_html(std::string_view text);
inline bool continues_letter(char byte) { return (byte & 0xc0) == 0x80; }
/// Of UTF-8.
std::size_t count_letters(std::string_view text);

/// "48 KiB", "1.5 GiB".
std::string format_bytes(std::size_t bytes);

/// A linker symbol as C++ would declare it: "void ns::reduce<float, 256>(float*)".
std::string demangle(const std::string& symbol);

/// The name in the source of a linker symbol, without return type or parameters: "ns::reduce<float, 256>".
std::string source_name(const std::string& symbol);

}  // namespace anywarp

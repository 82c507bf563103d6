#include "cpu/runtime/device_printf.h"

#include <cstdio>
#include <cstring>
#include <string_view>

#include "cpu/runtime/heap.h"

namespace anywarp::cpu {
namespace {

class Arguments {
 public:
  explicit Arguments(const std::byte* packed) : packed_(packed) {}

  template <typename T>
  T next() {
    T value{};
    offset_ = platform::round_up(offset_, sizeof(T));
    if (packed_) std::memcpy(&value, packed_ + offset_, sizeof(T));
    offset_ += sizeof(T);
    ++count;
    return value;
  }

  int count = 0;

 private:
  const std::byte* packed_;
  std::size_t offset_ = 0;
};

template <typename T>
void append(std::string& text, const std::string& conversion, T value) {
  const int length = std::snprintf(nullptr, 0, conversion.c_str(), value);
  if (length <= 0) return;
  const std::size_t start = text.size();
  text.resize(start + static_cast<std::size_t>(length));
  std::snprintf(&text[start], static_cast<std::size_t>(length) + 1, conversion.c_str(), value);
}

bool is_one_of(char letter, std::string_view letters) { return letters.find(letter) != std::string_view::npos; }

}  // namespace

int format_device_printf(std::string& text, const char* format, const std::byte* packed) {
  Arguments arguments(packed);
  for (const char* at = format; *at;) {
    if (*at != '%') {
      text += *at++;
      continue;
    }
    const char* start = at++;
    std::string conversion = "%";
    for (; is_one_of(*at, "#0123456789.+- *"); ++at)
      conversion += *at == '*' ? std::to_string(arguments.next<int>()) : std::string(1, *at);
    std::string size;
    for (; is_one_of(*at, "hlzjtL"); ++at) size += *at;
    const char kind = *at ? *at++ : '\0';
    if (is_one_of(kind, "diouxX") && !size.empty() && size[0] != 'h') {
      append(text, conversion + "ll" + kind, arguments.next<long long>());
    } else if (is_one_of(kind, "diouxXc")) {
      append(text, conversion + (kind == 'c' ? "" : size) + kind, arguments.next<int>());
    } else if (is_one_of(kind, "fFeEgGaA")) {
      append(text, conversion + kind, arguments.next<double>());
    } else if (kind == 's') {
      const std::byte* string = host_view(arguments.next<std::uintptr_t>());
      append(text, conversion + kind, string ? reinterpret_cast<const char*>(string) : "(null)");
    } else if (kind == 'p') {
      append(text, conversion + kind, reinterpret_cast<void*>(arguments.next<std::uintptr_t>()));
    } else {
      text += kind == '%' ? std::string("%") : std::string(start, at);
    }
  }
  return arguments.count;
}

}  // namespace anywarp::cpu

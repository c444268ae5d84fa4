#include "graph/npy/header.hpp"

#include <algorithm>
#include <charconv>
#include <optional>

#include "graph/npy/error.hpp"
#include "graph/npy/other_formats.hpp"
#include "samebits/error.hpp"

namespace samebits::graph {
namespace {

// The header is the text of a Python dict, written by any version of Python or by another program.
class DictParser {
 public:
  DictParser(std::string_view text, const std::string& file) : rest_(text), file_(file) {}

  NpyHeader parse() {
    std::optional<StoredType> type;
    std::optional<bool> fortran_order;
    std::optional<Shape> shape;
    expect("{");
    items_until("}", [&] {
      const std::string_view key = string();
      expect(":");
      if (key == "descr" && !type) {
        type = stored_type();
      } else if (key == "fortran_order" && !fortran_order) {
        fortran_order = truth();
      } else if (key == "shape" && !shape) {
        shape = extents();
      } else {
        refuse_damage("the key " + quote(key) + " is unknown or repeated");
      }
    });
    skip_blanks();
    if (!rest_.empty()) refuse_expecting("its end");
    if (!type) refuse_damage("'descr' is missing");
    if (!fortran_order) refuse_damage("'fortran_order' is missing");
    if (!shape) refuse_damage("'shape' is missing");
    return {*type, *fortran_order, *shape};
  }

 private:
  [[noreturn]] void refuse_damage(const std::string& damage) const {
    throw FileError(file_ + " has a damaged .npy header: " + damage + "; save it again with numpy.save");
  }

  [[noreturn]] void refuse_expecting(const std::string& wanted) const {
    refuse_damage("expected " + wanted + " at " + (rest_.empty() ? "its end" : quote(rest_)));
  }

  void skip_blanks() {
    constexpr std::string_view kBlanks(" \t\r\n\0", 5);
    rest_.remove_prefix(std::min(rest_.find_first_not_of(kBlanks), rest_.size()));
  }

  bool take(std::string_view token) {
    skip_blanks();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token)) refuse_expecting(quote(token));
  }

  template <class ReadItem>
  void items_until(std::string_view closer, const ReadItem& read_item) {
    while (!take(closer)) {
      read_item();
      if (!take(",")) return expect(closer);
    }
  }

  std::string_view string() {
    take("u");
    const char mark = take("'") ? '\'' : take("\"") ? '"' : '\0';
    const std::size_t length = rest_.find(mark);
    if (mark == '\0' || length == std::string_view::npos) refuse_expecting("a string");
    const std::string_view text = rest_.substr(0, length);
    rest_.remove_prefix(length + 1);
    return text;
  }

  StoredType stored_type() {
    if (take("[") || take("(")) {
      throw FileError(file_ + " is a structured array, with named fields; save one of them: " +
                      "numpy.save('x.npy', array['name'].astype(numpy.float32))");
    }
    return parse_stored_type(string(), file_);
  }

  bool truth() {
    if (take("True")) return true;
    if (!take("False")) refuse_expecting("True or False");
    return false;
  }

  Shape extents() {
    Shape shape;
    expect("(");
    items_until(")", [&] {
      if (shape.size() == kMaxRank) {
        throw FileError(file_ + " has more than " + std::to_string(kMaxRank) + " axes, which is the limit");
      }
      std::int64_t extent = 0;
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
      if (error != std::errc() || extent < 0) refuse_expecting("an extent from 0 to 2^40");
      rest_.remove_prefix(end - rest_.data());
      if (!take("L")) take("l");
      shape.push_back(extent);
    });
    try {
      element_count(shape);
    } catch (const Error&) {
      throw FileError(file_ + " claims the shape " + to_string(shape) + "; the limit is 2^40 elements");
    }
    return shape;
  }

  std::string_view rest_;
  const std::string& file_;
};

std::string read_header_part(InputFile& file, std::size_t bytes) {
  std::string part = file.read(bytes);
  if (part.size() < bytes) {
    throw FileError(file.name() + " is truncated: it ends inside its .npy header; save or copy it again");
  }
  return part;
}

}  // namespace

NpyHeader read_header(InputFile& file) {
  const std::string magic = file.read(kMagic.size());
  if (magic.empty() || !kMagic.starts_with(magic)) {
    throw FileError(file.name() + " " + describe_other_format(magic + file.read(kTellingBytes)));
  }
  const std::string version = read_header_part(file, 2);
  const int major = static_cast<unsigned char>(version[0]), minor = static_cast<unsigned char>(version[1]);
  if (major < 1 || major > 3 || minor != 0) {
    throw FileError(file.name() + " has .npy version " + std::to_string(major) + "." + std::to_string(minor) +
                    "; save it again as version 1.0, 2.0 or 3.0");
  }
  std::size_t length = 0;
  for (int shift = 0; const unsigned char byte : read_header_part(file, major == 1 ? 2 : 4)) {
    length |= std::size_t{byte} << shift;
    shift += 8;
  }
  if (length > kMaxHeaderBytes) {
    throw FileError(file.name() + " claims a header of " + std::to_string(length) + " bytes; the limit is " +
                    std::to_string(kMaxHeaderBytes));
  }
  return DictParser(read_header_part(file, length), file.name()).parse();
}

}  // namespace samebits::graph

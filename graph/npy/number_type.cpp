#include "graph/npy/number_type.hpp"

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "graph/npy/error.hpp"

namespace samebits::graph {
namespace {

static_assert(std::endian::native == std::endian::little);

struct Half {
  std::uint16_t bits;

  explicit operator float() const {
    const std::uint32_t sign = bits >> 15, exponent = bits >> 10 & 31, fraction = bits & 1023;
    if (exponent == 0) return std::ldexp(static_cast<float>(fraction), -24) * (sign == 0 ? 1.0F : -1.0F);
    return std::bit_cast<float>(sign << 31 | (exponent == 31 ? 255 : exponent + 127 - 15) << 23 | fraction << 13);
  }
  explicit operator double() const { return static_cast<float>(*this); }
};

struct Truth {
  std::uint8_t byte;

  explicit operator float() const { return byte == 0 ? 0.0F : 1.0F; }
  explicit operator double() const { return byte == 0 ? 0.0 : 1.0; }
};

template <class Number, class Element>
void convert(const char* stored, std::span<Element> values) {
  for (Element& value : values) {
    Number number;
    std::memcpy(&number, stored, sizeof number);
    value = static_cast<Element>(number);
    stored += sizeof number;
  }
}

template <class Number>
constexpr NumberType number_type(std::string_view code, std::string_view name) {
  NumberType type{code, name, sizeof(Number), convert<Number, float>, convert<Number, double>, nullptr};
  if constexpr (std::is_integral_v<Number>) type.widen = convert<Number, std::int64_t>;
  return type;
}

constexpr NumberType kNumberTypes[] = {
    number_type<float>("f4", "float32"),         number_type<double>("f8", "float64"),
    number_type<long double>("f16", "float128"),  // LongDoubleCheck refuses it where that is another format.
    number_type<Half>("f2", "float16"),          number_type<Truth>("b1", "bool"),
    number_type<std::int8_t>("i1", "int8"),      number_type<std::int16_t>("i2", "int16"),
    number_type<std::int32_t>("i4", "int32"),    number_type<std::int64_t>("i8", "int64"),
    number_type<std::uint8_t>("u1", "uint8"),    number_type<std::uint16_t>("u2", "uint16"),
    number_type<std::uint32_t>("u4", "uint32"),  number_type<std::uint64_t>("u8", "uint64"),
};

std::string advice_for(std::string_view code, std::string_view descr) {
  const std::string type = " (" + quote(descr) + "); ";
  const std::string convert = "convert it with astype(numpy.float32) and save it again";
  if (code == "f12" || code == "g" || code == "longdouble" || code == "float96" || code == "f16" ||
      code == "float128") {
    return "holds long doubles, whose format differs between machines" + type + "on the machine that saved it, " +
           convert;
  }
  if (code == "l" || code == "L" || code == "p" || code == "P" || code == "int" || code == "intp") {
    return "holds integers whose size differs between machines" + type + "save it again with numpy.save";
  }
  switch (code.empty() ? '\0' : code.front()) {
    case 'O':
      return "is an object array, whose elements are pickled" + type + "load it in Python, " + convert;
    case 'c':
      return "holds complex numbers" + type + "save its .real and .imag as float32, each in a file of its own";
    case 'S':
    case 'U':
      return "holds strings" + type + convert;
    case 'M':
    case 'm':
      return "holds dates or durations" + type + convert;
    case 'V':
      return "holds raw bytes, which is how NumPy saves bfloat16" + type + convert;
    default:
      return "holds an unknown type" + type + convert;
  }
}

}  // namespace

StoredType parse_stored_type(std::string_view descr, const std::string& file) {
  std::string_view code = descr.substr(descr.find_first_of("<>=|") == 0 ? 1 : 0);
  if (code == "f") code = "f4";
  if (code == "d") code = "f8";
  for (const NumberType& type : kNumberTypes) {
    const bool exists_here = type.code != "f16" || type.bytes == 16;
    if (exists_here && (code == type.code || descr == type.name)) return {type, descr.starts_with('>')};
  }
  throw FileError(file + " " + advice_for(code, descr));
}

}  // namespace samebits::graph

#include "graph/steps/integers.hpp"

#include <algorithm>

#include "graph/steps/copies.hpp"

namespace samebits::graph {
namespace {

using Integer = std::int64_t;
using Unsigned = std::uint64_t;

Integer wrapping_product(Integer x, Integer y) { return Integer(Unsigned(x) * Unsigned(y)); }

Integer power(Integer base, Integer exponent) {
  if (exponent < 0 && base == 0)
    refuse(ErrorCode::invalid_argument, "0 is raised to ", exponent, "; that has no result");
  if (exponent < 0) return base == 1 || base == -1 ? (exponent % 2 == 0 ? 1 : base) : 0;
  Integer result = 1;
  for (; exponent > 0; exponent /= 2, base = wrapping_product(base, base)) {
    if (exponent % 2 == 1) result = wrapping_product(result, base);
  }
  return result;
}

template <class Width>
Integer quotient(Integer x, Integer y) {
  if (y == 0 || (y == -1 && x == std::numeric_limits<Width>::min())) {
    refuse(ErrorCode::invalid_argument, x, " is divided by ", y, "; that has no result of its type");
  }
  return x / y;
}

}  // namespace

IntegerFunction integer_function(std::string_view name) {
  if (name == "add") return [](Integer x, Integer y) { return Integer(Unsigned(x) + Unsigned(y)); };
  if (name == "sub") return [](Integer x, Integer y) { return Integer(Unsigned(x) - Unsigned(y)); };
  if (name == "mul") return wrapping_product;
  if (name == "maximum") return [](Integer x, Integer y) { return std::max(x, y); };
  return [](Integer x, Integer y) { return std::min(x, y); };
}

Value arithmetic(Builder& b, std::string_view name, const Value& x, const Value& y) {
  if (x.is_float()) return b.each(name, {x, y});
  const IntegerFunction divide = x.type == DataType::int32 ? quotient<std::int32_t> : quotient<Integer>;
  const IntegerFunction function = name == "div" ? divide : name == "pow" ? power : integer_function(name);
  return map_exactly<Integer, Integer>(b, x.type, x, y, function);
}

Value comparison(Builder& b, std::string_view name, const Value& x, const Value& y) {
  if (x.is_float()) return b.each(name, {x, y});
  const bool below = name[0] == 'l', above = name[0] == 'g', equal = name[1] != 't';
  return map_exactly<bool, Integer>(b, DataType::boolean, cast(b, x, DataType::int64), cast(b, y, DataType::int64),
                                    [=](Integer u, Integer v) { return u < v   ? below
                                                                       : u > v ? above
                                                                               : equal; });
}

Value cast(Builder& b, const Value& x, DataType type) {
  using enum DataType;
  if (x.type == type) return x;
  if (x.type == boolean) return select(b, x, b.number(type, 1), b.number(type, 0));
  if (type == float32) return b.each("to_float32", {x});
  if (x.is_float()) {
    if (type == boolean) return b.each("ne", {x, b.real(0)});
    const Value wide = b.each("to_int64", {x});
    if (type == int64) return wide;
    return map_exactly<Integer, Integer>(b, type, wide,
                                         [](Integer u) { return std::clamp<Integer>(u, INT32_MIN, INT32_MAX); });
  }
  if (type == boolean) return map_exactly<bool, Integer>(b, type, x, [](Integer u) { return u != 0; });
  if (type == int32) return map_exactly<Integer, Integer>(b, type, x, std::identity());
  Value wide = x;
  wide.type = int64;
  return wide;
}

Value fold_last_axis(Builder& b, const Value& x, IntegerFunction function, Integer start, bool is_running) {
  const Integer length = x.shape.back(), lines = cells_of(x.shape, 0, x.rank() - 1);
  const Integers shape(x.shape.begin(), x.shape.end() - (is_running ? 0 : 1));
  return b.loop(x.type, shape, {contiguous(b, x)}, [=](std::span<const Cells> inputs, const Cells& output) {
    const Integer* from = inputs[0].data<Integer>();
    Integer* to = output.data<Integer>();
    for (Integer line = 0; line < lines; ++line) {
      Integer total = start;
      for (Integer i = 0; i < length; ++i) {
        total = narrowed(output.value.type, function(total, *from++));
        if (is_running) *to++ = total;
      }
      if (!is_running) *to++ = total;
    }
  });
}

Value sort_last_axis(Builder& b, const Value& x, Integer count, bool descending) {
  const Integer length = x.shape.back(), lines = cells_of(x.shape, 0, x.rank() - 1);
  Integers shape = x.shape;
  shape.back() = count;
  return b.loop(DataType::int64, shape, {contiguous(b, x)}, [=](std::span<const Cells> inputs, const Cells& output) {
    for (Integer line = 0; line < lines; ++line) {
      const Integer* const keys = inputs[0].data<Integer>() + line * length;
      const Integers places = first_numbers(length);
      Integer* const to = output.data<Integer>() + line * count;
      std::partial_sort_copy(places.begin(), places.end(), to, to + count, [&](Integer i, Integer j) {
        return keys[i] == keys[j] ? i < j : descending == (keys[i] > keys[j]);
      });
    }
  });
}

}  // namespace samebits::graph

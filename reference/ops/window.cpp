#include "reference/ops/window.hpp"

#include <string>

#include "reference/ops/checks.hpp"

namespace samebits::reference {

std::int64_t window_count(std::int64_t extent, const WindowAxis& axis, bool ceil_mode, const char* name) {
  constexpr std::int64_t kLargestField = (std::int64_t{1} << 31) - 1;
  constexpr std::int64_t kLongestAxis = std::int64_t{1} << 34;
  const std::string along = std::string(" along the ") + name;
  check_range("kernel" + along, axis.kernel, 1, kLargestField);
  check_range("stride" + along, axis.stride, 1, kLargestField);
  check_range("dilation" + along, axis.dilation, 1, kLargestField);
  check_range("leading padding" + along, axis.pad_before, 0, kLargestField);
  check_range("trailing padding" + along, axis.pad_after, 0, kLargestField);
  check_range("the window's span" + along, axis.span(), 1, kLongestAxis);
  check_range(name, extent, 0, kLongestAxis);
  const std::int64_t padded = axis.pad_before + extent + axis.pad_after;
  check_range(std::string("the padded ") + name, padded, 0, kLongestAxis);

  // C++ rounds a quotient toward zero, so take the non-negative remainder away first.
  const std::int64_t room = padded - axis.span();
  const std::int64_t remainder = (room % axis.stride + axis.stride) % axis.stride;
  std::int64_t count = (room - remainder) / axis.stride + 1;
  if (ceil_mode && remainder != 0 && axis.coordinate(count, 0) < extent) ++count;
  if (count < 1) {
    reject("the window's span" + along, std::to_string(axis.span()),
           std::string("it must fit the padded ") + name + " of " + std::to_string(padded));
  }
  return count;
}

}  // namespace samebits::reference

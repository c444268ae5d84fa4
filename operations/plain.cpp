#include "operations/plain.hpp"

#include "samebits/error.hpp"

namespace samebits::operations {

void Plain::require_shape(const OutputInfo& output, const Shape& given, const Shape& computed) {
  if (given == computed) return;
  throw Error(ErrorCode::shape_mismatch, std::string(output.name) + " has shape " + to_string(given) +
                                             "; the reference's result has shape " + to_string(computed));
}

}  // namespace samebits::operations

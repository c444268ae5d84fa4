#pragma once

#include <optional>

#include "fast/runtime/call.hpp"

namespace samebits::fast {

// Writes what a view of `words`-float elements shows, in row-major order. The view is not empty.
void copy_row_major(const Call& call, const float* first, const Shape& shape, const Strides& strides,
                    std::int64_t words, float* output);

// The same for a part of a contiguous tensor that ends at `end`. Reading what lies between its floats is often quicker.
void copy_part(const Call& call, const ConstView& part, const float* end, float* output);

// An input for kernels that cannot follow strides: the caller's own memory if that is contiguous, or else a copy.
// Make it after every check of the call, since the copy of a broadcast view can be large.
template <class Element>
class Contiguous {
 public:
  Contiguous(const Call& call, const BasicView<const Element>& view) : Contiguous(call, &view) {}
  // `data()` is null if there is no view.
  Contiguous(const Call& call, const std::optional<BasicView<const Element>>& view)
      : Contiguous(call, view ? &*view : nullptr) {}

  const Element* data() const noexcept { return data_; }

 private:
  static_assert(sizeof(Element) % sizeof(float) == 0);
  static constexpr std::int64_t kWords = sizeof(Element) / sizeof(float);  // NOLINT(bugprone-sizeof-expression)

  Contiguous(const Call& call, const BasicView<const Element>* view)
      : copy_(view == nullptr || view->is_contiguous() ? 0 : view->size() * kWords),
        data_(view == nullptr ? nullptr : view->data()) {
    if (copy_.data() == nullptr) return;
    copy_row_major(call, reinterpret_cast<const float*>(data_), view->shape(), view->strides(), kWords, copy_.data());
    data_ = reinterpret_cast<const Element*>(copy_.data());
  }

  Scratch copy_;
  const Element* data_;
};

}  // namespace samebits::fast

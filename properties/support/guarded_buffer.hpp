#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "samebits/tensor.hpp"

namespace samebits::properties {

// Where a buffer lies between two unmapped pages.
enum class Placement {
  at_end,    // Its last byte is the last mapped one, so it is aligned only as its size allows.
  at_start,  // Its first byte is the first mapped one.
  odd,       // Three elements after the start of a page: aligned to no vector.
};

// Memory that shows stray access: a fault past the guard pages, and a changed pattern in the slack before them.
class GuardedBytes {
 public:
  GuardedBytes(std::size_t bytes, Placement placement, std::size_t element_bytes);
  ~GuardedBytes();
  GuardedBytes(const GuardedBytes&) = delete;
  GuardedBytes& operator=(const GuardedBytes&) = delete;

  void* data() const { return data_; }
  // From now on a write faults.
  void make_read_only();
  // Fills the buffer with a pattern that no test expects as a result.
  void poison();
  void require_slack_untouched() const;

 private:
  unsigned char* mapping_;
  std::size_t usable_bytes_;
  unsigned char* data_;
  std::size_t bytes_;
};

// An output, poisoned to begin with.
template <class Element = float>
class GuardedOutput : public GuardedBytes {
 public:
  GuardedOutput(const Shape& shape, Placement placement)
      : GuardedBytes(element_count(shape) * sizeof(Element), placement, sizeof(Element)), shape_(shape) {}
  BasicView<Element> view() const { return {static_cast<Element*>(data()), shape_}; }

 private:
  Shape shape_;
};

// An input that cannot be written.
template <class Element = float>
class GuardedInput : GuardedBytes {
 public:
  GuardedInput(const Shape& shape, const std::vector<Element>& values, Placement placement)
      : GuardedBytes(values.size() * sizeof(Element), placement, sizeof(Element)), shape_(shape) {
    if (!values.empty()) std::memcpy(data(), values.data(), values.size() * sizeof(Element));
    make_read_only();
  }
  BasicView<const Element> view() const { return {static_cast<const Element*>(data()), shape_}; }

 private:
  Shape shape_;
};

// Inside a PROPERTY. Counts unaligned and page-ending buffers as kinds that must occur.
Placement draw_placement();

}  // namespace samebits::properties

// Assumed: stelliferous, storage_buffer.bend.
#pragma once

#include "reference/model/base/base.hpp"

namespace samebits::reference::model::stelliferous::storage_buffer {

template <class Element>
struct Buffer {
  Array<Element> array;  // balanced
  U32 length;

  std::vector<Element> cells() const { return array.cells(length.bits); }
  bool operator==(const Buffer&) const = default;
};

// Checks nothing: a position past the capacity wraps.
template <class Element>
Buffer<Element> write(U32 position, const Element& value, const Buffer<Element>& buffer) {
  return {Array<Element>::set(buffer.array, position, value), buffer.length};
}

// `write` of value_at(i) at each position i below the length.
template <class Element, class ValueAt>
Buffer<Element> write_all(const Buffer<Element>& buffer, const ValueAt& value_at) {
  return {Array<Element>::overwrite(buffer.array, buffer.length.bits, value_at), buffer.length};
}

// The capacity is the least power of two that fits.
template <class Element>
Buffer<Element> filled(const Element& fill, U32 count) {
  return {Array<Element>::new_(least_depth(count.bits), fill), count};
}

}  // namespace samebits::reference::model::stelliferous::storage_buffer

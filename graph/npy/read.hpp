#pragma once

#include <memory>
#include <string>

#include "graph/npy/header.hpp"
#include "graph/npy/input_file.hpp"
#include "samebits/array.hpp"

namespace samebits::graph {

// Reads a .npy file in two steps, so that the caller can refuse a type or a size before any memory is spent on it.
class NpyReader {
 public:
  // Reads the header of a file, a pipe, or standard input for "-".
  explicit NpyReader(const std::string& path);

  const std::string& name() const { return file_.name(); }
  const NumberType& type() const { return header_.type.number; }
  const Shape& shape() const { return header_.shape; }

  // Absent for a type that a model cannot hold.
  std::optional<DataType> data_type() const;

  // Reads the elements, once. The view is row-major and lasts as long as this reader.
  template <class Element>
  BasicView<const Element> read();
  // The same for a type that is chosen at run time. Refuses an array that would not fit in memory.
  ArrayView read_as(DataType type);

  // The view may show the file itself, so call this after its last use. Throws FileError if the file has changed.
  void confirm_unchanged() const;
  // Comes between `read` and the first use of the elements.
  void take_checksum() { file_.take_checksum(); }

 private:
  template <class Element>
  BasicView<const Element> keep(BasicTensor<Element> tensor);

  InputFile file_;
  NpyHeader header_;
  std::shared_ptr<const void> copy_;  // The converted elements. Null if the file is mapped.
};

// Rounds any type to the nearest float32.
template <>
ConstView NpyReader::read<float>();

// Rounds any type to the nearest float64.
template <>
BasicView<const double> NpyReader::read<double>();

// Takes only unsigned integers.
template <>
BasicView<const std::uint64_t> NpyReader::read<std::uint64_t>();

// Takes any integer type, if every value fits.
template <>
ConstIndexView NpyReader::read<std::int64_t>();

// Takes only booleans. Any byte but zero is true.
template <>
BasicView<const bool> NpyReader::read<bool>();

}  // namespace samebits::graph

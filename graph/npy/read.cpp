#include "graph/npy/read.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "graph/npy/error.hpp"
#include "graph/npy/long_double.hpp"
#include "graph/support/memory.hpp"

namespace samebits::graph {
namespace {

// What cannot be mapped is converted a piece at a time, so that only the result is ever in memory.
constexpr std::int64_t kPieceElements = 1 << 16;

// The row-major offsets of a tensor's elements, in Fortran's order: the first axis runs fastest.
class FortranWalk {
 public:
  explicit FortranWalk(const Shape& shape) {
    std::int64_t stride = element_count(shape);
    for (const std::int64_t extent : shape) {
      if (extent > 1) axes_.push_back({extent, stride /= extent, 0});
    }
  }

  std::int64_t next() {
    const std::int64_t offset = offset_;
    for (Axis& axis : axes_) {
      offset_ += axis.stride;
      if (++axis.position < axis.extent) break;
      offset_ -= axis.extent * axis.stride;
      axis.position = 0;
    }
    return offset;
  }

 private:
  struct Axis {
    std::int64_t extent, stride, position;
  };
  std::vector<Axis> axes_;
  std::int64_t offset_ = 0;
};

std::int64_t stored_bytes(const NpyHeader& header) { return element_count(header.shape) * header.type.number.bytes; }

void require_length(const InputFile& file, const NpyHeader& header, std::int64_t bytes) {
  const std::string array = std::string(header.type.number.name) + " " + to_string(header.shape);
  if (bytes < stored_bytes(header)) {
    throw FileError(file.name() + " is truncated: " + array + " needs " + std::to_string(stored_bytes(header)) +
                    " bytes after the header, and there are " + std::to_string(bytes) + "; save or copy it again");
  }
  if (bytes > stored_bytes(header)) {
    throw FileError(file.name() + " goes on after its array, " + array +
                    ": it is damaged or holds several; save each array to a file of its own");
  }
}

[[noreturn]] void refuse_type(const NpyReader& reader, const std::string& needed, const std::string& numpy_type) {
  throw FileError(reader.name() + " holds " + std::string(reader.type().name) + ", and " + needed +
                  " are needed; convert it with astype(" + numpy_type + ") and save it again");
}

// The next `count` elements, little-endian, after `done` others.
std::string read_piece(InputFile& file, const NpyHeader& header, std::int64_t done, std::size_t count) {
  const auto bytes = static_cast<std::int64_t>(header.type.number.bytes);
  std::string piece = file.read(count * bytes);
  if (piece.size() < count * bytes) require_length(file, header, done * bytes + std::ssize(piece));
  for (auto element = piece.begin(); header.type.big_endian && element != piece.end(); element += bytes) {
    std::reverse(element, element + bytes);
  }
  return piece;
}

// `decode(stored, values)` converts one piece.
template <class Element, class Decode>
BasicTensor<Element> convert(InputFile& file, const NpyHeader& header, const Decode& decode) {
  auto tensor = BasicTensor<Element>::uninitialized(header.shape);
  FortranWalk walk(header.shape);
  auto unplaced = BasicTensor<Element>::uninitialized({header.fortran_order ? kPieceElements : 0});
  for (std::int64_t done = 0; done < tensor.size(); done += kPieceElements) {
    const std::size_t count = std::min(kPieceElements, tensor.size() - done);
    const std::span values(header.fortran_order ? unplaced.data() : tensor.data() + done, count);
    decode(read_piece(file, header, done, count), values);
    if (!header.fortran_order) continue;
    for (const Element value : values) tensor.data()[walk.next()] = value;
  }
  require_length(file, header, stored_bytes(header) + std::ssize(file.read(1)));
  file.confirm_unchanged();
  return tensor;
}

template <class Float>
BasicTensor<Float> rounded(InputFile& file, const NpyHeader& header, void (*round)(const char*, std::span<Float>)) {
  LongDoubleCheck long_doubles;
  BasicTensor<Float> tensor = convert<Float>(file, header, [&](const std::string& stored, std::span<Float> values) {
    if (header.type.number.code == "f16") long_doubles.add(stored);
    round(stored.data(), values);
  });
  long_doubles.require_format(kNativeLongDouble, file.name());
  return tensor;
}

}  // namespace

NpyReader::NpyReader(const std::string& path) : file_(path), header_(read_header(file_)) {
  if (const auto bytes = file_.bytes_left()) require_length(file_, header_, *bytes);
}

template <class Element>
BasicView<const Element> NpyReader::keep(BasicTensor<Element> tensor) {
  const auto kept = std::make_shared<const BasicTensor<Element>>(std::move(tensor));
  copy_ = kept;
  return kept->view();
}

template <>
ConstView NpyReader::read<float>() {
  if (type().is_float32() && !header_.type.big_endian && !header_.fortran_order) {
    if (const void* mapped = file_.map_rest(alignof(float))) return {static_cast<const float*>(mapped), shape()};
  }
  return keep(rounded(file_, header_, type().round));
}

template <>
BasicView<const double> NpyReader::read<double>() {
  return keep(rounded(file_, header_, type().to_double));
}

template <>
BasicView<const std::uint64_t> NpyReader::read<std::uint64_t>() {
  if (!type().is_unsigned()) refuse_type(*this, "unsigned integers", "numpy.uint64");
  return keep(convert<std::uint64_t>(file_, header_, [&](const std::string& stored, std::span<std::uint64_t> values) {
    type().widen(stored.data(), {reinterpret_cast<std::int64_t*>(values.data()), values.size()});
  }));
}

// These are never mapped: a position that changed after an operation had checked it could point anywhere.
template <>
ConstIndexView NpyReader::read<std::int64_t>() {
  if (!type().is_integer()) refuse_type(*this, "integers", "numpy.int64");
  return keep(convert<std::int64_t>(file_, header_, [&](const std::string& stored, std::span<std::int64_t> values) {
    type().widen(stored.data(), values);
    if (const std::int64_t least = std::ranges::min(values); least < 0 && type().code == "u8") {
      throw FileError(name() + " holds " + std::to_string(static_cast<std::uint64_t>(least)) +
                      "; the limit for an integer is 2^63 - 1");
    }
  }));
}

template <>
BasicView<const bool> NpyReader::read<bool>() {
  if (!type().is_bool()) refuse_type(*this, "booleans", "bool");
  return keep(convert<bool>(file_, header_, [](const std::string& stored, std::span<bool> values) {
    std::ranges::transform(stored, values.begin(), [](char byte) { return byte != 0; });
  }));
}

void NpyReader::confirm_unchanged() const {
  if (!copy_) file_.confirm_unchanged();
}

std::optional<DataType> NpyReader::data_type() const {
  for (const DataType each : {DataType::float32, DataType::int32, DataType::int64, DataType::boolean}) {
    if (to_string(each) == type().name) return each;
  }
  return std::nullopt;
}

ArrayView NpyReader::read_as(DataType wanted) {
  const std::int64_t element_bytes = wanted == DataType::boolean ? 1 : wanted == DataType::float32 ? 4 : 8;
  Budget(memory_bytes())
      .require(name() + ", of shape " + to_string(shape()) + ",", element_count(shape()) * element_bytes);
  if (wanted == DataType::float32) return read<float>();
  if (wanted == DataType::boolean) return read<bool>();
  const ConstIndexView wide = read<std::int64_t>();
  if (wanted == DataType::int64) return wide;
  auto narrow = BasicTensor<std::int32_t>::uninitialized(shape());
  std::ranges::transform(wide.values(), narrow.data(), [&](std::int64_t number) {
    if (std::in_range<std::int32_t>(number)) return static_cast<std::int32_t>(number);
    throw FileError(name() + " holds " + std::to_string(number) + ", which is no int32");
  });
  return keep(std::move(narrow));
}

}  // namespace samebits::graph

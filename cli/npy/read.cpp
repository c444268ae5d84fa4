#include "cli/npy/read.hpp"

#include <vector>

#include "cli/npy/header.hpp"
#include "cli/support/machine.hpp"
#include "cli/support/refusal.hpp"

namespace samebits::cli {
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
    throw Refusal(file.name() + " is truncated: " + array + " needs " + std::to_string(stored_bytes(header)) +
                  " bytes after the header, and there are " + std::to_string(bytes) + "; save or copy it again");
  }
  if (bytes > stored_bytes(header)) {
    throw Refusal(file.name() + " goes on after its array, " + array +
                  ": it is damaged or holds several; save each array to a file of its own");
  }
}

std::shared_ptr<const float> convert(InputFile& file, const NpyHeader& header) {
  const auto tensor = std::make_shared<Tensor>(Tensor::uninitialized(header.shape));
  const std::size_t element_bytes = header.type.number.bytes;
  FortranWalk walk(header.shape);
  std::vector<float> unplaced;
  for (std::int64_t done = 0; done < tensor->size(); done += kPieceElements) {
    const std::size_t count = std::min(kPieceElements, tensor->size() - done);
    std::string piece = file.read(count * element_bytes);
    if (piece.size() < count * element_bytes) require_length(file, header, done * element_bytes + piece.size());
    unplaced.resize(header.fortran_order ? count : 0);
    header.type.decode(std::move(piece), {header.fortran_order ? unplaced.data() : tensor->data() + done, count});
    for (const float value : unplaced) tensor->data()[walk.next()] = value;
  }
  require_length(file, header, stored_bytes(header) + file.read(1).size());
  return {tensor, tensor->data()};
}

}  // namespace

void InputArray::touch_pages() const {
  constexpr std::int64_t kPageElements = 4096 / sizeof(float);
  const volatile float* const first = values.get();
  for (std::int64_t index = 0, count = element_count(shape); index < count; index += kPageElements) {
    [[maybe_unused]] const float value = first[index];
  }
}

InputArray read_npy(const std::string& path, bool cast) {
  InputFile file(path);
  const NpyHeader header = read_header(file);
  if (!header.type.is_float32() && !cast) {
    throw Refusal(file.name() + " holds " + std::string(header.type.number.name) +
                  ", not float32; add --cast to round its values to float32");
  }
  if (const auto bytes = file.bytes_left()) require_length(file, header, *bytes);
  require_memory(file.name() + ", of shape " + to_string(header.shape) + ",",
                 element_count(header.shape) * sizeof(float));
  if (header.type.is_float32() && !header.type.big_endian && !header.fortran_order) {
    if (auto mapped = file.map_floats()) return {std::move(mapped), header.shape};
  }
  return {convert(file, header), header.shape};
}

}  // namespace samebits::cli

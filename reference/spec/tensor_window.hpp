// Mirrors stelliferous 0.0.2.0, tensor_window.bend: pooling over the last two axes with a square window, for any
// element type and operation. A dense tensor takes the pool_* route, and one held as row bands takes the band_* route.
//
// The order has two sweeps. The first makes a line of each row of a window: it starts from `pad` and takes in the row's
// samples from left to right, as op(line, sample). The second starts from `pad` again and takes in those lines from top
// to bottom. Where a window leaves the input its samples are `pad`, which is therefore meant to be op's identity.
#pragma once

#include <string>
#include <variant>

#include "reference/model/base/base.hpp"
#include "reference/model/stelliferous/storage_buffer.hpp"
#include "reference/model/stelliferous/tensor.hpp"
#include "reference/model/stelliferous/tensor_band.hpp"
#include "reference/model/stelliferous/tensor_operations.hpp"
#include "reference/model/stelliferous/tensor_shape.hpp"

namespace samebits::reference::spec::tensor_window {

// Its imports, tokens 03e7ad644572
using namespace model;
namespace Storage = stelliferous::storage_buffer;
namespace Shapes = stelliferous::tensor_shape;
namespace Access = stelliferous::tensor_access;
namespace Operations = stelliferous::tensor_operations;
namespace Tensors = stelliferous::tensor;
namespace Layout = stelliferous::tensor_layout;
namespace Bands = stelliferous::tensor_band;
namespace BandWindow = stelliferous::tensor_band_window;
namespace BandPool = stelliferous::tensor_band_pool;

// tensor_window.bend:17, tokens bfe5c0fb3304
template <class U32>
U32 out_extent(const U32& extent, const U32& kernel, const U32& stride, const U32& padding) {
  return (extent + U32(2) * padding - kernel) / U32::max(stride, U32(1)) + U32(1);
}

// tensor_window.bend:20, tokens f0c53c118e35
inline Access::Pool geometry(const List<U32>& shape, U32 kernel, U32 stride, U32 padding) {
  const Nat rank = List<U32>::length(shape);
  const U32 height = Layout::extent_at(shape, Nat::sub(rank, Nat(2)));
  const U32 width = Layout::extent_at(shape, Nat::sub(rank, Nat(1)));
  const U32 out_height = out_extent(height, kernel, stride, padding);
  const U32 out_width = out_extent(width, kernel, stride, padding);
  return {height, width, kernel, stride, padding, out_height, out_width};
}

// tensor_window.bend:26, tokens 74dfa248cc1b
inline Maybe<U32> leading(bool ranked, const List<U32>& shape) {
  if (!ranked) return kNone;
  return Shapes::product(List<U32>::take(shape, Nat::sub(List<U32>::length(shape), Nat(2))), U32(1));
}

// tensor_window.bend:32, tokens b08b014eed7c
inline Maybe<U32> planes(const List<U32>& shape) {
  return leading(Nat::is_le(Nat(2), List<U32>::length(shape)), shape);
}

// tensor_window.bend:35, tokens 5ad8d22de3d0
template <class Element>
Tensors::Tensor<Element> pooled(
    const std::string& name, const List<U32>& shape, const List<U32>& out_shape, const Element& fill, U32 workers,
    const Operations::Outcome<std::pair<Storage::Buffer<Element>, Storage::Buffer<Element>>>& result) {
  const auto& [input, output] = result.value;
  if (result.accepted) return Tensors::Dense<Element>{output, out_shape, fill, Tensors::Usable{}, workers};
  const Tensors::Problem problem{name, Tensors::InvalidArgument{shape}};
  return Tensors::Dense<Element>{output, out_shape, fill, Tensors::Failed{problem}, workers};
}

// tensor_window.bend:41, tokens b2e4889a561f
template <class Element, class Operation>
Tensors::Tensor<Element> pool_middle(const Operation& operation, const std::string& name, const Element& pad,
                                     Maybe<U32> middle, U32 count, U32 channels, const Access::Pool& pool,
                                     const Storage::Buffer<Element>& storage, const List<U32>& shape,
                                     const List<U32>& out_shape, const Element& fill, U32 workers) {
  if (!middle) return Tensors::failed(name, Tensors::InvalidArgument{shape}, shape, fill, workers);
  return pooled(name, shape, out_shape, fill, workers,
                Operations::pool(operation, pad, storage, pool, channels, Tensors::buffer(fill, *middle),
                                 Tensors::buffer(fill, count)));
}

// tensor_window.bend:51, tokens fd99ba4129c6
inline List<U32> middle_shape(const List<U32>& shape, const Access::Pool& pool) {
  return List<U32>::append(List<U32>::take(shape, Nat::sub(List<U32>::length(shape), Nat(2))),
                           {pool.height, pool.out_width});
}

// tensor_window.bend:55, tokens f90da188935f
template <class Element, class Operation>
Tensors::Tensor<Element> pool_counts(const Operation& operation, const std::string& name, const Element& pad,
                                     Maybe<U32> channels, Maybe<U32> count, const Access::Pool& pool,
                                     const Storage::Buffer<Element>& storage, const List<U32>& shape,
                                     const List<U32>& out_shape, const Element& fill, U32 workers) {
  if (!channels || !count) return Tensors::failed(name, Tensors::InvalidArgument{shape}, shape, fill, workers);
  return pool_middle(operation, name, pad, Tensors::count_of(middle_shape(shape, pool)), *count, *channels, pool,
                     storage, shape, out_shape, fill, workers);
}

// tensor_window.bend:62, tokens bc7e310d1b9d
template <class Element, class Operation>
Tensors::Tensor<Element> pool_planes(const Operation& operation, const std::string& name, const Element& pad,
                                     Maybe<U32> channels, const Access::Pool& pool,
                                     const Storage::Buffer<Element>& storage, const List<U32>& shape,
                                     const Element& fill, U32 workers) {
  const List<U32> out_shape = List<U32>::append(List<U32>::take(shape, Nat::sub(List<U32>::length(shape), Nat(2))),
                                                {pool.out_height, pool.out_width});
  return pool_counts(operation, name, pad, channels, Tensors::count_of(out_shape), pool, storage, shape, out_shape,
                     fill, workers);
}

// tensor_window.bend:68, tokens 5bc3b89735f4
template <class Element, class Operation>
Tensors::Tensor<Element> pool_status(const Operation& operation, const std::string& name, const Tensors::Status& status,
                                     const Element& pad, U32 kernel, U32 stride, U32 padding,
                                     const Storage::Buffer<Element>& storage, const List<U32>& shape,
                                     const Element& fill, U32 workers) {
  if (std::holds_alternative<Tensors::Usable>(status)) {
    return pool_planes(operation, name, pad, planes(shape), geometry(shape, kernel, stride, padding), storage, shape,
                       fill, workers);
  }
  return Tensors::Dense<Element>{storage, shape, fill, status, workers};
}

// tensor_window.bend:76, tokens baec6fd040fa
inline bool band_shape(const List<U32>& shape, const Bands::Geometry& geometry) {
  const std::vector<U32> extents = shape.to_vector();
  const auto& [n, ci, hi, wi] = geometry;
  if (extents.size() == 3) {
    return U32::is_eq(n, U32(1)) && U32::is_eq(extents[0], ci) && U32::is_eq(extents[1], hi) &&
           U32::is_eq(extents[2], wi);
  }
  if (extents.size() == 4) {
    return U32::is_eq(extents[0], n) && U32::is_eq(extents[1], ci) && U32::is_eq(extents[2], hi) &&
           U32::is_eq(extents[3], wi);
  }
  return false;
}

// tensor_window.bend:82, tokens 1b6ae874feb1
template <class Element, class Operation>
Tensors::Tensor<Element> band_execute(const Operation& operation, const Element& pad, const Access::Pool& pool,
                                      const Bands::Geometry& geometry, const Bands::Bands<Element>& bands,
                                      const List<U32>& out_shape, const Element& fill, U32 workers) {
  const auto& [height, width, kernel, stride, padding, oh, ow] = pool;
  const BandWindow::Geometry window{geometry, kernel, stride, padding, oh, ow};
  const auto leaves = BandPool::execute(operation, BandPool::Context<Element>{window, pad, fill, workers}, bands);
  const Bands::Geometry layout{geometry.batch, geometry.channels, oh, ow};
  return Tensors::Banded<Element>{leaves, layout, out_shape, fill, Tensors::Usable{}, workers};
}

// tensor_window.bend:91, tokens 7fe4407860c1
template <class Element, class Operation>
Tensors::Tensor<Element> band_count(const Operation& operation, const std::string& name, bool valid, Maybe<U32> planes,
                                    Maybe<U32> count, const Element& pad, const Access::Pool& pool,
                                    const Bands::Geometry& geometry, const Bands::Bands<Element>& bands,
                                    const List<U32>& shape, const List<U32>& out_shape, const Element& fill,
                                    U32 workers) {
  if (valid && planes && count) return band_execute(operation, pad, pool, geometry, bands, out_shape, fill, workers);
  const auto densely = [&](const auto& storage, const auto& shape, const auto& fill, const auto& status, U32 workers) {
    return pool_status(operation, name, status, pad, pool.kernel, pool.stride, pool.padding, storage, shape, fill,
                       workers);
  };
  return Tensors::with_dense<Element>(
      Tensors::Banded<Element>{bands, geometry, shape, fill, Tensors::Usable{}, workers}, densely);
}

// tensor_window.bend:99, tokens 0071afa5fa16
template <class Element, class Operation>
Tensors::Tensor<Element> band_geometry(const Operation& operation, const std::string& name, const Element& pad,
                                       const Access::Pool& pool, const Bands::Geometry& geometry,
                                       const Bands::Bands<Element>& bands, const List<U32>& shape, const Element& fill,
                                       U32 workers) {
  const auto& [height, width, kernel, stride, padding, out_height, out_width] = pool;
  const List<U32> out_shape =
      List<U32>::append(List<U32>::take(shape, Nat::sub(List<U32>::length(shape), Nat(2))), {out_height, out_width});
  const bool valid = band_shape(shape, geometry) && Operations::pool_geometry(pool) && U32::is_lt(U32(0), height) &&
                     U32::is_lt(U32(0), width) && Bool::not_(Shapes::has_zero(out_shape));
  return band_count(operation, name, valid, Tensors::count_of(middle_shape(shape, pool)), Tensors::count_of(out_shape),
                    pad, pool, geometry, bands, shape, out_shape, fill, workers);
}

// tensor_window.bend:107, tokens c393671cb419
template <class Element, class Operation>
Tensors::Tensor<Element> band_status(const Operation& operation, const std::string& name, const Tensors::Status& status,
                                     const Element& pad, U32 kernel, U32 stride, U32 padding,
                                     const Bands::Geometry& layout, const Bands::Bands<Element>& bands,
                                     const List<U32>& shape, const Element& fill, U32 workers) {
  if (std::holds_alternative<Tensors::Failed>(status)) {
    const auto densely = [&](const auto& storage, const auto& shape, const auto& fill, const auto& status,
                             U32 workers) {
      return pool_status(operation, name, status, pad, kernel, stride, padding, storage, shape, fill, workers);
    };
    return Tensors::with_dense<Element>(Tensors::Banded<Element>{bands, layout, shape, fill, status, workers}, densely);
  }
  return band_geometry(operation, name, pad, geometry(shape, kernel, stride, padding), layout, bands, shape, fill,
                       workers);
}

// tensor_window.bend:116, tokens 767383b214ea
template <class Element, class Operation>
Tensors::Tensor<Element> pool2d(const Operation& operation, const std::string& name, const Element& pad,
                                const Tensors::Tensor<Element>& tensor, U32 kernel, U32 stride, U32 padding) {
  if (const auto* dense = std::get_if<Tensors::Dense<Element>>(&tensor)) {
    const auto& [storage, shape, fill, status, workers] = *dense;
    return pool_status(operation, name, status, pad, kernel, stride, padding, storage, shape, fill, workers);
  }
  const auto& [bands, layout, shape, fill, status, workers] = std::get<Tensors::Banded<Element>>(tensor);
  return band_status(operation, name, status, pad, kernel, stride, padding, layout, bands, shape, fill, workers);
}

}  // namespace samebits::reference::spec::tensor_window

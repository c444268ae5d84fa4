// The ways to add a list that docs/orders.md defines. Every operation that adds uses one of these.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "reference/ops/scalar.hpp"

namespace samebits::reference {

// A sum in sequence: it starts from +0.0 and takes its terms one at a time.
template <class Scalar>
class Sequence {
 public:
  explicit Sequence(bool fused = false) : fused_(fused) {}

  void add(const Scalar& term) { total_ = total_ + term; }

  // Unless the sum is fused, the product is rounded before it is added.
  void add_product(const Scalar& a, const Scalar& b) {
    total_ = fused_ ? fused_multiply_add(a, b, total_) : total_ + a * b;
  }

  // A fused product that underflows can leave -0.0, which comes out as +0.0.
  Scalar total() const {
    Heartbeat::beat();
    return fused_ ? total_ + Scalar(0.0F) : total_;
  }

 private:
  bool fused_;
  Scalar total_ = Scalar(0.0F);
};

// Joins neighbours, carrying an odd last value up as it is, until one value is left. No values give +0.0.
template <class Scalar, class Join = std::plus<>>
Scalar in_pairs(std::vector<Scalar> values, const Join& join = {}) {
  while (values.size() > 1) {
    std::vector<Scalar> level;
    for (std::size_t i = 0; i + 1 < values.size(); i += 2) level.push_back(join(values[i], values[i + 1]));
    if (values.size() % 2 == 1) level.push_back(values.back());
    values = std::move(level);
  }
  return values.empty() ? Scalar(0.0F) : values.front();
}

// A grouped sum over a plane: each run in sequence, and the runs in pairs. A run is as many whole rows as fit in
// `group`, or a piece of one row if none fits. add_term(run, row, column) adds one cell's term to a Sequence.
template <class Scalar, class AddTerm>
Scalar grouped(std::int64_t height, std::int64_t width, std::int64_t group, const AddTerm& add_term,
               bool fused = false) {
  if (width == 0) return Scalar(0.0F);
  const std::int64_t run_height = std::max<std::int64_t>(group / width, 1);
  std::vector<Scalar> runs;
  for (std::int64_t top = 0; top < height; top += run_height) {
    for (std::int64_t left = 0; left < width; left += group) {
      Sequence<Scalar> run(fused);
      for (std::int64_t row = top; row < std::min(top + run_height, height); ++row) {
        for (std::int64_t column = left; column < std::min(left + group, width); ++column) add_term(run, row, column);
      }
      runs.push_back(run.total());
    }
  }
  return in_pairs(std::move(runs));
}

// The order of a parameter's gradient: a grouped sum over each image's plane, and then the images in pairs.
// add_term(run, image, row, column) adds one cell's term to a Sequence.
template <class Scalar, class AddTerm>
Scalar over_batch(std::int64_t images, std::int64_t height, std::int64_t width, std::int64_t group,
                  const AddTerm& add_term, bool fused = false) {
  if (height == 0 || width == 0) return Scalar(0.0F);  // however many images there are
  std::vector<Scalar> totals;
  for (std::int64_t image = 0; image < images; ++image) {
    totals.push_back(grouped<Scalar>(
        height, width, group,
        [&](Sequence<Scalar>& run, std::int64_t row, std::int64_t column) { add_term(run, image, row, column); },
        fused));
  }
  return in_pairs(std::move(totals));
}

// The same order for images of one cell: each term is added to +0.0, and those totals are added in pairs.
template <class Scalar, class AddTerm>
Scalar over_rows(std::int64_t rows, const AddTerm& add_term, bool fused = false) {
  return over_batch<Scalar>(
      rows, 1, 1, 1, [&](Sequence<Scalar>& run, std::int64_t row, std::int64_t, std::int64_t) { add_term(run, row); },
      fused);
}

}  // namespace samebits::reference

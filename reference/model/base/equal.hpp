// Bend checks proofs before a program runs. Here a proof is a value that records what it is about, and it exists only
// if a check on those values passed.
#pragma once

#include <stdexcept>
#include <utility>

namespace samebits::reference::model {

// Thrown where Bend's type checker would refuse the program.
class Disproved : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

inline void require(bool holds, const char* claim) {
  if (!holds) throw Disproved(claim);
}

// Bend's `{left == right : T}`.
template <class T>
class Equality {
 public:
  // Bend's `{==}`.
  Equality(T left, T right) : left_(std::move(left)), right_(std::move(right)) {
    require(left_ == right_, "the two sides of an equality differ");
  }

  const T& left() const { return left_; }
  const T& right() const { return right_; }

  // The type check: is this a proof of that equality?
  const Equality& proves(const T& left, const T& right) const {
    require(left_ == left && right_ == right, "an equality is about other values");
    return *this;
  }

 private:
  T left_;
  T right_;
};

struct Equal {
  template <class T>
  static Equality<T> sym(const T& a, const T& b, const Equality<T>& ab) {
    ab.proves(a, b);
    return {b, a};
  }

  template <class T>
  static Equality<T> trans(const T& a, const T& b, const T& c, const Equality<T>& ab, const Equality<T>& bc) {
    ab.proves(a, b);
    bc.proves(b, c);
    return {a, c};
  }

  template <class Function, class T>
  static auto cong(const Function& function, const T& a, const T& b, const Equality<T>& ab) {
    ab.proves(a, b);
    return Equality(function(a), function(b));
  }
};

}  // namespace samebits::reference::model

#pragma once

#include <optional>
#include <utility>
#include <variant>

namespace samebits::reference::model {

template <class T>
using Maybe = std::optional<T>;

inline constexpr std::nullopt_t kNone = std::nullopt;

struct Pair {
  template <class First, class Second>
  static Second snd(const std::pair<First, Second>& pair) {
    return pair.second;
  }
};

template <class Error>
struct Fail {
  explicit Fail(Error reason) : error(std::move(reason)) {}
  Error error;
};

template <class Value>
struct Done {
  explicit Done(Value result) : value(std::move(result)) {}
  Value value;
};

template <class Error, class Value>
class Result {
 public:
  Result(Fail<Error> fail) : case_(std::move(fail)) {}
  Result(Done<Value> done) : case_(std::move(done)) {}

  bool failed() const { return case_.index() == 0; }
  const Error& error() const { return std::get<0>(case_).error; }
  const Value& value() const { return std::get<1>(case_).value; }

 private:
  std::variant<Fail<Error>, Done<Value>> case_;
};

}  // namespace samebits::reference::model

#include "properties/symbolic/engine/explain.hpp"

#include <algorithm>
#include <sstream>
#include <unordered_set>

#include "reference/ops/functions.hpp"

namespace samebits::symbolic {
namespace {

bool is_leaf(const Node& node) { return node.op == Op::input || node.op == Op::constant; }

class Printer {
 public:
  Printer(const Terms& terms, const std::function<std::string(Id)>& name_of_input)
      : terms_(terms), name_of_input_(name_of_input) {}

  // Steps further down than `depth` are "...". A product of two inputs is always shown.
  std::string text(Term term, int depth = 3) const {
    const Node& node = terms_[term];
    if (term == Terms::kUnknown) return "memory that nothing wrote";
    if (node.op == Op::input) return name_of_input_(node_of(term));
    if (node.op == Op::constant) return number(node.a);
    if (node.op == Op::exact_product) return text(node.a, depth - 1) + ", " + text(node.b, depth - 1);
    if (depth <= 0 && !(node.op == Op::mul && is_leaf(terms_[node.a]) && is_leaf(terms_[node.b]))) return "...";
    const auto operand = [&](Term inner) {
      const std::string shown = text(inner, depth - 1);
      const bool binds = terms_[inner].op > Op::div || (terms_[inner].op == Op::mul && node.op <= Op::sub);
      return binds || shown == "..." ? shown : "(" + shown + ")";
    };
    if (node.op <= Op::div) {
      constexpr const char* kSigns[] = {" + ", " - ", " * ", " / "};
      // A sum reads best with its total so far on the left.
      const bool swaps = node.op == Op::add && terms_[node.b].op == Op::add && terms_[node.a].op != Op::add;
      return operand(swaps ? node.b : node.a) + kSigns[static_cast<int>(node.op)] + operand(swaps ? node.a : node.b);
    }
    const std::string a = text(node.a, depth - 1), b = text(node.b, depth - 1);
    switch (node.op) {
      case Op::fused_sum:
        return "fma(" + a + ", " + b + ")";
      case Op::greater:
        return "max(" + b + ", " + a + ")";
      case Op::lesser:
        return "min(" + b + ", " + a + ")";
      case Op::nan_or:
        return "(" + a + " is NaN ? NaN : " + b + ")";
      case Op::fold:
        return "f(" + a + ", " + b + ")";
      case Op::power:
        return "pow(" + a + ", " + b + ")";
      case Op::function:
        return reference::kFunctions[static_cast<int>(std::bit_cast<float>(terms_[node.b].a))].name + ("(" + a + ")");
      case Op::below:
        return a + " < " + b;
      case Op::keep:
        return text(node.a, depth) + " ? " + text(node.b, depth);
      case Op::drop:
        return text(node.b, depth);
      case Op::either:
        return "(" + a + " : " + b + ")";
      default:
        return (node.op == Op::root ? "sqrt(" : node.op == Op::exp ? "exp(" : "log(") + a + ")";
    }
  }

 private:
  static std::string number(Word bits) {
    std::ostringstream text;
    text.precision(9);
    text << std::bit_cast<float>(bits);
    return text.str();
  }

  const Terms& terms_;
  const std::function<std::string(Id)>& name_of_input_;
};

// The steps of an expression, each after its operands. The operand that was made last comes last.
std::vector<Term> steps_of(const Terms& terms, Term root) {
  std::vector<Term> steps, waiting{without_zero(root)};
  std::unordered_set<Term> done;
  while (!waiting.empty()) {
    const Term term = waiting.back();
    const Node& node = terms[term];
    const auto is_open = [&](Term operand) {
      return !is_leaf(terms[operand]) && !done.contains(without_zero(operand));
    };
    if (!is_leaf(node) && (is_open(node.a) || is_open(node.b))) {
      const bool a_first =
          is_open(node.a) && (!is_open(node.b) || terms[node.a].op == node.op || terms[node.b].op != node.op);
      waiting.push_back(without_zero(a_first ? node.a : node.b));
      continue;
    }
    waiting.pop_back();
    if (done.insert(term).second && node.op != Op::exact_product) steps.push_back(term);
  }
  return steps;
}

Term first_step_apart(const std::vector<Term>& own, const std::vector<Term>& others) {
  const std::unordered_set<Term> shared(others.begin(), others.end());
  const auto found = std::ranges::find_if(own, [&](Term step) { return !shared.contains(step); });
  return found == own.end() ? own.back() : *found;
}

}  // namespace

std::string explain(const Terms& terms, const Side& first, const Side& second,
                    const std::function<std::string(Id)>& name_of_input) {
  const Printer printer(terms, name_of_input);
  const Term a = first.cell.term, b = second.cell.term;
  if (without_zero(a) == without_zero(b) && a != Terms::kUnknown) {
    const std::string both = "both compute " + printer.text(a) + ", but ";
    if (is_either_zero(a) || is_either_zero(b)) {
      return both + (is_either_zero(a) ? first : second).name + " may leave -0.0 from a fused sum";
    }
    if (a != b)
      return both + "only " + (has_zero_added(a) ? first : second).name + " adds +0.0, which turns -0.0 into +0.0";
    if (first.cell.nan == second.cell.nan) return both + "neither makes a NaN canonical";
    return both + "only " + (first.cell.nan == NanBits::canonical ? first : second).name + " makes a NaN canonical";
  }
  const std::vector<Term> first_steps = steps_of(terms, a), second_steps = steps_of(terms, b);
  return "the expressions part where\n  " + first.name + " has " +
         printer.text(first_step_apart(first_steps, second_steps)) + "\n  " + second.name + " has " +
         printer.text(first_step_apart(second_steps, first_steps));
}

}  // namespace samebits::symbolic

// Element types besides float32, and the long doubles of the machines that this one is not.
#include <vector>

#include "cli/files/files.hpp"
#include "graph/npy/error.hpp"
#include "graph/npy/long_double.hpp"
#include "properties/files/scratch.hpp"

namespace samebits::cli {
namespace {

using namespace graph;

using Integers = std::vector<std::int64_t>;

class Elements : public InScratchDirectory {
 protected:
  template <class Element>
  static void save_array(std::initializer_list<Element> values) {
    const auto tensor = BasicTensor<Element>::of({std::ssize(values)}, values);
    const ArrayBytes array = array_bytes(tensor.view());
    save("x", array.header + std::string(array.elements));
  }

  template <class Element>
  static Integers read() {
    Files files;
    const auto values = files.read<Element>("x", true).values();
    return {values.begin(), values.end()};
  }

  template <class Element>
  static std::string refusal() try {
    read<Element>();
    return "";
  } catch (const FileError& error) {
    return error.what();
  }

  template <class Integer>
  static void expect_extremes() {
    using Limits = std::numeric_limits<Integer>;
    save_array({Limits::min(), Integer{7}, Limits::max()});
    EXPECT_EQ(read<std::int64_t>(), (Integers{Limits::min(), 7, Limits::max()}));
  }
};

TEST_F(Elements, EveryIntegerTypeIsReadExactly) {
  expect_extremes<std::int8_t>();
  expect_extremes<std::int16_t>();
  expect_extremes<std::int32_t>();
  expect_extremes<std::int64_t>();
  expect_extremes<std::uint8_t>();
  expect_extremes<std::uint16_t>();
  expect_extremes<std::uint32_t>();
}

TEST_F(Elements, AnUnsignedIntegerMustFit) {
  save_array<std::uint64_t>({0, INT64_MAX});
  EXPECT_EQ(read<std::int64_t>(), (Integers{0, INT64_MAX}));
  save_array<std::uint64_t>({0, 1ULL << 63});
  EXPECT_EQ(refusal<std::int64_t>(), "'x' holds 9223372036854775808; the limit for an integer is 2^63 - 1");
}

TEST_F(Elements, IntegersMayBeBigEndianAndInFortranOrder) {
  std::string header = header_bytes(">i2", {2, 2});
  header.replace(header.find("False"), 5, "True ");
  save("x", header + std::string("\0\1\0\2\1\0\xff\xfe", 8));
  EXPECT_EQ(read<std::int64_t>(), (Integers{1, 256, 2, -2}));
}

TEST_F(Elements, NoCastMakesIntegersOrBooleansOfAnotherKind) {
  save_array({1.0F});
  EXPECT_TRUE(refusal<std::int64_t>().starts_with("'x' holds float32, and integers are needed"));
  save_array({true});
  EXPECT_TRUE(refusal<std::int64_t>().starts_with("'x' holds bool, and integers are needed"));
  save_array<std::uint8_t>({1});
  EXPECT_TRUE(refusal<bool>().starts_with("'x' holds uint8, and booleans are needed"));
}

TEST_F(Elements, AnyByteButZeroIsTrue) {
  save("x", header_bytes("|b1", {3}) + std::string("\0\1\xfe", 3));
  EXPECT_EQ(read<bool>(), (Integers{0, 1, 1}));
}

TEST_F(Elements, AFileThatChangesWhileItIsConvertedIsRefused) {
  save_array({1, 2});
  std::filesystem::last_write_time("x", std::filesystem::last_write_time("x") - std::chrono::hours(1));
  NpyReader reader("x");
  save_array({3, 4});
  EXPECT_THROW(reader.read<std::int64_t>(), FileError);
}

TEST(LongDoubles, EachMachineTakesItsOwnOneAndNoOther) {
  const std::map<LongDouble, std::string> ones{{LongDouble::x87, std::string(7, '\0') + "\x80\xff\x3f" + "spare!"},
                                               {LongDouble::binary128, std::string(14, '\0') + "\xff\x3f"}};
  for (const auto& [format, one] : ones) {
    LongDoubleCheck check;
    check.add(one);
    for (const LongDouble machine : {LongDouble::x87, LongDouble::binary128, LongDouble::other}) {
      if (machine == format) {
        EXPECT_NO_THROW(check.require_format(machine, "x"));
      } else {
        EXPECT_THROW(check.require_format(machine, "x"), FileError);
      }
    }
  }
}

}  // namespace
}  // namespace samebits::cli

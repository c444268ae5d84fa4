#pragma once

#include <iosfwd>
#include <list>
#include <string>
#include <vector>

#include "graph/files/output_file.hpp"
#include "graph/npy/read.hpp"
#include "graph/npy/write.hpp"

namespace samebits::cli {

using graph::array_bytes;
using graph::ArrayBytes;
using graph::NpyReader;

// All files of one run. A subcommand reads its inputs, adds its outputs, computes, and ends with
// `commit`. Nothing is changed before that call, and no file is changed if it throws anything but NotRestored.
class Files {
 public:
  // The array in a file, a pipe, or standard input for "-". The view lasts as long as this object. `Element` is float,
  // which needs `cast` unless the file holds float32, std::int64_t, which takes any integers that fit, or bool.
  template <class Element>
  BasicView<const Element> read(const std::string& path, bool cast = false) {
    return elements_of<Element>(open_input(path), cast);
  }

  // The two steps of `read`, for a caller that chooses the element type by the file's. Any type of NpyReader will do.
  NpyReader& open_input(const std::string& path);
  template <class Element>
  static BasicView<const Element> elements_of(NpyReader& input, bool cast);

  // Refuses a path that cannot be written, or that another output has. `flag`, such as "-o", is for messages.
  void add_output(const std::string& flag, const std::string& path);

  // Notes what the inputs so far hold, and must precede their use. It brings them into memory, so whatever can be
  // refused cheaply comes before it.
  void watch_inputs();

  // Confirms that the inputs are unchanged, writes one array to each output in the order of `add_output`, and prints
  // the report to `out`, which stands for standard output. If an array goes there, the report goes to standard error.
  void commit(const std::vector<ArrayBytes>& arrays, std::string_view report, std::ostream& out);

 private:
  struct Output {
    Output(std::string its_flag, const std::string& path) : flag(std::move(its_flag)), file(path) {}

    std::string flag;
    graph::OutputFile file;
  };

  void install_and_report(std::string_view report, std::ostream& out);
  void undo(const std::exception& cause);

  std::list<NpyReader> inputs_;
  std::list<Output> outputs_;
  bool standard_input_taken_ = false;
};

}  // namespace samebits::cli

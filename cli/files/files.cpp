#include "cli/files/files.hpp"

#include <poll.h>

#include <algorithm>
#include <csignal>
#include <iostream>

#include "cli/files/process.hpp"
#include "cli/support/machine.hpp"
#include "cli/support/refusal.hpp"

namespace samebits::cli {

NpyReader& Files::open_input(const std::string& path) {
  if (path == "-" && std::exchange(standard_input_taken_, true)) {
    throw Refusal("- is given for more than one input; only one can come from standard input");
  }
  refuse_closed_descriptor("read", path);
  return inputs_.emplace_back(path);
}

template <class Element>
BasicView<const Element> Files::elements_of(NpyReader& input, bool cast) {
  if (std::is_same_v<Element, float> && !input.type().is_float32() && !cast) {
    throw Refusal(input.name() + " holds " + std::string(input.type().name) +
                  ", not float32; add --cast to round its values to float32");
  }
  require_memory(input.name() + ", of shape " + to_string(input.shape()) + ",",
                 element_count(input.shape()) * std::int64_t{sizeof(Element)});
  return input.read<Element>();
}

template ConstView Files::elements_of<float>(NpyReader&, bool);
template BasicView<const double> Files::elements_of<double>(NpyReader&, bool);
template BasicView<const std::uint64_t> Files::elements_of<std::uint64_t>(NpyReader&, bool);
template ConstIndexView Files::elements_of<std::int64_t>(NpyReader&, bool);
template BasicView<const bool> Files::elements_of<bool>(NpyReader&, bool);

void Files::add_output(const std::string& flag, const std::string& path) {
  refuse_closed_descriptor("write", path);
  const Output& added = outputs_.emplace_back(flag, path);
  for (const Output& other : outputs_) {
    if (&other != &added && other.file.has_the_target_of(added.file)) {
      throw Refusal(other.flag + " and " + flag + " both name " + other.file.name() + "; each needs a file of its own");
    }
  }
  // A broken pipe must be an error that we can clean up after. With no file at stake it ends the run quietly.
  if (!added.file.is_stream()) std::signal(SIGPIPE, SIG_IGN);
}

void Files::watch_inputs() {
  for (NpyReader& input : inputs_) input.take_checksum();
}

void Files::commit(const std::vector<ArrayBytes>& arrays, std::string_view report, std::ostream& out) {
  if (arrays.size() != outputs_.size()) throw std::logic_error("each output needs one array");
  for (const NpyReader& input : inputs_) input.confirm_unchanged();
  // Streams come last, so that they get nothing if a disk is full.
  for (const bool streams : {false, true}) {
    auto array = arrays.begin();
    for (Output& output : outputs_) {
      if (output.file.is_stream() == streams) output.file.write(*array);
      ++array;
    }
  }
  if (std::ranges::any_of(outputs_, [](const Output& output) { return output.file.is_standard_output(); })) {
    install_and_report("", out);
    std::cerr << report;
  } else {
    // Any long wait for the report's reader happens here, where a signal finds the old files still in place.
    pollfd standard_output{STDOUT_FILENO, POLLOUT, 0};
    poll(&standard_output, 1, -1);
    install_and_report(report, out);
  }
}

// The report follows the files, so whoever reads it can open them, and a run that fails here has printed none.
void Files::install_and_report(std::string_view report, std::ostream& out) {
  const HeldSignals held;
  try {
    for (Output& output : outputs_) {
      if (auto& replacement = output.file.replacement()) replacement->install();
    }
    if (!(out << report).flush()) refuse_with_errno("write", "standard output");
  } catch (const std::exception& cause) {
    undo(cause);
    throw;
  }
  outputs_.clear();
}

void Files::undo(const std::exception& cause) {
  std::string failures;
  for (Output& output : outputs_) {
    try {
      if (auto& replacement = output.file.replacement()) replacement->undo();
    } catch (const FileError& failure) {
      failures += std::string("; ") + failure.what();
    }
  }
  outputs_.clear();
  if (!failures.empty()) throw NotRestored(cause.what() + failures);
}

}  // namespace samebits::cli

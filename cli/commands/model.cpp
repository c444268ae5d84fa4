// `samebits run`: an ONNX model on files.
#include <algorithm>
#include <set>

#include "cli/commands/commands.hpp"
#include "cli/reports/model_report.hpp"
#include "cli/support/progress_line.hpp"
#include "cli/support/refusal.hpp"
#include "graph/arrays.hpp"
#include "graph/files/onnx.hpp"
#include "graph/load/wiring.hpp"
#include "graph/runner.hpp"

namespace samebits::cli {
namespace {

namespace fs = std::filesystem;
using graph::named;
using graph::Runner;
using Entry = ModelTrace::Entry;

// A name may hold `=`, so the longest that the model has wins.
std::pair<std::string, std::string> split_feed(const std::string& word, const std::map<std::string, DataType>& types) {
  std::size_t mark = word.rfind('=');
  while (mark != word.find('=') && !types.contains(word.substr(0, mark))) mark = word.rfind('=', mark - 1);
  return {word.substr(0, mark), word.substr(mark + 1)};
}

Feeds read_feeds(Files& files, const Runner& runner, const Arguments& arguments) {
  std::map<std::string, DataType> types;
  for (const auto& input : runner.graph().inputs) types.emplace(input.info.name, input.info.type);
  Feeds feeds;
  for (const std::string& word : arguments.model.feeds) {
    const auto [name, path] = split_feed(word, types);
    if (feeds.contains(name)) throw Refusal("the input " + named(name) + " is given twice; it takes one file");
    NpyReader& file = files.open_input(path);
    // The runner refuses a name that it does not know, and says which there are.
    const DataType type = types.contains(name) ? types[name] : file.data_type().value_or(DataType::float32);
    if (types.contains(name) && file.data_type() != type && !arguments.cast) {
      throw Refusal(file.name() + " holds " + std::string(file.type().name) + "; the input " + named(name) + " needs " +
                    std::string(to_string(type)) + ", so convert it or add --cast");
    }
    feeds.emplace(name, file.read_as(type));
  }
  return feeds;
}

// Any byte that could mean something in a path is written as %XX, so no name leaves the directory or meets another.
std::string file_name_of(const std::string& name) {
  constexpr std::size_t kLongest = 160;
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  std::string text;
  for (const unsigned char byte : name) {
    const bool is_plain =
        (byte < 128 && std::isalnum(byte) != 0) || byte == '_' || (!text.empty() && (byte == '.' || byte == '-'));
    text += is_plain ? std::string(1, char(byte)) : std::string{'%', kDigits[byte / 16], kDigits[byte % 16]};
  }
  if (text.size() > kLongest) text = text.substr(0, kLongest) + '~' + Sha256().add(name).finish();
  return text + ".npy";
}

// The directories that `-o` makes. They go again unless something was put in them.
class NewDirectories {
 public:
  NewDirectories() = default;
  NewDirectories(const NewDirectories&) = delete;
  ~NewDirectories() {
    std::error_code ignored;
    for (const fs::path& made : made_) fs::remove(made, ignored);
  }

  void make(const fs::path& directory) {
    std::error_code failure;
    for (fs::path path = directory;
         !path.empty() && fs::symlink_status(path, failure).type() == fs::file_type::not_found;
         path = path.parent_path()) {
      made_.push_back(path);
    }
    fs::create_directories(directory, failure);
    if (failure)
      throw Refusal("-o is " + named(directory.string()) + ", which cannot be a directory: " + failure.message());
  }

 private:
  std::vector<fs::path> made_;
};

Difference compare(const Array& left, const Array& right) {
  return left.view().visit([&]<class Element>(const BasicView<const Element>& view) {
    if constexpr (std::is_same_v<Element, std::int32_t>) {
      const auto widened = [](const BasicView<const Element>& narrow) {
        IndexTensor wide(narrow.shape());
        std::ranges::copy(narrow.values(), wide.data());
        return wide;
      };
      return cli::compare<std::int64_t>(widened(view), widened(right.as<Element>()), std::nullopt);
    } else {
      return cli::compare<Element>(view, right.as<Element>(), std::nullopt);
    }
  });
}

// The shape is part of it, since the same bytes under another shape are another tensor.
void add_tensor(Sha256& digest, const ArrayView& array) {
  digest.add(to_string(array.type())).add(to_string(array.shape())).add(graph::bytes_of(array));
}

std::string digest_of(std::span<const ArrayView> arrays) {
  Sha256 digest;
  for (const ArrayView& array : arrays) add_tensor(digest, array);
  return digest.finish();
}

// Runs the nodes one at a time. It adds their digests to `trace`, and compares them with the reference for `check`.
void audit_nodes(const Runner& runner, const Feeds& feeds, const std::vector<Array>& planned, const Options& options,
                 ModelTrace& trace, std::optional<ModelReport::Verdict>& check) {
  Sha256 weights;
  runner.for_each_weight([&](const Array& weight) { add_tensor(weights, weight); });
  trace.entries.push_back({"weights", "", "", weights.finish()});
  for (const auto& [name, feed] : feeds) trace.entries.push_back({"input", name, "", digest_of({&feed, 1})});

  const auto judge = [&](const Array& found, const Array& expected) {
    if (!check || check->first) return;
    if (const Difference difference = compare(found, expected); !difference.same())
      check = {trace.entries.back(), difference};
  };
  const auto see = [&](const graph::CheckedNode& node, const std::vector<Array>& outputs,
                       const std::vector<Array>& expected) {
    const std::vector<ArrayView> views(outputs.begin(), outputs.end());
    trace.entries.push_back({"node", node.name, std::string(node.row->name), digest_of(views)});
    for (std::size_t place = 0; place < expected.size(); ++place) judge(outputs[place], expected[place]);
  };
  const ProgressLine progress;
  const std::vector<Array> plain =
      runner.run_plainly(feeds, operations::Engine::fast, options, {see, check.has_value()});
  for (std::size_t place = 0; place < planned.size(); ++place) {
    trace.entries.push_back({"output", runner.outputs()[place].name, "", digest(planned[place])});
    judge(planned[place], plain[place]);
  }
}

ModelReport::Verdict first_difference(const ModelTrace& found, const ModelTrace& expected) {
  const auto [ours, theirs] =
      std::ranges::mismatch(found.entries, expected.entries, {}, &Entry::sha256, &Entry::sha256);
  if (ours != found.entries.end()) return {*ours};
  return {theirs == expected.entries.end() ? std::nullopt : std::optional(*theirs)};
}

std::vector<Array> timed_runs(const Runner& runner, const Feeds& feeds, const Arguments& arguments,
                              ModelReport& report) {
  std::vector<Array> outputs;
  report.runs = arguments.repeat;
  report.seconds = median_seconds(arguments.repeat, [&] { outputs = runner.run(feeds, arguments.options); });
  if (!arguments.model.profile) return outputs;
  // The runs above have made the plan and warmed the caches. Of as many more, each step keeps its least time.
  std::vector<graph::StepTime> times;
  for (std::int64_t run = 0; run < arguments.repeat; ++run) {
    std::vector<graph::StepTime> latest;
    runner.run(feeds, arguments.options, &latest);
    for (std::size_t i = 0; i < times.size(); ++i) latest[i].seconds = std::min(latest[i].seconds, times[i].seconds);
    times = std::move(latest);
  }
  report.profile.emplace();
  for (std::size_t place = 0; place < times.size(); ++place) {
    const auto& [nodes, seconds] = times[place];
    if (place == 0 || nodes != times[place - 1].nodes) {
      ModelReport::Step& step = report.profile->emplace_back(ModelReport::Step{{}, {}, 0});
      for (const graph::CheckedNode* node : nodes) {
        step.nodes.push_back(node->name);
        step.op_types.emplace_back(node->row->name);
      }
    }
    report.profile->back().seconds += seconds;
  }
  return outputs;
}

}  // namespace

std::string ModelTrace::Entry::title() const {
  if (kind == "node") return graph::describe_node(name, op_type);
  if (kind == "order") return "the order of the products (--fused)";
  return "the " + printable(kind) + (name.empty() ? "" : " " + named(name));
}

int run_model(const Arguments& arguments, std::ostream& out) {
  const ModelRequest& request = arguments.model;
  const bool audits = arguments.check || request.trace || request.expect;
  ModelTrace trace{{{"order", "", "", Sha256().add(request.fused ? "fused" : "rounded").finish()}}};
  const Stopwatch loading;
  const auto read_graph = [&] {
    const std::string bytes = graph::read_whole_file(request.path);
    if (audits) trace.entries.push_back({"model", "", "", Sha256().add(bytes).finish()});
    return graph::parse_onnx(bytes, request.path);
  };
  const Runner runner(read_graph(), {Fused{request.fused}}, arguments.options);
  ModelReport report{.nodes = runner.graph().nodes.size(), .fused = request.fused, .load_seconds = loading.seconds()};

  NewDirectories directories;
  Files files;
  const Feeds feeds = read_feeds(files, runner, arguments);
  std::optional<ModelTrace> expected;
  if (request.expect) expected = parse_trace(graph::read_whole_file(*request.expect), *request.expect);
  if (request.directory) directories.make(*request.directory);
  std::vector<std::size_t> places;  // A model may list an output twice.
  std::set<std::string_view> seen;
  for (std::size_t place = 0; place < runner.outputs().size(); ++place) {
    const TensorInfo& info = runner.outputs()[place];
    if (!seen.insert(info.name).second) continue;
    places.push_back(place);
    ModelReport::Output& output = report.outputs.emplace_back(ModelReport::Output{info.name, info.type, {}, ""});
    if (!request.directory) continue;
    output.file = fs::path(*request.directory) / file_name_of(info.name);
    files.add_output("-o", output.file);
  }
  if (request.trace) files.add_output("--trace", *request.trace);
  files.watch_inputs();

  const std::vector<Array> outputs = timed_runs(runner, feeds, arguments, report);
  if (arguments.check) report.check = ModelReport::Verdict{};
  if (audits) audit_nodes(runner, feeds, outputs, arguments.options, trace, report.check);
  if (expected) report.expect = first_difference(trace, *expected);

  std::vector<ArrayBytes> contents;
  for (std::size_t i = 0; i < places.size(); ++i) {
    const Array& output = outputs[places[i]];
    report.outputs[i].shape = output.shape();
    report.outputs[i].sha256 = digest(output);
    if (request.directory) contents.push_back(array_bytes(output.view()));
  }
  if (request.trace) contents.push_back({to_json(trace), ""});
  files.commit(contents, arguments.json ? to_json(report) : to_text(report), out);
  return (report.check && report.check->first) || (report.expect && report.expect->first) ? kDiffers : kDone;
}

}  // namespace samebits::cli

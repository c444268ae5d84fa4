// The grammar of the command line. This is the only file that includes CLI11, which is slow to compile.
#include "cli/arguments/arguments.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "cli/arguments/values.hpp"
#include "cli/support/refusal.hpp"

namespace samebits::cli {
namespace {

constexpr std::int64_t kMaxDimension = 0xffffffff;

constexpr const char* kClosingHelp = R"(Example:
  samebits max-pool x.npy --kernel 3 --stride 2 --padding 1 --check -o y.npy

Tensors are NumPy .npy files; - is standard input or output. Lists may be typed as 3,3 or 3x3 or '(3, 3)'.
`samebits SUBCOMMAND --help` has more. Exit status: 0 done; 1 bits differ or an audit fails; 2 bad arguments or input.)";

constexpr const char* kSumHelp = R"(Add all elements, or those along some axes.

The strict order has the bits of a plain loop, and its drift: 512 x 512 values of 0.1 add up to 26149.62.
The grouped order gives 26214.4 to within 0.1, and is faster. Pick it unless you must match a plain loop.
)";

// One subcommand, whose flags fill in `arguments`.
class Subcommand {
 public:
  Subcommand(CLI::App& parent, Arguments& arguments, Command command, const std::string& name,
             const std::string& description, const std::string& example)
      : app_(parent.add_subcommand(name, description)), arguments_(arguments) {
    app_->footer("Example:\n  samebits " + name + (example.empty() ? "" : " ") + example);
    app_->callback([&arguments, command] { arguments.command = command; });
  }

  CLI::Option* value(const std::string& names, const std::string& placeholder, const std::string& help,
                     const std::function<void(const Flag&)>& store) {
    const auto read = [name = names.substr(names.rfind(',') + 1), store](const CLI::results_t& texts) {
      store({name, texts.back()});
      return true;
    };
    return app_->add_option(names, read, help)->type_name(placeholder)->group(heading_);
  }

  void number(const std::string& name, const std::string& help, std::int64_t& target, std::int64_t most) {
    value(name, "N", help, [&target, most](const Flag& flag) { target = parse_number(flag, 1, most); });
  }

  void path(const std::string& names, const std::string& placeholder, const std::string& help,
            std::optional<std::string>& target) {
    value(names, placeholder, help, [&target](const Flag& flag) { target = flag.text; });
  }

  void toggle(const std::string& name, const std::string& help, bool& target) {
    app_->add_flag_callback(
            name, [&target] { target = true; }, help)
        ->group(heading_);
  }

  // Inputs are stored in the order in which they are declared.
  CLI::Option* input(const std::string& name, const std::string& help) {
    return value(name, "FILE", help, [&a = arguments_](const Flag& flag) { a.inputs.emplace_back(flag.text); })
        ->required();
  }

  void axes(const std::string& help) {
    value("--axes", "LIST", help + "; negative ones count from the end",
          [&a = arguments_](const Flag& flag) { a.axes = parse_list(flag); });
  }

  void kernel() {
    value("--kernel", "K", "The window's cells: one number or H,W", [&a = arguments_](const Flag& flag) {
      a.window.kernel = parse_size(flag);
    })->required();
  }

  void window(const std::string& default_stride) {
    PoolWindow& window = arguments_.window;
    value("--stride", "S", "The step between windows: one number or H,W (default: " + default_stride + ")",
          [&window](const Flag& flag) { window.stride = parse_size(flag); });
    value("--padding", "P", "One number, H,W or TOP,LEFT,BOTTOM,RIGHT (default: 0)",
          [&window](const Flag& flag) { window.padding = parse_padding(flag); });
    value("--dilation", "D", "The step between a window's cells: one number or H,W (default: 1)",
          [&window](const Flag& flag) { window.dilation = parse_size(flag); });
  }

  void pooling() {
    input("X", "A tensor of rank 2 or more; the last two axes are pooled");
    kernel();
    window("the kernel");
    toggle("--ceil", "Add a last, partial window if it starts inside the input", arguments_.window.ceil_mode);
  }

  void convolution() {
    window("1");
    number("--groups", "Split the channels into N independent convolutions (default: 1)", arguments_.groups,
           kMaxWindowValue);
  }

  void group() {
    number("--group", "Add runs of N terms, then the runs in pairs; changes the bits (default: 256)", arguments_.group,
           kMaxGroup);
  }

  void json() { toggle("--json", "Report as JSON", arguments_.json); }
  void cast() { toggle("--cast", "Accept other number types, rounding them to float32", arguments_.cast); }

  void machine(const std::string& threads_help, const std::string& isa_help) {
    Options& options = arguments_.options;
    value("--threads", "N", threads_help,
          [&options](const Flag& flag) { options.threads = static_cast<int>(parse_number(flag, 1, kMaxThreads)); });
    value("--isa", "ISA", isa_help, [&options](const Flag& flag) {
      parse_choice(flag, {"auto", "avx512", "avx2", "portable"});
      options.isa = parse_isa(flag.text);
      if (!is_supported(options.isa)) refuse_flag(flag, "this CPU does not have it");
    });
  }

  void machine() {
    machine("The most threads to use (default: SAMEBITS_THREADS, or all cores)",
            "auto, avx512, avx2 or portable (default: SAMEBITS_ISA, or the fastest)");
  }

  void engines() {
    value("--engine", "fast|reference", "Which implementation runs (default: fast)",
          [&a = arguments_](const Flag& flag) {
            a.use_reference = parse_choice(flag, {"fast", "reference"}) == 1;
          });
    toggle("--check", "Run both engines and compare their bits", arguments_.check);
  }

  void common() {
    heading_ = "Common options";
    path("-o,--output", "FILE", "Write the result as a .npy file", arguments_.output);
    machine();
    engines();
    number("--repeat", "Run N times and report the median time", arguments_.repeat, kMaxRepeat);
    cast();
    json();
  }

 private:
  CLI::App* app_;
  Arguments& arguments_;
  std::string heading_ = "Options";
};

void add_tensor_operations(CLI::App& app, Arguments& a) {
  Subcommand permute(app, a, Command::permute, "permute", "Reorder the axes, as NumPy's transpose does",
                     "x.npy --axes 0,2,3,1 -o y.npy");
  permute.input("X", "A tensor of any rank");
  permute.axes("The input axis of each output axis (default: reversed)");
  permute.common();

  Subcommand sum(app, a, Command::sum, "sum", "Add all elements, or those along some axes",
                 "x.npy --axes 2,3 --order grouped -o y.npy");
  app.get_subcommand("sum")->preparse_callback(
      [&app](std::size_t) { app.get_subcommand("sum")->description(kSumHelp); });
  sum.input("X", "A tensor of any rank");
  sum.axes("The axes to add along (default: all)");
  sum.toggle("--keepdims", "Keep those axes, with extent 1", a.keepdims);
  sum.value("--order", "strict|grouped", "Left to right, or in runs and then pairs (default: strict)",
            [&a](const Flag& flag) {
              a.grouped = parse_choice(flag, {"strict", "grouped"}) == 1;
            });
  sum.group();
  sum.common();

  Subcommand max(app, a, Command::max_pool, "max-pool", "The maximum of each window",
                 "x.npy --kernel 3 --stride 2 --padding 1 --check -o y.npy");
  max.pooling();
  max.toggle("--ignore-nan", "Pass over NaNs, which otherwise spread", a.ignore_nan);
  max.path("--indices", "FILE", "Write each maximum's position within its plane, as int64", a.indices);
  max.common();

  Subcommand average(app, a, Command::avg_pool, "avg-pool", "The average of each window", "x.npy --kernel 2 -o y.npy");
  average.pooling();
  average.toggle("--exclude-padding", "Divide by the number of cells inside the input", a.exclude_padding);
  average.common();
}

void add_convolutions(CLI::App& app, Arguments& a) {
  const std::string images = "Images: [N, C, H, W], or [C, H, W] for one";
  const std::string weights = "Weights: [O, C / groups, KH, KW]";
  const std::string gradient = "The gradient for the convolution's output: [N, O, H, W], or [O, H, W]";

  Subcommand conv(app, a, Command::conv, "conv", "Convolve images with weights",
                  "x.npy w.npy --bias b.npy --padding 1 -o y.npy");
  conv.input("X", images);
  conv.input("W", weights);
  conv.input("--bias", "A bias of shape [O]")->required(false);
  conv.convolution();
  conv.common();

  Subcommand bias(app, a, Command::bias_grad, "bias-grad", "The gradient for a convolution's bias", "dy.npy -o db.npy");
  bias.input("DY", gradient);
  bias.group();
  bias.common();

  Subcommand weight(app, a, Command::weight_grad, "weight-grad", "The gradient for a convolution's weights",
                    "x.npy dy.npy --kernel 3 --padding 1 -o dw.npy");
  weight.input("X", images);
  weight.input("DY", gradient);
  weight.kernel();
  weight.convolution();
  weight.group();
  weight.common();

  Subcommand input(app, a, Command::input_grad, "input-grad", "The gradient for a convolution's input",
                   "dy.npy w.npy --size 8,8 --padding 1 -o dx.npy");
  input.input("DY", gradient);
  input.input("W", weights);
  input
      .value("--size", "H,W", "The height and width of the input",
             [&a](const Flag& flag) { a.input_size = parse_size(flag); })
      ->required();
  input.convolution();
  input.common();
}

// The documents' checks know only square windows, so a list must repeat one number.
std::uint64_t parse_dimension(const Flag& flag) {
  const Size2 size = parse_size(flag);
  if (size.height != size.width || size.height < 0 || size.height > kMaxDimension) {
    refuse_flag(flag, "it takes one number from 0 to 2^32 - 1, which holds for both axes");
  }
  return size.height;
}

void add_shape(CLI::App& app, Arguments& a) {
  Subcommand shape(app, a, Command::shape, "shape", "A convolution's output size, and which checks it passes",
                   "--input 3,224,224 --outputs 64 --kernel 7 --stride 2 --padding 3");
  ConvDimensions& d = a.dimensions;
  shape
      .value("--input", "C,H,W", "One image's channels, height and width",
             [&d](const Flag& flag) {
               const Dims list = parse_list(flag);
               const auto fits = [](std::int64_t extent) { return 0 <= extent && extent <= kMaxDimension; };
               if (list.size() != 3 || !std::all_of(list.begin(), list.end(), fits)) {
                 refuse_flag(flag, "it takes C,H,W, each from 0 to 2^32 - 1");
               }
               d.input_channels = list[0];
               d.height = list[1];
               d.width = list[2];
             })
      ->required();
  shape
      .value("--outputs", "O", "The output channels",
             [&d](const Flag& flag) { d.output_channels = parse_number(flag, 0, kMaxDimension); })
      ->required();
  shape.value("--kernel", "K", "The side of the kernel", [&d](const Flag& flag) { d.kernel = parse_dimension(flag); })
      ->required();
  shape.value("--stride", "S", "The step between windows (default: 1)",
              [&d](const Flag& flag) { d.stride = parse_dimension(flag); });
  shape.value("--padding", "P", "The cells added on each side (default: 0)",
              [&d](const Flag& flag) { d.padding = parse_dimension(flag); });
  shape.engines();
  shape.json();
}

void add_tools(CLI::App& app, Arguments& a) {
  Subcommand diff(app, a, Command::diff, "diff", "Whether two files hold the same bits, and where they differ",
                  "x.npy x.npy");
  diff.input("A", "A tensor");
  diff.input("B", "Another");
  diff.cast();
  diff.json();

  Subcommand verify(app, a, Command::verify, "verify", "Check every operation, kernel and thread count", "--small");
  verify.toggle("--small", "Only the fixed cases, against their recorded digests: for slow or emulated CPUs", a.small);
  verify.machine("Only this thread count (default: 1, 2, 3 and 7)",
                 "Only avx512, avx2 or portable (default: all that can run)");
  verify.json();

  Subcommand audit(app, a, Command::audit, "audit", "Trace each definition of the specification to code and tests",
                   "permute_build.source");
  audit.path("NAME", "", "Show only this definition", a.audit.name);
  audit.path("--spec", "DIR", "Also compare the reference with the Bend documents in DIR", a.audit.spec_dir);
  audit.json();

  Subcommand info(app, a, Command::info, "info", "The version, CPU, threads and kernels", "--json");
  info.machine();
  info.json();
}

Arguments showing(std::string text) {
  Arguments arguments;
  arguments.help = std::move(text);
  return arguments;
}

}  // namespace

Arguments parse_arguments(std::vector<std::string> words) {
  Arguments arguments;
  CLI::App app("float32 tensor operations with the same bits on every thread count, instruction set and batch size\n",
               "samebits");
  app.get_formatter()->column_width(32);
  app.set_version_flag("--version", "samebits " + std::string(version()), "Print the version and exit");
  app.require_subcommand(0, 1);
  app.footer(kClosingHelp);
  add_tensor_operations(app, arguments);
  add_convolutions(app, arguments);
  add_shape(app, arguments);
  add_tools(app, arguments);

  if (words.empty()) throw Refusal("no subcommand was given; `samebits --help` lists them");
  if (words.front() == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  const std::string first = words.front();
  std::reverse(words.begin(), words.end());
  try {
    app.parse(words);
  } catch (const CLI::CallForHelp&) {
    return showing(app.help());
  } catch (const CLI::CallForVersion& request) {
    return showing(request.what() + std::string("\n"));
  } catch (const CLI::Error& error) {
    if (!app.get_subcommands().empty()) {
      throw Refusal(error.what() + ("; see `samebits " + app.get_subcommands().front()->get_name() + " --help`"));
    }
  }
  if (app.get_subcommands().empty()) throw Refusal(quote(first) + " is not a subcommand; `samebits --help` lists them");
  return arguments;
}

}  // namespace samebits::cli

// The measuring half of the benchmark, which `python3 -m bench` starts and talks to:
//
//   samebits_bench [PYTHON_PEERS_COMMAND]
//
// It prints the peers' versions, and then answers each line `REPETITIONS THREADS,... CONTENDER,... CASE` of its input.
// Every answer is one line of JSON. With 0 repetitions the results are checked and not timed.

#include <iostream>
#include <sstream>
#include <utility>

#include "bench/harness/check.hpp"
#include "bench/harness/ours.hpp"
#include "bench/harness/python_peers.hpp"
#include "bench/harness/race.hpp"

namespace bench {
namespace {

struct Request {
  explicit Request(const std::string& text) {
    std::istringstream words(text);
    std::string counts;
    words >> repetitions >> counts >> contenders >> std::ws;
    std::getline(words, line);
    threads = parse_list(counts);
  }
  bool wants(const std::string& name) const {
    return ("," + contenders + ",").find("," + name + ",") != std::string::npos;
  }

  int repetitions = 0;
  Extents threads;
  std::string contenders;
  std::string line;
};

std::vector<Candidate> line_up(const Request& request, const Problem& problem, std::optional<PythonPeers>& python) {
  if (problem.operation == Operation::peak) {
    return peak_candidates();
  }
  std::vector<Candidate> all = our_candidates();
  all.push_back({"reference", "", false, reference});
  if (problem.has_peers()) {
    all.insert(all.end(), {{"loop", "", false, plain_loop},
                           {"eigen", "", true, eigen},
                           {"onednn", "", true, onednn},
                           {"onednn", "channels-last", true, onednn_channels_last},
                           {"limit", "", true, memory_limit}});
  }
  if (problem.has_peers() && python && (request.wants("pytorch") || request.wants("numpy"))) {
    for (const Candidate& peer : python->candidates(problem)) all.push_back(peer);
  }
  std::erase_if(all, [&](const Candidate& candidate) { return !request.wants(candidate.name); });
  return all;
}

template <class Items, class Print>
void print_list(std::ostream& out, const Items& items, Print print) {
  const char* separator = "";
  out << "[";
  for (const auto& item : items) {
    out << std::exchange(separator, ",");
    print(item);
  }
  out << "]";
}

void print_runner(std::ostream& out, const Runner& runner) {
  const Candidate& candidate = *runner.candidate;
  out << R"({"contender":")" << candidate.name << R"(","variant":")" << candidate.variant << R"(","threads":)"
      << (candidate.threaded ? std::to_string(runner.threads) : "null") << R"(,"other_order":)" << std::boolalpha
      << (runner.contender.agreement == Agreement::other_order) << R"(,"seconds":)";
  print_list(out, runner.seconds, [&](double seconds) { out << seconds; });
  out << "}";
}

std::string answer(const Request& request, std::optional<PythonPeers>& python) {
  const Problem problem(request.line);
  const Checker checker(problem);
  const std::vector<Candidate> candidates = line_up(request, problem, python);
  std::vector<Runner> runners;
  for (const Candidate& candidate : candidates) {
    for (const std::int64_t count : candidate.threaded ? request.threads : Extents{1}) {
      const int threads = static_cast<int>(count);
      if (const Entry entry = candidate.prepare(problem, threads)) {
        runners.push_back({&candidate, threads, *entry, checker.run_and_check(candidate.name, *entry)});
      }
    }
  }
  if (request.repetitions > 0) race(runners, request.repetitions);

  std::ostringstream out;
  out << R"({"steps":)" << problem.steps() << R"(,"bytes":)" << problem.bytes() << R"(,"timings":)";
  print_list(out, runners, [&](const Runner& runner) { print_runner(out, runner); });
  out << R"(,"footprints":)";
  print_list(out, problem.operation == Operation::peak ? Extents{} : request.threads, [&](std::int64_t threads) {
    const Footprint footprint = measure_footprint(problem, static_cast<int>(threads));
    out << R"({"threads":)" << threads << R"(,"workers":)" << footprint.threads << R"(,"scratch_bytes":)"
        << footprint.scratch_bytes << R"(,"kernels":)";
    print_list(out, footprint.kernels, [&](const std::string& kernel) { out << '"' << kernel << '"'; });
    out << "}";
  });
  out << "}";
  return out.str();
}

}  // namespace
}  // namespace bench

int main(int count, char** arguments) {
  try {
    std::optional<bench::PythonPeers> python;
    if (count > 1) python.emplace(arguments[1]);
    std::cout << R"({"native":{"auto":")" << bench::our_version() << R"(","eigen":")" << bench::eigen_version()
              << R"(","onednn":")" << bench::onednn_version() << R"("},"python":)"
              << (python ? python->versions() : "{}") << "}" << std::endl;
    for (std::string line; std::getline(std::cin, line);) {
      std::cout << bench::answer(bench::Request(line), python) << std::endl;
    }
  } catch (const std::exception& error) {
    std::cerr << "samebits_bench: " << error.what() << "\n";
    return 1;
  }
}

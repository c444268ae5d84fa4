#include "bench/harness/python_peers.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <sstream>
#include <stdexcept>

namespace bench {
namespace {

std::string json_list(const Extents& numbers) {
  std::string text;
  for (const std::int64_t number : numbers) text += (text.empty() ? "" : ",") + std::to_string(number);
  return "[" + text + "]";
}

std::string describe(const Problem& problem) {
  const Layer& layer = problem.layer;
  std::ostringstream text;
  text << R"({"operation":")" << problem.operation_name << R"(","x":)" << json_list(problem.x.shape())
       << R"(,"weight":)" << json_list(problem.weight.shape()) << R"(,"dy":)" << json_list(problem.dy.shape())
       << R"(,"output":)" << json_list(problem.output.shape()) << R"(,"axes":)" << json_list(problem.axes)
       << R"(,"kernel":)" << layer.kernel << R"(,"stride":)" << layer.stride << R"(,"padding":)" << layer.padding
       << R"(,"groups":)" << layer.groups << std::boolalpha << R"(,"fused":)" << problem.fused << R"(,"transposed":[)"
       << problem.product.left_is_transposed << "," << problem.product.right_is_transposed << "]}";
  return text.str();
}

}  // namespace

PythonPeers::PythonPeers(const std::string& command) {
  const std::string line = "exec " + command;
  int down[2], up[2];
  if (pipe2(down, O_CLOEXEC) != 0 || pipe2(up, O_CLOEXEC) != 0 || (process_ = fork()) < 0) {
    throw std::runtime_error("the Python peers could not be started");
  }
  if (process_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);  // A stopped process would never notice that its pipes have closed.
    dup2(down[0], STDIN_FILENO);
    dup2(up[1], STDOUT_FILENO);
    execl("/bin/sh", "sh", "-c", line.c_str(), nullptr);
    _exit(127);
  }
  std::signal(SIGPIPE, SIG_IGN);
  close(down[0]);
  close(up[1]);
  for (const int end : {down[1], up[0]}) fcntl(end, F_SETPIPE_SZ, 1 << 20);
  requests_ = fdopen(down[1], "w");
  replies_ = fdopen(up[0], "r");
}

PythonPeers::~PythonPeers() {
  kill(process_, SIGKILL);
  waitpid(process_, nullptr, 0);
  std::fclose(requests_);
  std::fclose(replies_);
}

std::string PythonPeers::ask(const std::string& request, const std::vector<Array>& inputs, const Array& result) {
  kill(process_, SIGCONT);
  std::fprintf(requests_, "%s\n", request.c_str());
  for (const Array& input : inputs) {
    if (input.size() > 0) std::fwrite(input.data(), sizeof(float), input.size(), requests_);
  }
  std::fflush(requests_);
  bool complete =
      result.size() == 0 || std::fread(result.data(), sizeof(float), result.size(), replies_) == result.values().size();
  std::string reply;
  for (int letter = 0; complete && (letter = std::fgetc(replies_)) != '\n';) {
    complete = letter != EOF;
    reply += static_cast<char>(letter);
  }
  if (!complete) throw std::runtime_error("the Python peers ended during the request '" + request + "'");
  kill(process_, SIGSTOP);
  return reply;
}

std::vector<Candidate> PythonPeers::candidates(const Problem& problem) {
  if (ask("versions") == "{}") return {};  // Without NumPy the other side could not even take the tensors.
  std::istringstream offers(ask("load " + describe(problem), {problem.x, problem.weight, problem.dy}));
  std::vector<Candidate> found;
  for (Candidate next; offers >> next.name >> next.variant >> next.threaded; found.push_back(next)) {
    next.prepare = [this, number = std::to_string(found.size())](const Problem& loaded, int threads) {
      const auto time = [=, this](std::int64_t warm_ups, std::int64_t calls) {
        return std::stod(ask("time " + number + " " + std::to_string(threads) + " " + std::to_string(warm_ups) + " " +
                             std::to_string(calls)));
      };
      return Contender{time, peer_agreement(loaded), [this, &loaded] { ask("result", {}, loaded.output); }};
    };
  }
  return found;
}

}  // namespace bench

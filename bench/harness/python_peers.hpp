#pragma once

#include <sys/types.h>

#include <cstdio>

#include "bench/harness/contender.hpp"

namespace bench {

// PyTorch and NumPy, in a process of their own that runs bench/peers.py, which describes the requests.
// It is stopped between requests, so that its idle threads cannot spin through another's timing.
class PythonPeers {
 public:
  // Runs `command` in the shell.
  explicit PythonPeers(const std::string& command);
  PythonPeers(const PythonPeers&) = delete;
  PythonPeers& operator=(const PythonPeers&) = delete;
  ~PythonPeers();

  // A JSON object that names each library that was found, with its version.
  std::string versions() { return ask("versions"); }

  // Sends the problem over. The candidates are valid until the next one is sent.
  std::vector<Candidate> candidates(const Problem& problem);

 private:
  // Sends one line and the `inputs`, and receives `result` and one line.
  std::string ask(const std::string& request, const std::vector<Array>& inputs = {}, const Array& result = {});

  pid_t process_ = 0;
  std::FILE* requests_ = nullptr;
  std::FILE* replies_ = nullptr;
};

}  // namespace bench

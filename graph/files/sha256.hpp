#pragma once

#include <memory>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace samebits::graph {

class Sha256 {
 public:
  Sha256();
  Sha256& add(std::string_view bytes);
  // The digest in lower-case hexadecimal. Nothing may be added afterwards.
  std::string finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

}  // namespace samebits::graph

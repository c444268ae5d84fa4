#include "properties/support/guarded_buffer.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "properties/support/property.hpp"

namespace samebits::properties {
namespace {

constexpr unsigned char kPattern = 0xdb;
const auto kPageBytes = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));

}  // namespace

GuardedBytes::GuardedBytes(std::size_t bytes, Placement placement, std::size_t element_bytes) : bytes_(bytes) {
  const std::size_t lead = placement == Placement::odd ? 3 * element_bytes : 0;
  usable_bytes_ = (lead + bytes + kPageBytes - 1) / kPageBytes * kPageBytes;
  void* mapping = mmap(nullptr, usable_bytes_ + 2 * kPageBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) fail("could not map " + std::to_string(bytes) + " bytes");
  mapping_ = static_cast<unsigned char*>(mapping);
  unsigned char* usable = mapping_ + kPageBytes;
  mprotect(usable, usable_bytes_, PROT_READ | PROT_WRITE);
  std::fill_n(usable, usable_bytes_, kPattern);
  data_ = usable + (placement == Placement::at_end ? usable_bytes_ - bytes : lead);
}

GuardedBytes::~GuardedBytes() { munmap(mapping_, usable_bytes_ + 2 * kPageBytes); }

void GuardedBytes::make_read_only() { mprotect(mapping_ + kPageBytes, usable_bytes_, PROT_READ); }

void GuardedBytes::poison() { std::fill_n(data_, bytes_, kPattern); }

void GuardedBytes::require_slack_untouched() const {
  unsigned char* usable = mapping_ + kPageBytes;
  const auto intact = [](unsigned char byte) { return byte == kPattern; };
  if (!std::all_of(usable, data_, intact)) fail("a byte before the output was written");
  if (!std::all_of(data_ + bytes_, usable + usable_bytes_, intact)) fail("a byte after the output was written");
}

Placement draw_placement() {
  const Placement placement = draw_from({Placement::at_end, Placement::at_end, Placement::at_start, Placement::odd});
  count_kind("buffer ends at an unmapped page", placement == Placement::at_end);
  count_kind("buffer is unaligned", placement != Placement::at_start);
  return placement;
}

}  // namespace samebits::properties

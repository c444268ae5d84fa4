#pragma once

#include "fast/conv/geometry.hpp"
#include "fast/conv/job.hpp"

namespace samebits::fast {

// Each is a kernel. `packed` and `depthwise` need `supports_packed`.
enum class Route { direct, packed, depthwise, few_rows };

struct RouteChoice {
  Route route;
  double cycles;  // A guess at the whole job's, on AVX2.
};

// The quickest route that is admitted. It depends on the shapes alone.
RouteChoice choose_route(const ConvGeometry& geometry, const Filters& filters);

}  // namespace samebits::fast

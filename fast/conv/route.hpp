#pragma once

#include "fast/conv/geometry.hpp"
#include "fast/conv/plan.hpp"

namespace samebits::fast::conv {

// Each is a kernel. `packed` and `depthwise` need `supports_packed`.
enum class Route { direct, packed, depthwise };

struct RouteChoice {
  Route route;
  double cycles;  // A guess at the whole call's, on AVX2.
};

// The quickest route that is admitted. It depends on the shapes and the kind of core, never on values.
RouteChoice choose_route(const Call& call, const ConvGeometry& geometry, const WeightMatrix& weights);

}  // namespace samebits::fast::conv

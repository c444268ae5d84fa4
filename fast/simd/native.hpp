#pragma once

// The functions that each target writes with its own instructions. portable.hpp says what they do.

#include "fast/simd/vectors.hpp"

#include SAMEBITS_TARGET_HEADER

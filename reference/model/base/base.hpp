// Bend's `import Base`.
#pragma once

#include "reference/model/base/array.hpp"
#include "reference/model/base/equal.hpp"
#include "reference/model/base/list.hpp"
#include "reference/model/base/nat.hpp"
#include "reference/model/base/result.hpp"
#include "reference/model/base/words.hpp"

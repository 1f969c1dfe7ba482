// Every member of the instruction families that tuned libraries use and compilers seldom emit.
#include "families/dot.hpp"
#include "families/dpp.hpp"
#include "families/half_loads.hpp"
#include "families/matrix.hpp"

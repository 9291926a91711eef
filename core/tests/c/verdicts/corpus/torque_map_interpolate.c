/* Test inputs for independent multiplications are merged into one test. */
//! {"functions": ["torque_map_interpolate"], "criteria": ["mbvc"]}
#include "hard/torque_map_interpolate.c"
//= test count is at most 23

/* The path of 2016. */
#pragma once

#include "../hip_texture.h"

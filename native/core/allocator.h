#pragma once

#include "armlab/allocator.h"

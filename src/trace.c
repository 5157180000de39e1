// SPDX-License-Identifier: GPL-2.0
#ifndef NOTRACE
#define CREATE_TRACE_POINTS
#endif
#include "trace.h"

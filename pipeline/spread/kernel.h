/* spread: gradients in which many elements of dx share each term of dy. A kernel has one form:
 *
 *     band.h    a global window
 *     flat.h    the same on a GPU, where planes are small or unaligned and follow each other
 *     staged.h  irregular windows on a GPU, in channels first */
#pragma once
#include "pipeline/spread/forms.h"
#include "tile/region.h"
#include "tile/work_item.h"

#if TP_FORM == TP_SPREAD_STAGED
#include "pipeline/spread/staged.h"
#else
#if TP_FORM == TP_SPREAD_FLAT
#include "pipeline/spread/flat.h"
#else
#include "pipeline/spread/band.h"
#endif
#include TP_ENTRY
#endif

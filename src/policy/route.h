/* The boxes of dx that the units of `route` own. */
#ifndef TP_ROUTE_H
#define TP_ROUTE_H

#include "src/pass/pass.h"

bool tp_can_route(const tp_pass *pass);

/* Sets the spatial axes of `per_unit`, given the key's width and long_sum. */
tilepool_status tp_lay_out_route(const tp_pass *pass, tp_launch *launch, int64_t per_unit[TP_AXES]);

#endif

/* Says which passes the kernel of `strip` and `rows` runs well. `box` asks too, since it stands
 * before them in the list and takes only what they would run badly. */
#pragma once

#include "src/pass/pass.h"

bool tp_suits_strips(const tp_pass *pass);

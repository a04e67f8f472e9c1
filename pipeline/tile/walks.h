/* How a thread of `tile` goes through its share of a window. The host includes this file too. */
#pragma once

enum { TP_WALK_MATRIX, TP_WALK_RUN, TP_WALK_COLUMNS };

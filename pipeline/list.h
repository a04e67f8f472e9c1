/* Every pipeline, by its name. The policy takes the first that says it is best for a pass. */
#pragma once

#define TP_EACH_PIPELINE(X)                                                                        \
    X(roi, ROI)                                                                                    \
    X(segment, SEGMENT)                                                                            \
    X(spread, SPREAD)                                                                              \
    X(patch, PATCH)                                                                                \
    X(cross, CROSS)                                                                                \
    X(box, BOX)                                                                                    \
    X(rows, ROWS)                                                                                  \
    X(strip, STRIP)                                                                                \
    X(route, ROUTE)                                                                                \
    X(scan, SCAN)                                                                                  \
    X(tile, TILE)                                                                                  \
    X(span, SPAN)

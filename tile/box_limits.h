/* The host refuses a box past this limit, and a kernel gives zeros for it. */
#pragma once

/* The farthest that a corner may lie from the origin, in positions of x. Beyond it an f32 no longer
 * tells neighbouring positions apart. */
enum { TP_MAX_CORNER = 1 << 24 };

/* A box is a row of a sample's number and four corners. */
enum { TP_BOX_SAMPLE, TP_BOX_LEFT, TP_BOX_TOP, TP_BOX_RIGHT, TP_BOX_BOTTOM, TP_BOX_COLUMNS };

/* gcc lets the result of comparing vectors pass for any vector of its size, and no option stops
 * that. So `return x > 2;` would return the bits of a mask as floats, which are 0 and NaN. */
#ifndef TP_COMPARISONS_H
#define TP_COMPARISONS_H

#include <stdio.h>

/* Writes an operation's text with each comparison inside TP_AS_MASK(), which `tile/op.h` defines.
 */
void tp_write_marking_comparisons(FILE *out, const char *text);

#endif

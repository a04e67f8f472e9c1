/* Two things in the user's own operation that compilers get wrong whatever their options:
 *
 *     return x > 2;                  gcc returns the mask's bits as floats, which are 0 and NaN
 *     op_state s = {1e30f, -1e30f};  clang puts both numbers into the lanes of the first pack
 */
#ifndef TP_OWN_TEXT_H
#define TP_OWN_TEXT_H

#include <stdio.h>

/* Writes the text with each comparison inside TP_AS_MASK(), and each value in the braces of a state
 * inside TP_AS_PACK(). `tile/op.h` defines those. No line moves. */
void tp_write_own_text(FILE *out, const char *text);

#endif

/* The one struct that every kernel takes by value. The host includes this file too. */
#ifndef TP_ARGS_H
#define TP_ARGS_H

typedef signed char tp_i8;
typedef unsigned char tp_u8;
typedef short tp_i16;
typedef unsigned short tp_u16;
typedef int tp_i32;
typedef unsigned tp_u32;
typedef long long tp_i64;
typedef unsigned long long tp_u64;

enum { TP_SOURCE, TP_SOURCE_AUX, TP_DEST, TP_DEST_AUX, TP_OPERANDS };

typedef struct tp_view {
    void *base;
    tp_i64 stride[5];
} tp_view;

typedef struct tp_args {
    tp_i64 first_block; /* of this launch, when a grid takes several */
    tp_i64 units;       /* pieces of work in the whole grid */
    tp_i64 batch;
    tp_view view[TP_OPERANDS];
} tp_args;

#endif

/* tilepool: max, average and other window reductions, forward and backward.
 *
 * Describe a job, plan it once on a context, and run the plan as often as you like.
 *
 * Structs: each starts with `size`, which the caller sets to sizeof the struct. A field left zero
 * takes its default. The library copies what it needs, so a struct may go once the call returns,
 * unless its comment says otherwise.
 *
 * Errors: a call that is refused changes nothing, and tilepool_error() names the field and its
 * value. A run that the device fails may leave its outputs partly written. The library never prints
 * or exits.
 *
 * Threads: any call may come from any thread, and threads may share contexts and plans. Only the
 * destroy calls need their object to be idle. A stack of 128 KB is enough, and the thread's
 * floating-point mode changes no result.
 */
#ifndef TILEPOOL_TILEPOOL_H
#define TILEPOOL_TILEPOOL_H

#include <stddef.h>
#include <stdint.h>

#define TILEPOOL_VERSION "1.2.0"
#define TILEPOOL_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Status ---- */

typedef enum tilepool_status {
    TILEPOOL_OK = 0,
    TILEPOOL_INVALID = 1,     /* the request is wrong on any device */
    TILEPOOL_UNSUPPORTED = 2, /* the request is sound, but past a limit of this device or build */
    TILEPOOL_NO_DEVICE = 3,   /* the device, its runtime or its driver is missing */
    TILEPOOL_NO_MEMORY = 4,
    TILEPOOL_FAILED = 5 /* a compiler, a vendor's runtime or the system reported an error */
} tilepool_status;

/* The message of this thread's latest failed call. Valid until the thread's next call. */
TILEPOOL_API const char *tilepool_error(void);

/* The TILEPOOL_VERSION of the library that is running. */
TILEPOOL_API const char *tilepool_version(void);

/* ---- The problem: what is computed ---- */

typedef enum tilepool_type {
    TILEPOOL_TYPE_DEFAULT = 0,
    TILEPOOL_F64 = 1,
    TILEPOOL_F32 = 2,
    TILEPOOL_F16 = 3,
    TILEPOOL_BF16 = 4,
    TILEPOOL_F8E4M3 = 5,
    TILEPOOL_F8E5M2 = 6,
    TILEPOOL_F8E4M3FNUZ = 7,
    TILEPOOL_F8E5M2FNUZ = 8,
    TILEPOOL_I8 = 9,
    TILEPOOL_U8 = 10,  /* also an index type */
    TILEPOOL_I32 = 11, /* also an index type */
    TILEPOOL_I64 = 12, /* this and the next three are index types too */
    TILEPOOL_U16 = 13,
    TILEPOOL_U32 = 14,
    TILEPOOL_U64 = 15,
    TILEPOOL_I16 = 16,
    TILEPOOL_BOOL = 17 /* a byte; any but 0 is read as 1 */
} tilepool_type;

/* The first three select a tap, and so can give indices. */
typedef enum tilepool_op {
    TILEPOOL_MAX = 0,
    TILEPOOL_MIN = 1,
    TILEPOOL_ABSMAX = 2,
    TILEPOOL_SUM = 3,
    TILEPOOL_SUMSQ = 4,
    TILEPOOL_AVG = 5,
    TILEPOOL_LP = 6,  /* (sum of |x|^p)^(1/p) */
    TILEPOOL_OWN = 7, /* the one in op_source, which implies this */
    TILEPOOL_VAR = 8, /* squared distances from the mean, over the count less ddof */
    TILEPOOL_STD = 9,
    TILEPOOL_COUNT = 10 /* of real taps */
} tilepool_op;

typedef enum tilepool_nan {
    TILEPOOL_NAN_PROPAGATE = 0,
    TILEPOOL_NAN_SKIP = 1, /* a selecting operation treats NaN as padding */
    TILEPOOL_NAN_OMIT = 2  /* as masked, in every operation; an empty avg or selection is NaN */
} tilepool_nan;

/* How an index names the selected tap. Where no tap is selected it has all bits set. */
typedef enum tilepool_index_mode {
    TILEPOOL_INDEX_PLANE = 0,         /* row-major position in its spatial plane */
    TILEPOOL_INDEX_WINDOW = 1,        /* row-major tap number in the full window */
    TILEPOOL_INDEX_OFFSET = 2,        /* element offset in x */
    TILEPOOL_INDEX_FLAT = 3,          /* row-major position in N, C, spatial */
    TILEPOOL_INDEX_FLAT_COLMAJOR = 4, /* the same with the spatial axes reversed */
    TILEPOOL_INDEX_SAMPLE = 5         /* row-major position in spatial, C of its sample */
} tilepool_index_mode;

/* What an average divides by. */
typedef enum tilepool_divisor {
    TILEPOOL_DIVISOR_VALID = 0,  /* the taps inside the input */
    TILEPOOL_DIVISOR_PADDED = 1, /* the taps inside the input or its declared padding */
    TILEPOOL_DIVISOR_WINDOW = 2, /* all taps */
    TILEPOOL_DIVISOR_NUMBER = 3  /* divisor_number */
} tilepool_divisor;

/* How a GPU block covers the matrix of M outputs by N taps. Each pair is (M, N). All zeros lets
 * the library choose. Any other shape is obeyed or refused. */
typedef struct tilepool_block_shape {
    int32_t waves[2];
    int32_t block_tile[2];
    int32_t wave_tile[2];
    int32_t thread_tile[2];
} tilepool_block_shape;

/* Bits of a struct's `given`. Each says that a zero in that field is a value, not the default. */
enum { TILEPOOL_GIVEN_SCALE = 1, TILEPOOL_GIVEN_CLAMP = 2, TILEPOOL_GIVEN_FILL = 4 };

/* in_type to block_shape are the eight parameters of ck_tile's PoolProblem. */
typedef struct tilepool_problem {
    uint32_t size;
    tilepool_type in_type;      /* of x and dx; default f32 */
    tilepool_type out_type;     /* of y and dy; default in_type, but a sum of integers has none */
    tilepool_type compute_type; /* of sums; default f32, f64 for f64, exact for integers */
    tilepool_type index_type;   /* default i64 */
    tilepool_op op;
    int32_t output_index; /* not 0: forward writes indices, and backward reads them in place of x */
    tilepool_nan nan;
    tilepool_block_shape block_shape;
    tilepool_index_mode index_mode;
    tilepool_divisor divisor;
    int64_t divisor_number;
    double p; /* of TILEPOOL_LP; default 2 */
    /* The text of your own operation, as docs/operations.md has it. It is compiled and run. */
    const char *op_source;
    const char *op_file;     /* its name in messages; the library does not open it */
    double op_parameters[4]; /* in the order of its OP_PARAMETERS */
    int64_t ddof;            /* of TILEPOOL_VAR and TILEPOOL_STD */
    /* A window with fewer real taps gives `fill`, the index -1 and no gradient. */
    int64_t min_count;
    double fill;    /* default NaN, so an integer output needs one */
    uint64_t given; /* TILEPOOL_GIVEN_FILL */
} tilepool_problem;

/* PoolProblem's two derived flags: whether the block shape reduces across the lanes of a wave, and
 * across waves, at a wave width of 32 or 64. Fails if the shape does not fit that width. */
TILEPOOL_API tilepool_status tilepool_problem_steps(const tilepool_problem *problem, int wave_width,
                                                    int *cross_lane, int *cross_wave);

/* ---- The window: which elements meet ---- */

typedef enum tilepool_window_kind {
    TILEPOOL_SLIDING = 0,
    TILEPOOL_GLOBAL = 1,   /* one window over each plane; takes no other field */
    TILEPOOL_ADAPTIVE = 2, /* takes only `outputs` */
    /* On one spatial axis, output i reads from starts[i] up to ends[i], which each run brings.
     * outputs[0] and x's extent are the most ranges and positions that a run may have. */
    TILEPOOL_RANGES = 3,
    /* On two spatial axes, each box that a run brings is pooled to a grid of `outputs`, as in
     * torchvision. y has a sample for each box. The first takes TILEPOOL_MAX, the second AVG. */
    TILEPOOL_ROI_POOL = 4,
    TILEPOOL_ROI_ALIGN = 5
} tilepool_window_kind;

typedef enum tilepool_rounding {
    TILEPOOL_FLOOR = 0,
    TILEPOOL_CEIL = 1, /* drops a last window that starts past the input */
    TILEPOOL_CEIL_KEEP = 2
} tilepool_rounding;

typedef enum tilepool_padding {
    TILEPOOL_PAD_EXPLICIT = 0,   /* pad_before and pad_after */
    TILEPOOL_PAD_SAME_UPPER = 1, /* ceil(extent / stride) outputs; an odd element goes after */
    TILEPOOL_PAD_SAME_LOWER = 2  /* the same, with it before */
} tilepool_padding;

/* What a sliding window reads in its padding. The comments show two places before `a b c`. */
typedef enum tilepool_border {
    TILEPOOL_BORDER_NONE = 0,    /* nothing: those taps are not real */
    TILEPOOL_BORDER_REFLECT = 1, /* b a */
    TILEPOOL_BORDER_MIRROR = 2,  /* c b */
    TILEPOOL_BORDER_NEAREST = 3, /* a a */
    TILEPOOL_BORDER_WRAP = 4,    /* b c */
    TILEPOOL_BORDER_NUMBER = 5   /* border_number, as an element of x would hold it */
} tilepool_border;

/* Each array has one entry for each spatial axis of x, outermost first; the rest stay zero. */
typedef struct tilepool_window {
    uint32_t size;
    tilepool_window_kind kind;
    tilepool_rounding rounding;
    tilepool_padding padding;
    int64_t length[3];
    int64_t stride[3];   /* default length */
    int64_t dilation[3]; /* default 1 */
    int64_t pad_before[3];
    int64_t pad_after[3];
    int64_t outputs[3];
    tilepool_border border;
    /* Of starts and ends: i64 (default) or i32. Of boxes: f32 (default) or f64. */
    tilepool_type bounds_type;
    double border_number;
    int64_t max_boxes;      /* that a run may bring */
    double spatial_scale;   /* from a box's corners to positions in x; default 1 */
    int32_t sampling_ratio; /* RoI align: samples along each side of a bin; 0 is adaptive */
    int32_t aligned;        /* RoI align: not 0 moves the corners back by half a position */
} tilepool_window;

/* ---- Tensors: where elements lie ---- */

typedef enum tilepool_layout {
    TILEPOOL_CHANNELS_FIRST = 0,
    TILEPOOL_CHANNELS_LAST = 1,
    TILEPOOL_STRIDED = 2
} tilepool_layout;

/* Axes are in the order N, C, spatial, whatever the layout. */
typedef struct tilepool_tensor {
    uint32_t size;
    int32_t rank; /* 3 to 5 */
    tilepool_layout layout;
    int32_t alignment; /* bytes that divide the pointer; default 16, and 1 for a mask */
    int64_t extent[5];
    int64_t stride[5]; /* in elements; read only when the layout is TILEPOOL_STRIDED */
} tilepool_tensor;

/* ---- A job: all of the above ---- */

typedef enum tilepool_direction {
    TILEPOOL_FORWARD = 0,
    TILEPOOL_BACKWARD = 1,
    /* As backward with indices, for any element type, but an element of dx gets the last dy that
     * names it, and not their sum. It takes no mask or ending. */
    TILEPOOL_UNPOOL = 2
} tilepool_direction;

/* A result r becomes clamp(scale * r + shift) + blend * old, and is then rounded to its type. `old`
 * is what the output held, and is read only if blend is not 0. Backward takes scale and blend. */
typedef struct tilepool_ending {
    uint32_t size;
    uint32_t given; /* TILEPOOL_GIVEN_SCALE, TILEPOOL_GIVEN_CLAMP */
    double scale;   /* default 1 */
    double shift;
    double low, high; /* either may be infinite; with both zero the default is no bounds */
    double blend;
} tilepool_ending;

typedef struct tilepool_job {
    uint32_t size;
    tilepool_direction direction;
    const tilepool_problem *problem; /* default: all defaults */
    const tilepool_window *window;
    /* y, indices and dx may leave their rank 0, to take the extents that the job implies. */
    const tilepool_tensor *x;       /* needed even by a backward job that never reads x */
    const tilepool_tensor *y;       /* y, or dy in backward; default dense, in x's layout */
    const tilepool_tensor *indices; /* default dense, in y's layout */
    const tilepool_tensor *dx;      /* backward only; default dense, in x's layout */
    const char *pipeline;           /* NAME[:k=v,...] forces a pipeline, for tests and tuning */
    /* Bytes of x's rank, each extent x's or 1. A tap whose byte is 0 is padding. Default none. */
    const tilepool_tensor *mask;
    const tilepool_ending *ending; /* default none */
} tilepool_job;

/* Checks the job and gives the extents of y, in the order N, C, spatial. */
TILEPOOL_API tilepool_status tilepool_output_shape(const tilepool_job *job, int64_t extent[5]);

/* Reads a problem line, such as "--op avg --window 2 --shape 1x3x8x8". The new job owns its
 * descriptors; free it with tilepool_job_destroy. */
TILEPOOL_API tilepool_status tilepool_job_parse(const char *line, tilepool_job **job);

/* Frees a job that tilepool_job_parse made. Takes NULL. */
TILEPOOL_API void tilepool_job_destroy(tilepool_job *job);

#define TILEPOOL_LINE_CAPACITY 2048 /* bytes that hold any line of tilepool_job_format */

/* Checks the job and writes its problem line. */
TILEPOOL_API tilepool_status tilepool_job_format(const tilepool_job *job, char *line,
                                                 size_t capacity);

/* ---- Devices and contexts ---- */

typedef struct tilepool_device_info {
    uint32_t size;
    int32_t usable;
    char name[32];         /* for tilepool_options.device */
    char description[472]; /* what it is, or why it cannot be used */
} tilepool_device_info;

/* Describes the devices, GPUs first, for `number` from 0 until it returns TILEPOOL_NO_DEVICE. */
TILEPOOL_API tilepool_status tilepool_device_describe(int number, tilepool_device_info *info);

/* Where a plan may get a kernel that is not precompiled. The first two try the disk cache first. */
typedef enum tilepool_kernels {
    TILEPOOL_KERNELS_COMPILE = 0,    /* compile it; where that cannot be done, use a generic one */
    TILEPOOL_KERNELS_GENERIC = 1,    /* use a generic kernel; only `emu` has to compile that */
    TILEPOOL_KERNELS_PRECOMPILED = 2 /* fail, with the line to add to the precompiled list */
} tilepool_kernels;

/* What a plan chose. The strings live as long as the plan. */
typedef struct tilepool_plan_info {
    uint32_t size;
    int32_t launches;
    uint64_t workspace_bytes; /* what each run must be lent */
    const char *line;         /* the problem line */
    /* Of the main kernel, as NAME[:k=v,...]. If the tuning file asks for a pipeline or a knob that
     * the chip does not have, " in place of " and that choice follow. */
    const char *pipeline;
    const char *origin; /* "memory", "precompiled", "cache", "compiled" or "generic" */
    tilepool_block_shape block_shape; /* all zeros unless the pipeline is `tile` */
    const char *fallback; /* why a generic kernel serves though compiling is allowed; else NULL */
    const char *passed_over; /* why the tuning file's line for this job is not used; else NULL */
} tilepool_plan_info;

/* Kernels that the CMake function tilepool_precompile built. A release with other kernel text
 * passes over them, so rebuild a table when you upgrade, or link the static library. */
typedef struct tilepool_kernel_table tilepool_kernel_table;

typedef struct tilepool_options {
    uint32_t size;
    tilepool_kernels kernels; /* TILEPOOL_NO_COMPILE=1 turns the default into GENERIC */
    const char *device;       /* "cpu" (default), "hip:N", "cuda:N" or "emu:CHIP" */
    const char *cache_dir;    /* keeps compiled kernels; default TILEPOOL_CACHE_DIR, else none */
    const char *tuning_file;  /* lines from `tilepool tune`; default TILEPOOL_TUNING, else none */
    const tilepool_kernel_table *const *tables; /* ends with NULL; tables outlive the context */
    void (*log)(const tilepool_plan_info *info, void *user); /* called for each new plan */
    void *log_user;
} tilepool_options;

typedef struct tilepool_context tilepool_context;

/* Opens a device. `options` may be NULL. Never opens another device in its place. */
TILEPOOL_API tilepool_status tilepool_context_create(const tilepool_options *options,
                                                     tilepool_context **context);

/* Unloads the context's kernels, so its plans and their launches must have ended. Takes NULL. */
TILEPOOL_API void tilepool_context_destroy(tilepool_context *context);

/* ---- Plans ---- */

typedef struct tilepool_plan tilepool_plan;

/* Checks the job, chooses its kernels and loads them, compiling if need be. A plan never changes.
 */
TILEPOOL_API tilepool_status tilepool_plan_create(tilepool_context *context,
                                                  const tilepool_job *job, tilepool_plan **plan);

/* Launches in flight and captured graphs do not need the plan, only its context. Takes NULL. */
TILEPOOL_API void tilepool_plan_destroy(tilepool_plan *plan);

TILEPOOL_API tilepool_status tilepool_plan_describe(const tilepool_plan *plan,
                                                    tilepool_plan_info *info);

/* Memory on the plan's device, all the caller's. Each pointer is to the element (0, 0, ...).
 * Forward reads x, and writes y and indices. Backward reads dy, and x or indices if the operation
 * needs them, and writes all of dx. An output that shares memory with another tensor is refused;
 * slices of one buffer that share none work. */
typedef struct tilepool_buffers {
    uint32_t size;
    uint32_t reserved; /* zero */
    const void *x;
    void *y;
    void *indices;
    const void *dy;
    void *dx;
    void *workspace; /* aligned to 16 bytes; runs that overlap in time each need their own */
    uint64_t workspace_bytes;
    void *stream;     /* a hipStream_t or CUstream; default the null stream */
    int64_t batch;    /* runs only the first samples. 0 means all, so skip an empty batch's run */
    const void *mask; /* if the job has one, in both directions */
    /* TILEPOOL_RANGES: `count` bounds each, which never decrease. For offsets, ends is starts + 1.
     * The host never reads them, and a kernel clamps bad ones to x. */
    const void *starts, *ends;
    /* RoI pooling: `count` rows of sample, left, top, right and bottom. A bad box gives zeros. */
    const void *boxes;
    int64_t count; /* of this run's ranges or boxes. 0 means none */
    /* TILEPOOL_RANGES: runs only the first positions of x. 0 means all, as for `batch`. */
    int64_t length;
} tilepool_buffers;

/* Launches the plan. On a GPU it never compiles, allocates or synchronises, so a graph can capture
 * it. On `cpu` and `emu` the results are there when it returns. */
TILEPOOL_API tilepool_status tilepool_run(const tilepool_plan *plan,
                                          const tilepool_buffers *buffers);

#ifdef __cplusplus
}
#endif

#endif

/* Runs the command in a scratch folder, on .npy files that are put together byte by byte. */
#ifndef TP_SCRATCH_H
#define TP_SCRATCH_H

#include "tests/support/check.h"

#include <sys/resource.h>
#include <sys/types.h>

extern const char *command_path;
extern rlim_t file_size_limit; /* of the commands that start from now on */

/* Descriptors to give the commands that start from now on, in place of files of their own. */
extern int output_descriptor, errors_descriptor;

/* What the latest command printed. */
extern char *output, *errors;

int enter_scratch(void **state);
int leave_scratch(void **state);

#define IN_SCRATCH(test) cmocka_unit_test_setup_teardown(test, enter_scratch, leave_scratch)

/* For the rest of the test, with no cache. faulty_cc.sh lists the faults. */
void use_faulty_compiler(const char *fault);

/* Words are separated by spaces, and a ~ in one stands for a space. */
pid_t start(const char *words);

/* The exit status, or minus the signal. */
int finish(pid_t command);

void succeeds(const char *words);

/* Requires the status, the cause, and a folder with no more files than before. */
void refuses(int status, const char *words, const char *cause);

int count_files(void);
void write_file(const char *path, const void *bytes, size_t size);
void write_header_and_data(const char *path, int version, const char *dict, const void *data,
                           size_t size);
void write_npy(const char *path, const char *descr, const char *shape, const void *data,
               size_t size);
void assert_npy(const char *path, const char *descr, const char *shape, const void *data,
                size_t size);

/* An array literal as the `data` and `size` above. */
#define DATA(type, ...) (const type[]){__VA_ARGS__}, sizeof((const type[]){__VA_ARGS__})

/* A small input, and what these flags make of it. */
#define RUN "run --device cpu --window 2 "
#define GRAD "grad --device cpu --window 2 "
#define X DATA(float, 1, 5, 2, 0, 3, 4, 8, 7)
#define Y DATA(float, 5, 8)

static inline void write_x(void) {
    write_npy("x.npy", "<f4", "1, 1, 2, 4", X);
}

static inline void assert_y(const char *path) {
    assert_npy(path, "<f4", "1, 1, 1, 2", Y);
}

#endif

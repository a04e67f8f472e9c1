/* Runs the threads of one GPU block, with its barriers, shuffles, votes and shared memory. */
#ifndef TP_BLOCK_H
#define TP_BLOCK_H

#include "src/backend/emulator/controls.h"
#include "src/backend/host.h"
#include "tile/shim/emulator_link.h"

/* The functions that an emulated kernel calls. They act on the block that the calling thread
 * runs. */
extern const tp_emulator tp_block_link;

typedef struct tp_block_runner tp_block_runner;

tilepool_status tp_block_runner_create(const tp_chip *chip, const tp_host_kernel *kernel,
                                       int threads, tp_emu_controls *controls,
                                       tp_block_runner **runner);
void tp_block_runner_destroy(tp_block_runner *runner);

/* Fails where a GPU would hang, fault or give undefined values. */
tilepool_status tp_block_run(tp_block_runner *runner, const tp_args *args, int64_t block);

#endif

#include "tests/runtime/stand_in/core.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

stand_in stand_in_state;
static stand_in *const state = &stand_in_state;

int misuse(const char *what) {
    if (!state->misuse[0])
        snprintf(state->misuse, sizeof state->misuse, "expected %s", what);
    return INVALID_VALUE;
}

int core_call(void) {
    return ++state->calls == state->failing_call ? UNKNOWN : OK;
}

const Elf64_Shdr *elf_section(const char *image, const char *start) {
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)image;
    const Elf64_Shdr *sections = (const Elf64_Shdr *)(image + header->e_shoff);
    for (int i = 0; i < header->e_shnum; i++)
        if (strncmp(image + sections[header->e_shstrndx].sh_offset + sections[i].sh_name, start,
                    strlen(start)) == 0)
            return &sections[i];
    return NULL;
}

int core_set_current(int gpu) {
    EXPECT(gpu < state->gpus);
    state->current = gpu;
    return OK;
}

int core_hold(void) {
    state->held++;
    return OK;
}

int core_wait(void) {
    state->heavy_calls++;
    EXPECT(state->current >= 0);
    return OK;
}

int core_allocate(void *handle, size_t bytes) {
    EXPECT(core_wait() == OK && bytes > 0);
    void *memory;
    if (bytes > 1 << 30 || posix_memalign(&memory, 256, bytes) != 0)
        return OUT_OF_MEMORY;
    memcpy(handle, &memory, sizeof memory);
    state->held++;
    return OK;
}

int core_release(void *held) {
    EXPECT(core_wait() == OK && held);
    free(held);
    state->held--;
    return OK;
}

int core_copy(void *to, const void *from, size_t bytes) {
    memcpy(to, from, bytes);
    return core_wait();
}

int core_load(void *handle, const void *image) {
    code_facts found = {.gpu = state->current, .image = image}, *loaded = NULL;
    EXPECT(inspect_code(image, &found) == OK && core_allocate(&loaded, sizeof found) == OK);
    *loaded = found;
    memcpy(handle, &loaded, sizeof loaded);
    return OK;
}

int core_function(void *handle, void *loaded, const char *name) {
    EXPECT(state->takes_any_name || has_kernel(((code_facts *)loaded)->image, name));
    memcpy(handle, &loaded, sizeof loaded);
    return OK;
}

int core_launch(void *function, const unsigned grid[3], const unsigned block[3], unsigned shared,
                void *stream, void **parameters, void **extra) {
    const code_facts *kernel = function;
    EXPECT(kernel->gpu == state->current);
    EXPECT(grid[1] == 1 && grid[2] == 1 && block[1] == 1 && block[2] == 1 && shared == 0);
    EXPECT(block[0] >= 1 && block[0] <= 1024 && (!kernel->threads || block[0] == kernel->threads));
    EXPECT(grid[0] >= 1 && grid[0] <= max_blocks(block[0]));
    EXPECT(!parameters && extra[0] == (void *)1 && extra[2] == (void *)2);
    EXPECT(extra[4] == end_of_parameters);
    EXPECT(*(size_t *)extra[3] == kernel->argument_bytes);
    EXPECT(kernel->argument_bytes <= sizeof(tp_args));
    stand_in_launch *launch = &state->launch[state->launches++ % STAND_IN_MAX_LAUNCHES];
    *launch = (stand_in_launch){state->current, grid[0], block[0], stream, {0}};
    memcpy(&launch->args, extra[1], kernel->argument_bytes);
    if (state->execute)
        state->execute(launch);
    return OK;
}

/* ---- The compiler, under the names of hiprtc or NVRTC. It is quick, and fails on demand. ---- */

#ifdef __HIP_PLATFORM_AMD__
#define RTC(name) hiprtc##name
#define RTC_CODE(suffix) hiprtcGetCode##suffix
#else
#define RTC(name) nvrtc##name
#define RTC_CODE(suffix) nvrtcGetCUBIN##suffix
#endif

int RTC(Version)(int *major, int *minor) {
    *major = *minor = 1;
    return core_call();
}

const char *RTC(GetErrorString)(int result) {
    return result ? "made to fail" : "no error";
}

int RTC(CreateProgram)(void **program) {
    *program = state;
    return COUNTED(core_hold());
}

int RTC(DestroyProgram)(void) {
    state->held--;
    return OK;
}

int RTC(CompileProgram)(void) {
    while (state->compiler_hangs)
        usleep(1000);
    return core_call();
}

static const char compiler_log[] = "the compiler's log";

int RTC(GetProgramLogSize)(void *program, size_t *size) {
    *size = sizeof compiler_log;
    return COUNTED(program ? OK : INVALID_VALUE);
}

int RTC(GetProgramLog)(void *program, char *log) {
    memcpy(log, compiler_log, sizeof compiler_log);
    return COUNTED(program ? OK : INVALID_VALUE);
}

int RTC_CODE(Size)(void *program, size_t *size) {
    *size = state->code_size;
    return COUNTED(program ? OK : INVALID_VALUE);
}

int RTC_CODE()(void *program, char *code) {
    memcpy(code, state->code, state->code_size);
    return COUNTED(program ? OK : INVALID_VALUE);
}

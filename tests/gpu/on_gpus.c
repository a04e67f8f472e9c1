/* Runs a command once for each usable GPU, whose name it finds in TILEPOOL_TEST_DEVICES. Without a
 * GPU the test is skipped, or fails if TILEPOOL_REQUIRE_GPU is set. */
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <tilepool/tilepool.h>
#include <unistd.h>

static bool passes(char **command) {
    pid_t child;
    int status;
    return posix_spawnp(&child, command[0], NULL, NULL, command, environ) == 0 &&
           waitpid(child, &status, 0) == child && status == 0;
}

int main(int argc, char **argv) {
    if (argc < 2) {
        fprintf(stderr, "usage: %s COMMAND [ARGUMENT...]\n", argv[0]);
        return 2;
    }
    int gpus = 0, failures = 0;
    tilepool_device_info info = {.size = sizeof info};
    for (int number = 0; tilepool_device_describe(number, &info) == TILEPOOL_OK; number++) {
        if (strncmp(info.name, "hip", 3) != 0 && strncmp(info.name, "cuda", 4) != 0)
            continue;
        printf("%s: %s\n", info.name, info.description);
        fflush(stdout);
        if (!info.usable)
            continue;
        gpus++;
        setenv("TILEPOOL_TEST_DEVICES", info.name, 1);
        failures += !passes(argv + 1);
    }
    if (gpus)
        return failures > 0;
    puts("There is no usable GPU.");
    return getenv("TILEPOOL_REQUIRE_GPU") ? 1 : 77;
}

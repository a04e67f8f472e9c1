/* As much of an NVRTC of release MAJOR as choosing one looks at. Release 13 dropped sm_70. */

int nvrtcVersion(int *major, int *minor) {
    *major = MAJOR;
    *minor = 0;
    return 0;
}

int nvrtcGetNumSupportedArchs(int *count) {
    *count = 2;
    return 0;
}

int nvrtcGetSupportedArchs(int *archs) {
    archs[0] = MAJOR < 13 ? 70 : 75;
    archs[1] = 90;
    return 0;
}

#define UNCALLED(name)                                                                             \
    void nvrtc##name(void) {                                                                       \
    }
/* clang-format off */
UNCALLED(GetErrorString) UNCALLED(CreateProgram) UNCALLED(DestroyProgram) UNCALLED(CompileProgram)
UNCALLED(GetProgramLogSize) UNCALLED(GetProgramLog) UNCALLED(GetCUBINSize) UNCALLED(GetCUBIN)

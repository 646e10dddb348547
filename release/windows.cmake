# Builds the core for 64-bit Windows on Linux, with MinGW-w64.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
set(CMAKE_C_COMPILER x86_64-w64-mingw32-gcc)
# GCC cannot align the stack beyond 16 bytes on Windows, yet spills AVX registers to it as if it had.
set(CMAKE_C_FLAGS_INIT -Wa,-muse-unaligned-vector-move)
# The library then needs no DLL but Windows's own.
set(CMAKE_MODULE_LINKER_FLAGS_INIT -static)

# Cross-builds for 64-bit Arm, and runs the tests under QEMU.
# On Debian or Ubuntu: apt install gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L /usr/aarch64-linux-gnu)

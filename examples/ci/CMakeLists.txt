# Builds fpconform's C harness with a backend, and runs it as CTest tests.
cmake_minimum_required(VERSION 3.20)
project(narrow_float_conformance C)
enable_testing()

set(BACKEND ${CMAKE_CURRENT_SOURCE_DIR}/../c/backend.c CACHE FILEPATH "The backend's source")
set(SUITE ${CMAKE_CURRENT_BINARY_DIR}/conformance)
find_program(FPCONFORM fpconform REQUIRED)
execute_process(COMMAND ${FPCONFORM} generate --op truncf --src f16 --emit c -o ${SUITE}
                COMMAND_ERROR_IS_FATAL ANY)

add_subdirectory(${SUITE}/c fpconform)
fpconform_add_test(NAME tables BACKEND ${BACKEND})
fpconform_add_test(NAME sweep BACKEND ${BACKEND} SWEEP)

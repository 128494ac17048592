// Stands in for Csmith's header. Its CRC tables and system headers cost more to compile than a small program does.
#include <limits.h>
#include <stdint.h>

int printf(const char *, ...);
int strcmp(const char *, const char *);

#define STATIC static
#define LOG_INDEX
#define LOG_EXEC
#define UNDEFINED(value) (value)
#define FUNC_NAME(name) (safe_##name)
#define UNSAFE_FLOAT
#include <csmith/safe_math.h>

static uint64_t crc32_context;

// Each step is a bijection, so one wrong value always changes the sum.
static void mix(uint64_t value) { crc32_context = (crc32_context ^ value) * 0x9e3779b97f4a7c15 + 1; }

#define transparent_crc(value, name, verbose) mix(value)
#define crc32_gentab()
#define platform_main_begin()
#define platform_main_end(sum, verbose) printf("checksum = %llX\n", (unsigned long long)(sum))

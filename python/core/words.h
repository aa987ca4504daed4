/* Numbers in the store's files and commands. */
#pragma once

#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the store's files are little-endian");

#define SHARED(type, address) ((_Atomic type *)(address))

static inline int32_t get_i32(const char *at) {
    int32_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

static inline int64_t get_i64(const char *at) {
    int64_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

static inline void put_i32(char *at, int32_t value) { memcpy(at, &value, sizeof value); }

static inline void put_i64(char *at, int64_t value) { memcpy(at, &value, sizeof value); }

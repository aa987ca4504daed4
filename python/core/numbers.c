#include "numbers.h"

#include "words.h"

#include <math.h>

/* Past these, an integer may not be exact as a float32, and as a float64. */
#define LAST_EXACT_SINGLE (1LL << 24)
#define LAST_EXACT_DOUBLE (1LL << 53)

static bool read_integer(PyObject *number, long long least, long long most, long long *integer) {
    int overflow = 0;
    if (!PyLong_CheckExact(number)) {
        return false;
    }
    *integer = PyLong_AsLongLongAndOverflow(number, &overflow);
    return overflow == 0 && least <= *integer && *integer <= most;
}

static bool pack_integer(PyObject *number, bool is_signed, Py_ssize_t bytes, char *target) {
    long long most = bytes == sizeof(int64_t) ? LAST_EXACT_DOUBLE - 1 : (1LL << (8 * bytes - is_signed)) - 1;
    long long integer;
    if (!read_integer(number, is_signed ? ~most : 0, most, &integer)) {
        return false;
    }
    if (bytes == sizeof(int64_t)) {
        put_i64(target, integer);
    } else if (bytes == sizeof(int32_t)) {
        put_i32(target, (int32_t)integer);
    } else {
        memcpy(target, &integer, (size_t)bytes);
    }
    return true;
}

static bool pack_float(PyObject *number, Py_ssize_t bytes, char *target) {
    long long integer = 0;
    bool is_float = PyFloat_CheckExact(number);
    if (!is_float && !read_integer(number, -LAST_EXACT_SINGLE, LAST_EXACT_SINGLE, &integer)) {
        return false;
    }
    double wide = is_float ? PyFloat_AsDouble(number) : (double)integer;
    if (bytes == sizeof wide) {
        memcpy(target, &wide, sizeof wide);
        return true;
    }
    float narrow = (float)wide;
    memcpy(target, &narrow, sizeof narrow);
    return !isinf(narrow) || isinf(wide);
}

static bool pack_number(PyObject *number, char format, Py_ssize_t bytes, char *target) {
    switch (format) {
    case '?':
        *target = number == Py_True;
        return PyBool_Check(number);
    case 'b':
    case 'h':
    case 'i':
    case 'l':
        return pack_integer(number, true, bytes, target);
    case 'B':
    case 'H':
    case 'I':
    case 'L':
        return pack_integer(number, false, bytes, target);
    case 'f':
    case 'd':
        return pack_float(number, bytes, target);
    default:
        return false;
    }
}

bool pack_numbers(PyObject *list, char format, Py_ssize_t item_bytes, char *target) {
    for (Py_ssize_t i = 0, count = PyList_Size(list); i < count; i++, target += item_bytes) {
        if (!pack_number(PyList_GetItem(list, i), format, item_bytes, target)) {
            return false;
        }
    }
    return true;
}

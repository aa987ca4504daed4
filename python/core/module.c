/* The module itself. */
#include "arrays.h"
#include "column.h"
#include "connection_type.h"
#include "form.h"
#include "hold.h"
#include "hold_type.h"
#include "loan.h"
#include "manifest.h"
#include "slab.h"
#include "texts.h"
#include "view.h"

#include <pthread.h>

static PyObject *expand_ids(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *reply;
    Py_ssize_t reply_bytes, at;
    if (!PyArg_ParseTuple(args, "y#n", &reply, &reply_bytes, &at)) {
        return NULL;
    }
    const char *runs = reply + at + sizeof(int32_t);
    const char *end = runs + (size_t)get_i32(reply + at) * HOLD_RUN_BYTES;
    Py_ssize_t rows = 0;
    for (const char *run = runs; run < end; run += HOLD_RUN_BYTES) {
        rows += get_i32(run + sizeof(int64_t));
    }
    PyObject *ids = PyByteArray_FromStringAndSize(NULL, rows * (Py_ssize_t)sizeof(int64_t));
    if (ids != NULL) {
        int64_t *id = (int64_t *)PyByteArray_AsString(ids);
        for (const char *run = runs; run < end; run += HOLD_RUN_BYTES) {
            int64_t first = get_i64(run);
            for (int32_t i = 0, count = get_i32(run + sizeof(int64_t)); i < count; i++) {
                *id++ = first + i;
            }
        }
    }
    return ids;
}

static PyMethodDef functions[] = {
    {"expand_ids", expand_ids, METH_VARARGS, NULL},
    {"column_type", type_of_column, METH_VARARGS, NULL},
    {"column_parts", parts_of_column, METH_VARARGS, NULL},
    {"decode_texts", decode_texts, METH_VARARGS, NULL},
    {"measure_columns", (PyCFunction)(void (*)(void))measure_columns, METH_FASTCALL, NULL},
    {0},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "headrace._core", .m_size = -1,
                                 .m_methods = functions};

static bool add_type(PyObject *module, PyType_Spec *spec, PyTypeObject **type) {
    *type = (PyTypeObject *)PyType_FromSpec(spec);
    return *type != NULL && PyModule_AddType(module, *type) == 0;
}

PyMODINIT_FUNC PyInit__core(void) {
    PyObject *module = import_errors() && import_arrays() ? PyModule_Create(&definition) : NULL;
    if (module == NULL || !add_type(module, &slab_spec, &slab_type) || !add_type(module, &view_spec, &view_type) ||
        !add_type(module, &connection_spec, &connection_type) || !add_type(module, &hold_spec, &hold_type) ||
        !add_type(module, &loan_spec, &loan_type) || !add_type(module, &column_spec, &column_type) ||
        !add_type(module, &form_spec, &form_type)) {
        Py_XDECREF(module);
        return NULL;
    }
    /* Not os.register_at_fork: Python frees the other threads' objects before it runs those handlers. */
    pthread_atfork(NULL, NULL, disown_connections);
    slab_watch_forks();
    return module;
}

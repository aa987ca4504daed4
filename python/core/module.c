/* The module itself. */
#include "arrays.h"
#include "column.h"
#include "connection_type.h"
#include "form.h"
#include "hold.h"
#include "hold_type.h"
#include "line_type.h"
#include "loan.h"
#include "manifest.h"
#include "slab.h"
#include "texts.h"
#include "view.h"

#include <pthread.h>

static PyMethodDef functions[] = {
    {"learn_arrays", learn_arrays, METH_VARARGS, NULL},
    {"ids_in", FAST_FUNCTION(ids_in), METH_FASTCALL, NULL},
    {"column_type", type_of_column, METH_VARARGS, NULL},
    {"column_parts", parts_of_column, METH_VARARGS, NULL},
    {"column_window", window_of_column, METH_VARARGS, NULL},
    {"decode_texts", decode_texts, METH_VARARGS, NULL},
    {"measure_columns", FAST_FUNCTION(measure_columns), METH_FASTCALL, NULL},
    {0},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "headrace._core", .m_size = -1,
                                 .m_methods = functions};

static bool add_type(PyObject *module, PyType_Spec *spec, PyTypeObject **type) {
    *type = (PyTypeObject *)PyType_FromSpec(spec);
    return *type != NULL && PyModule_AddType(module, *type) == 0;
}

PyMODINIT_FUNC PyInit__core(void) {
    PyObject *module = import_errors() ? PyModule_Create(&definition) : NULL;
    if (module == NULL || !add_type(module, &slab_spec, &slab_type) || !add_type(module, &view_spec, &view_type) ||
        !add_type(module, &connection_spec, &connection_type) || !add_type(module, &hold_spec, &hold_type) ||
        !add_type(module, &loan_spec, &loan_type) || !add_type(module, &column_spec, &column_type) ||
        !add_type(module, &form_spec, &form_type) || !add_type(module, &line_spec, &line_type)) {
        Py_XDECREF(module);
        return NULL;
    }
    /* Not os.register_at_fork: Python frees the other threads' objects before it runs those handlers. */
    pthread_atfork(NULL, NULL, disown_connections);
    slab_watch_forks();
    return module;
}

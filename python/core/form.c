#include "form.h"

#include "arrays.h"
#include "column.h"
#include "layout.h"
#include "numbers.h"
#include "words.h"

typedef struct {
    PyObject ob_base;
    PyObject *head;
    PyObject *head_of_numbers; /* For Python's own, which may leave the type loose. */
    PyTypeObject *element;     /* str, bytes, or a scalar type of NumPy's. */
    char format;
    Py_ssize_t item_bytes;
    int rank;
    Py_ssize_t shape[LIMITS_DIMENSIONS]; /* Negative where it varies. */
    Py_ssize_t row_sizes_bytes;
} Form;

PyTypeObject *form_type;

/* Everything below that makes a column returns NULL both to decline and to raise. */

static bool is_of_strings(const Form *form) {
    return form->element == &PyUnicode_Type || form->element == &PyBytes_Type;
}

/* Whether a row may have this shape, whose varying dimensions are then added to the sizes. */
static bool add_sizes(const Form *form, const Py_ssize_t *shape, char **sizes) {
    for (int axis = 0; axis < form->rank; axis++) {
        if (form->shape[axis] >= 0 ? shape[axis] != form->shape[axis] : shape[axis] > INT32_MAX) {
            return false;
        }
        if (form->shape[axis] < 0) {
            put_i32(*sizes, (int32_t)shape[axis]);
            *sizes += sizeof(int32_t);
        }
    }
    return true;
}

static bool open_array(const Form *form, PyObject *value, int rank, Py_buffer *piece) {
    PyObject *array = Py_IS_TYPE(value, form->element) ? Py_NewRef(value) : plain_array_of(value);
    bool is_open = array != NULL && PyObject_GetBuffer(array, piece, PyBUF_FORMAT | PyBUF_C_CONTIGUOUS) == 0;
    Py_XDECREF(array);
    return is_open && piece->ndim == rank && piece->format[0] == form->format && piece->format[1] == '\0';
}

static bool open_string(const Form *form, PyObject *value, Py_buffer *piece) {
    if (!Py_IS_TYPE(value, form->element)) {
        return false;
    }
    if (form->element == &PyBytes_Type) {
        return PyObject_GetBuffer(value, piece, PyBUF_SIMPLE) == 0;
    }
    Py_ssize_t length;
    const char *text = PyUnicode_AsUTF8AndSize(value, &length);
    return text != NULL && PyBuffer_FillInfo(piece, value, (void *)text, length, 1, PyBUF_SIMPLE) == 0;
}

static bool is_count_of_rows(Py_ssize_t rows) { return 0 < rows && rows <= LIMITS_BATCH; }

static Column *kept_if(bool is_good, Column *column) {
    if (!is_good) {
        Py_CLEAR(column);
    }
    return column;
}

/* One array, with a row for each sample. */
static Column *of_array(const Form *form, PyObject *values) {
    Py_buffer whole = {0};
    Column *column = NULL;
    if (open_array(form, values, form->rank + 1, &whole) && is_count_of_rows(whole.shape[0]) &&
        whole.len / whole.shape[0] <= LIMITS_VALUE_BYTES) {
        column = column_new(form->head, whole.shape[0], whole.shape[0] * form->row_sizes_bytes, 1);
    }
    if (column == NULL) {
        PyBuffer_Release(&whole);
        return NULL;
    }
    column->pieces[0] = whole;
    column->bytes = whole.len;
    char *sizes = PyBytes_AsString(column->sizes);
    bool suits = true;
    for (Py_ssize_t row = 0; suits && row < (form->row_sizes_bytes == 0 ? 1 : column->rows); row++) {
        suits = add_sizes(form, whole.shape + 1, &sizes);
    }
    return kept_if(suits, column);
}

/* An array or a string for each sample. A tensor runs Python code, so another thread may shorten the list. */
static Column *of_pieces(const Form *form, PyObject *list, Py_ssize_t rows) {
    Column *column = column_new(form->head, rows, rows * form->row_sizes_bytes, rows);
    if (column == NULL) {
        return NULL;
    }
    char *sizes = PyBytes_AsString(column->sizes);
    bool suits = true;
    for (Py_ssize_t row = 0; suits && row < rows; row++) {
        Py_buffer *piece = &column->pieces[row];
        PyObject *value = Py_XNewRef(PyList_GetItem(list, row));
        suits = value != NULL &&
                (is_of_strings(form)
                     ? open_string(form, value, piece) && add_sizes(form, &piece->len, &sizes)
                     : open_array(form, value, form->rank, piece) && add_sizes(form, piece->shape, &sizes)) &&
                piece->len <= LIMITS_VALUE_BYTES;
        column->bytes += piece->len;
        Py_XDECREF(value);
    }
    /* Arrays with no elements say nothing of their type. */
    return kept_if(suits && (column->bytes > 0 || is_of_strings(form)), column);
}

/* Returns how many numbers the lists have in all, or -1 if one does not suit. */
static Py_ssize_t measure_lists(const Form *form, PyObject *lists, Column *column) {
    char *sizes = PyBytes_AsString(column->sizes);
    Py_ssize_t total = 0;
    for (Py_ssize_t row = 0; row < column->rows; row++) {
        PyObject *list = PyList_GetItem(lists, row);
        Py_ssize_t length = PyList_CheckExact(list) ? PyList_Size(list) : -1;
        if (length < 0 || length * form->item_bytes > LIMITS_VALUE_BYTES || !add_sizes(form, &length, &sizes)) {
            return -1;
        }
        total += length;
    }
    return total;
}

/* A number, or a list of them, for each sample. */
static Column *of_numbers(const Form *form, PyObject *list, Py_ssize_t rows) {
    Column *column = form->rank > 1 ? NULL : column_new(form->head_of_numbers, rows, rows * form->row_sizes_bytes, 1);
    Py_ssize_t count = column == NULL ? -1 : form->rank == 0 ? rows : measure_lists(form, list, column);
    PyObject *packed = count <= 0 ? NULL : PyBytes_FromStringAndSize(NULL, count * form->item_bytes);
    bool suits = packed != NULL && PyObject_GetBuffer(packed, column->pieces, PyBUF_SIMPLE) == 0;
    Py_XDECREF(packed);
    for (Py_ssize_t i = 0; suits && i < (form->rank == 0 ? 1 : rows); i++) {
        PyObject *numbers = form->rank == 0 ? list : PyList_GetItem(list, i);
        suits = pack_numbers(numbers, form->format, form->item_bytes, (char *)column->pieces[0].buf + column->bytes);
        column->bytes += PyList_Size(numbers) * form->item_bytes;
    }
    return kept_if(suits, column);
}

static Column *measure(const Form *form, PyObject *values) {
    if (!PyList_CheckExact(values)) {
        return is_of_strings(form) ? NULL : of_array(form, values);
    }
    Py_ssize_t rows = PyList_Size(values);
    if (!is_count_of_rows(rows)) {
        return NULL;
    }
    PyObject *first = PyList_GetItem(values, 0);
    bool is_untyped = PyLong_Check(first) || PyFloat_CheckExact(first) || PyList_CheckExact(first);
    return (is_untyped && !is_of_strings(form) ? of_numbers : of_pieces)(form, values, rows);
}

/* What went wrong will do so again in Python, which can say why. Only the likes of Ctrl-C are raised from here. */
static PyObject *decline(void) {
    if (PyErr_Occurred() != NULL && !PyErr_ExceptionMatches(PyExc_Exception)) {
        return NULL;
    }
    PyErr_Clear();
    Py_RETURN_NONE;
}

static PyObject *form_measure(PyObject *self, PyObject *values) {
    Column *column = measure((Form *)self, values);
    return column == NULL ? decline() : (PyObject *)column;
}

/* The first column fixes the rows, if they are negative. */
static bool add_measured(PyObject *columns, PyObject *form, PyObject *values, Py_ssize_t *rows) {
    if (form == NULL || !Py_IS_TYPE(form, form_type)) {
        return false;
    }
    Py_INCREF(form);
    Py_INCREF(values);
    Column *column = measure((Form *)form, values);
    Py_DECREF(values);
    Py_DECREF(form);
    if (column != NULL && *rows < 0) {
        *rows = column->rows;
    }
    bool is_added = column != NULL && column->rows == *rows && PyList_Append(columns, (PyObject *)column) == 0;
    Py_XDECREF((PyObject *)column);
    return is_added;
}

PyObject *measure_columns(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    if (count != 5 || !PyDict_CheckExact(args[0]) || !PyDict_CheckExact(args[1])) {
        Py_RETURN_NONE;
    }
    PyObject *forms = args[0], *given = args[1], *form_of_keys = args[3], *keys = args[4], *name, *values;
    Py_ssize_t rows = args[2] == Py_None ? -1 : PyLong_AsSsize_t(args[2]);
    PyObject *columns = PyList_New(0);
    bool suits = columns != NULL && PyDict_Size(given) > 0;
    for (Py_ssize_t at = 0; suits && PyDict_Next(given, &at, &name, &values);) {
        suits = PyUnicode_CheckExact(name) && add_measured(columns, PyDict_GetItem(forms, name), values, &rows);
    }
    if (suits && (keys == Py_None || add_measured(columns, form_of_keys, keys, &rows))) {
        return columns;
    }
    Py_XDECREF(columns);
    return decline();
}

static bool read_shape(Form *form, PyObject *shape) {
    form->rank = (int)PyTuple_Size(shape);
    if (form->rank > LIMITS_DIMENSIONS) {
        PyErr_SetString(PyExc_ValueError, "the shape has too many dimensions");
        return false;
    }
    for (int axis = 0; axis < form->rank; axis++) {
        PyObject *size = PyTuple_GetItem(shape, axis);
        form->shape[axis] = size == Py_None ? -1 : PyLong_AsSsize_t(size);
        form->row_sizes_bytes += size == Py_None ? sizeof(int32_t) : 0;
    }
    return PyErr_Occurred() == NULL;
}

static PyObject *form_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords)) {
    PyObject *head, *head_of_numbers, *element, *shape;
    int format;
    Py_ssize_t item_bytes;
    if (!PyArg_ParseTuple(args, "SSO!CnO!", &head, &head_of_numbers, &PyType_Type, &element, &format, &item_bytes,
                          &PyTuple_Type, &shape)) {
        return NULL;
    }
    Form *form = (Form *)PyType_GenericAlloc(type, 0);
    if (form == NULL) {
        return NULL;
    }
    form->head = Py_NewRef(head);
    form->head_of_numbers = Py_NewRef(head_of_numbers);
    form->element = (PyTypeObject *)Py_NewRef(element);
    form->format = (char)format;
    form->item_bytes = item_bytes;
    if (!read_shape(form, shape)) {
        Py_CLEAR(form);
    }
    return (PyObject *)form;
}

static void form_dealloc(Form *form) {
    Py_DECREF(form->head);
    Py_DECREF(form->head_of_numbers);
    Py_DECREF(form->element);
    free_object(form);
}

static PyMethodDef methods[] = {{"measure", form_measure, METH_O, NULL}, {0}};

PyType_Spec form_spec = {
    .name = "headrace._core.Form",
    .basicsize = sizeof(Form),
    .slots = (PyType_Slot[]){{Py_tp_new, form_new}, {Py_tp_dealloc, form_dealloc}, {Py_tp_methods, methods}, {0}},
};

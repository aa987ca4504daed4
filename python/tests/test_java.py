import numpy as np

import headrace as hr
from headrace._values._dtypes import NUMBER_TYPES, readable_dtype_of
from support import java


def counted(type_name, *shape):
    dtype = readable_dtype_of(type_name)
    places = np.arange(np.prod(shape) * dtype.itemsize)
    return (places % 2 if type_name == "bool" else 255 - places).astype(np.uint8).view(dtype).reshape(shape)


def described(name, array):
    return f"{name}|{name.split()[1]}|{list(array.shape)}|{array.tobytes().hex()}"


def test_every_type_passes_both_ways(create, name):
    arrays = {f"dense {kind}": counted(kind, 2, 3) for kind in NUMBER_TYPES}
    arrays |= {f"ragged {kind}": np.split(counted(kind, 3, 2), [1]) for kind in NUMBER_TYPES}
    lists = {"text": ["", "é😀"], "bytes": [b"\0\xff", b""], "json": [[None], {"a": [1, 2.5]}]}
    store = create(c=hr.Consumer([*arrays, *lists], 2))
    store.put(arrays | lists)

    assert java("EveryType.java", name).splitlines() == [
        *(described(field, row) for field, rows in arrays.items() for row in rows),
        *("text|text|[]|", "text|text|[]|c3a9f09f9880", "bytes|bytes|[]|00ff", "bytes|bytes|[]|"),
        *("json|json|[]|" + text.hex() for text in (b"[null]", b'{"a":[1,2.5]}')),
    ]

    batch = store.take("c", timeout=0)
    for field, rows in arrays.items():
        assert [described(field, row) for row in batch[field]] == [described(field, row) for row in rows]
        assert batch[field][0].dtype == rows[0].dtype
    assert {field: batch[field] for field in lists} == lists | {"json": [None, {"a": [1, 2.5]}]}
